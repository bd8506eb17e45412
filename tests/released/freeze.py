"""Freeze a release: list what it offers, and have it make one of everything that users store, in a new folder here.

    PYTHONPATH=tests python -m released.freeze /path/to/the/release/bin/skillprobe

Run it in the tests' environment, where bubblewrap works, and with SKILLPROBE_GROQ_JS set as `nox -s tests` sets it.
The release needs pytest beside it. The Action and the example plugin are taken from this checkout.
Never edit a frozen folder or make it again: if its tests fail, so would a user's files.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from released import frozen, sample
from support.model import Model
from support.oauth import GOOD_CODE, sign_in_service
from support.project import KEY, REPOSITORY, Project, finish
from support.sanity import Sanity

LIST_HOOKS = """
import inspect, json
from skillprobe_schema import hooks
found = {name: hook for name, hook in vars(hooks).items() if name.startswith("skillprobe_")}
print(json.dumps({name: list(inspect.signature(hook).parameters) for name, hook in found.items()}, indent=1))
"""


def freeze_interface(project, target):
    (target / "surface.json").write_bytes(frozen.surface(project))
    (target / "hooks.json").write_bytes(frozen.python(project, "-c", LIST_HOOKS))
    example = REPOSITORY / "plugins/example/src"
    shutil.copytree(example, target / "example", ignore=shutil.ignore_patterns("__pycache__", "py.typed"))


def freeze_files(project, target):
    for name, text in sample.FILES.items():
        project.write(name, text)
    project.env |= {"LIST_TOKEN": sample.PASSED_VALUE, "SKILLPROBE_BRANCH": "main"}
    with Model() as model, Sanity() as sanity:
        sample.teach(model)
        project.use(model)
        project.env |= sanity.env
        report = run(project, "--mode=record", "--baseline=sanity", "--sanity-project-id=abc123")
        save(target / "report.json", report)
        save(target / "sanity.json", sanity.documents)
        # Under another name, since git ignores `.skillprobe`.
        shutil.copytree(project.root / ".skillprobe", target / "state", ignore=shutil.ignore_patterns(".gitignore"))
        for number in (1, 2):
            shard = run(project, "skills/greeter", "scenarios/judged.yaml", f"--shard={number}/2", "--pass-threshold=0")
            save(target / f"shard-{number}.json", shard)
    shutil.copytree(project.root, target / "project", ignore=shutil.ignore_patterns(".skillprobe"))
    shutil.copy(log_in(project), target / "login.json")

    keys = project.cli("schema", "config").report["$defs"]["Config"]["properties"].keys()
    unset = {key.removeprefix("no_") for key in keys} - {key.removeprefix("no_") for key in sample.CONFIG}
    assert not unset, f"sample.CONFIG must set every key: {unset}"
    save(target / "config.json", sample.CONFIG)


def run(project, *flags):
    outcome = project.run(*flags)
    errors = {trial["id"]: trial["message"] for trial in outcome.trials if trial["status"] == "error"}
    assert not errors, errors
    assert outcome.report["confined"], "unconfined trials would store paths of this machine"
    return outcome.report


def log_in(project):
    with sign_in_service(project.tmp) as variables:
        process = project.start("login", env=variables, stdin=subprocess.PIPE)
        shown = b""
        while b"prompted" not in shown:
            shown += (piece := process.stdout.buffer.read1())
            assert piece, shown
        time.sleep(1)
        print(f"{GOOD_CODE}#state", file=process.stdin, flush=True)
        process.wait(60)
        assert finish(process).code == 0
    return project.home / ".skillprobe/credentials.json"


def save(path, document):
    path.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def main(program):
    with tempfile.TemporaryDirectory() as folder:
        project, made = Project(Path(folder), program), Path(folder, "frozen")
        made.mkdir()
        freeze_interface(project, made)
        freeze_files(project, made)
        for file in filter(Path.is_file, made.rglob("*")):
            for private in (folder, REPOSITORY, program.parents[1], KEY, sample.PASSED_VALUE):
                assert str(private).encode() not in file.read_bytes(), f"{file.relative_to(made)} holds {private}"
        shutil.copytree(made, Path(__file__).with_name("v" + project.cli("--version").out.split()[-1]))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
