"""The root distribution bundles the members, so its metadata must be the union of theirs."""

import re
import tomllib

import pytest

from support.project import REPOSITORY

VERSION = "0.1.0+src"


def read(path):
    return tomllib.loads(path.read_text(encoding="utf-8"))


ROOT = read(REPOSITORY / "pyproject.toml")
PROJECTS = {
    path.parent.relative_to(REPOSITORY).as_posix(): read(path)["project"]
    for top in ("packages", "plugins")
    for path in sorted(REPOSITORY.glob(f"{top}/*/pyproject.toml"))
}
MEMBERS = {folder: project for folder, project in PROJECTS.items() if folder != "plugins/example"}
SIBLINGS = {project["name"] for project in MEMBERS.values()}


def name_of(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def entry_points(project):
    groups = {"console_scripts": project.get("scripts", {}), **project.get("entry-points", {})}
    return [(group, name, target) for group, entries in groups.items() for name, target in entries.items()]


def test_the_root_needs_what_the_members_need():
    needed = {item for project in MEMBERS.values() for item in project["dependencies"]}
    assert sorted(ROOT["project"]["dependencies"]) == sorted(item for item in needed if name_of(item) not in SIBLINGS)


def test_the_root_offers_the_members_entry_points():
    offered = [entry for project in MEMBERS.values() for entry in entry_points(project)]
    assert sorted(entry_points(ROOT["project"])) == sorted(offered)


def test_the_root_bundles_every_member():
    found = [path.parent for folder in MEMBERS for path in (REPOSITORY / folder).glob("src/*/__init__.py")]
    bundled = ROOT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert sorted(bundled) == sorted(path.relative_to(REPOSITORY).as_posix() for path in found)


@pytest.mark.parametrize("folder", MEMBERS)
def test_a_member_pins_the_siblings_that_it_imports(folder):
    """No index can serve a local version, so a stranger's package of a sibling's name is never installed."""
    project = MEMBERS[folder]
    assert project["version"] == VERSION == f"{ROOT['project']['version']}+src"
    pins = {item for item in project["dependencies"] if name_of(item).startswith("skillprobe")}
    assert pins <= {f"{name}=={VERSION}" for name in SIBLINGS}
    source = "\n".join(path.read_text(encoding="utf-8") for path in (REPOSITORY / folder).glob("src/**/*.py"))
    imported = {name_of(name) for name in re.findall(r"^\s*(?:from|import) (skillprobe_\w+)", source, re.MULTILINE)}
    assert imported - {project["name"]} <= {name_of(item) for item in pins}


def test_nothing_depends_on_the_bare_name_which_is_another_tool():
    lists = list(ROOT["dependency-groups"].values())
    for project in (ROOT["project"], *PROJECTS.values()):
        lists += [
            [project["name"]],
            project.get("dependencies", []),
            *project.get("optional-dependencies", {}).values(),
        ]
    lists.append(re.findall(r"^\w.*", (REPOSITORY / "ci/constraints.txt").read_text(encoding="utf-8"), re.MULTILINE))
    assert "skillprobe" not in {name_of(item) for items in lists for item in items}


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("scenarios/skillprobe-*.yaml")), ids=lambda path: path.stem)
def test_the_scenarios_that_run_skillprobe_copy_every_member(path):
    assert sorted(re.findall(r"from: (\S+)/src,", path.read_text(encoding="utf-8"))) == sorted(MEMBERS)
