"""Put the files of release 0.1.0 into a test's project, and compare them with today's."""

import json
import shutil
import subprocess
from pathlib import Path

from support.project import REPOSITORY

FOLDER = Path(__file__).with_name("v0.1.0")


def read(name):
    return json.loads((FOLDER / name).read_bytes())


def restore(project, *, state=False):
    shutil.copytree(FOLDER / "project", project.root, dirs_exist_ok=True)
    project.env["SKILLPROBE_BRANCH"] = "main"
    if state:
        shutil.copytree(FOLDER / "state", project.root / ".skillprobe")


def edit(project, name, old, new):
    text = (project.root / name).read_text(encoding="utf-8")
    assert old in text
    project.write(name, text.replace(old, new))


def install(project, name, source):
    """Make a plugin of one module, as pip would."""
    project.write(f"site/{name}.py", source)
    declare(project, name)


def declare(project, name):
    project.write(f"site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
    project.write(f"site/{name}-1.dist-info/entry_points.txt", f"[skillprobe]\n{name} = {name}\n")
    project.env["PYTHONPATH"] = str(project.root / "site")


def losses(then, now, where=""):
    """The places where JSON data has lost or changed a value. A mapping may gain keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        gone = [f"{where}/{key} is gone" for key in then if key not in now]
        return gone + [loss for key in then if key in now for loss in losses(then[key], now[key], f"{where}/{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return losses(dict(enumerate(then)), dict(enumerate(now)), where)
    return [] if then == now else [f"{where} was {then!r}, and is {now!r}"]


def python(project, *arguments):
    """The output of the Python that the project's skillprobe is installed in."""
    command = [project.program.with_name("python"), *arguments]
    return subprocess.run(command, cwd=project.tmp, env=project.env, stdout=subprocess.PIPE, check=True).stdout


def surface(project):
    return python(project, Path(__file__).with_name("surface.py"), REPOSITORY / "ci/action/action.yml")
