"""Frontmatter and manifests mean to us what they mean to the real Claude Code, which is asked directly."""

import json
import re
import subprocess

from skillprobe_runner.collect.plugins import read_plugin
from skillprobe_schema import Skill

VALUES = ("true", '" True "', "yes", "ON", "1", "1.0", "y", "2", "no", "", "[true]")
FIELDS = [
    *(f"description: d\n{key}: {value}" for key in ("disable-model-invocation", "user-invocable") for value in VALUES),
    *(f"description: {value}" for value in ("a: b", "'a' b", '"a" b: c', "[a, b]", "[a] b", "{a: b}", "12", "true")),
    *(f"description: {value}" for value in ("a #b", "a: b #c", "*a", "!tag b", "`a` b", "| a", "- a", "a:", "''")),
    *(f"description: {value}" for value in ("a --- b", '"a --- b"', "a\x07b", "a\n\tb", "a\n  b: c", "|\n  a\n  b")),
    *(f"description: a\n{more}" for more in ("description: b", "m:\n\tk: v", "hint: [x] [y]", "k2: b: c", "[x]: y")),
    *(f"description: a\npaths: {globs}" for globs in ("'**'", "[]", "**/*.py", "[a, b]", "\n  - **/*.py")),
]
FILES = [
    *(f"---\n{fields}\n---\nBODY\n" for fields in FIELDS),
    *(f"{opening}description: a\n---\nBODY" for opening in ("\ufeff---\n", "\n---\n", "--- \n\n", "---yaml\n")),
    *(f"---\ndescription: a{closing}BODY" for closing in ("---\n", "\n----\n", "\n  ---\n", "\n...\n")),
    *(f"---{end}description: a: b{end}---{end}BODY" for end in ("\r\n", "\r")),
]
PLUGINS = [
    ({"skills": "./x"}, "skills/a", "x/b=alias"),
    ({"skills": ["./x/b", "./gone", "./../p0/x"]}, "skills/a", "x/b=named", "x/c"),
    ({"skills": "./"}, "skills/a", "b"),
    ({"skills": "."}, ".=named", "skills/a", "b"),
    ({"skills": ["./x", "./y", "./x/"]}, "x/a", "y/a"),
    ({"skills": []}, "."),
    ({"name": "other"}, "."),
    ({}, ".", "skills/a"),
    ({}, "skills", "skills/a"),
    ({}, "skills/a.b", "skills/deep/c"),
    (None, ".=named"),
    (None, "skills/a"),
]


def ask(project, model, *flags):
    """Its `init` event, and what it told the model."""
    model.play("ok")
    argv = [project.env["SKILLPROBE_CLAUDE_BIN"], "-p", "hi", "--verbose", "--output-format=stream-json", *flags]
    env = project.env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    done = subprocess.run(argv, cwd=project.root, env=env, input="", capture_output=True, text=True, check=True)
    init = next(event for event in map(json.loads, done.stdout.splitlines()) if event.get("subtype") == "init")
    return init, model.requests[0].heard


def test_frontmatter(project, model):
    files = [project.write(f".claude/skills/s{number}/SKILL.md", text) for number, text in enumerate(FILES)]
    init, heard = ask(project, model)
    listed = dict(re.findall(r"^- (s\d+): (.*(?:\nb$)?)", heard, re.MULTILINE))
    for file, source in zip(files, FILES, strict=True):
        name, text = file.parent.name, Skill(file.parent, file.parent.name).text
        assert (name in listed) == (text.model_may_invoke and not text.paths), source
        assert (name in init["skills"]) == (text.user_may_invoke and not text.paths and not text.flaw), source
        if name in listed and not text.flaw:
            assert " ".join(listed[name].split()) == text.description, source


def test_manifests(project, model):
    for number, (manifest, *skills) in enumerate(PLUGINS):
        if manifest is not None:
            project.write(
                f"p{number}/.claude-plugin/plugin.json", "\ufeff" + json.dumps({"name": f"p{number}", **manifest})
            )
        for folder, _, name in (skill.partition("=") for skill in skills):
            project.write(f"p{number}/{folder}/SKILL.md", f"---\nname: {name}\ndescription: d\n---\n")
    folders = sorted(project.root.iterdir())
    init, _ = ask(project, model, *(f"--plugin-dir={folder}" for folder in folders))
    ours = [skill.listed_name for folder in folders for skill in read_plugin(folder, project.root).skills]
    assert sorted(ours) == sorted(name for name in init["skills"] if ":" in name)
