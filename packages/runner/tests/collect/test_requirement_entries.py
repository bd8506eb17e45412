"""What `requires` and `fixture.services` accept."""

import pytest

from skillprobe_runner.collect import collect
from skillprobe_runner.project import Project, Registry
from skillprobe_schema.scenario import Requirements


def load(project, **keys):
    project.scenario(**keys)
    return collect([], Project(project.root), Registry())


def test_neither_order_nor_repeats_make_another_requires(project):
    python = ["b[x,y] >=1,<2", "a; python_version<'4'", "a; python_version<'4'"]
    [scenario] = load(project, requires={"python": python, "npm": ["@a/b@^1.2", "c"], "commands": "g++"}).scenarios
    assert scenario.requires == Requirements(("g++",), (python[1], python[0]), ("@a/b@^1.2", "c"))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        *(({"requires": {"python": [typed]}}, "is not one package") for typed in ("-e .", "a b", "requirements.txt")),
        *(({"requires": {"npm": [typed]}}, "is not one package") for typed in ("--global", "a@file:../a", "me/repo")),
        ({"requires": {"python": ["a @ https://me:word@a.test/a.whl"]}}, "holds a login"),
        ({"requires": {"commands": ["node >= 20"]}}, "not the name of one program"),
        ({"fixture": {"services": [{"run": "a"}]}}, "`port`"),
        ({"fixture": {"services": [{"run": "a", "port": 70000}]}}, "65535"),
        ({"fixture": {"services": [{"run": "a", "port": 80}, {"run": "b", "port": 80}]}}, "two services have the port"),
    ],
)
def test_a_bad_entry_is_explained(project, keys, said):
    [error] = load(project, **keys).errors
    assert said in error.message
