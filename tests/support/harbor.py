"""A small Harbor task with two skills, in either layout. It asks for the sum of the numbers in a file."""

INSTRUCTION = "Add up /srv/job/numbers.txt, and write the sum to /srv/job/sum.txt."
SOLVE = "#!/bin/bash\necho $(( $(paste -sd+ numbers.txt) )) > sum.txt\n"
VERIFY = """#!/bin/bash
if [ "$(cat /srv/job/sum.txt)" = "$(cat /tests/expected.txt)" ]; then reward=1; else reward=0; fi
echo $reward > /logs/verifier/reward.txt
"""
DOCKERFILE = """FROM {base}
WORKDIR /srv/job
COPY numbers.txt .
COPY skills /opt/skills
"""


def skill(name):
    return f"---\nname: {name}\ndescription: Use it for {name}.\n---\nThe secret of {name} is to carry the one.\n"


def write_task(project, name="sum", settings="", *, single=False, base="localhost/none", files=None):
    """`settings` is TOML, or YAML for the `single` layout. A file given as None is left out."""
    if single:
        own = {"task.md": f"---\n{settings}\n---\n\n## prompt\n\n{INSTRUCTION}\n"}
    else:
        own = {"task.toml": settings, "instruction.md": INSTRUCTION}
    tests, solution = ("verifier", "oracle") if single else ("tests", "solution")
    own |= {
        "environment/Dockerfile": DOCKERFILE.format(base=base),
        "environment/numbers.txt": "19\n23\n",
        "environment/skills/adding/SKILL.md": skill("adding"),
        "environment/skills/carrying/SKILL.md": skill("carrying"),
        f"{tests}/test.sh": VERIFY,
        f"{tests}/expected.txt": "42\n",
        f"{solution}/solve.sh": SOLVE,
    }
    for path, content in (own | (files or {})).items():
        if content is not None:
            # As in a zip, or a checkout on Windows, no script is executable.
            project.write(f"tasks/{name}/{path}", content).chmod(0o644)
    return project.root / "tasks" / name
