"""All of the project's that a trial runs with: its skills, their plugins, and whatever `depends_on` names."""

from collections.abc import Collection, Iterator
from pathlib import Path

from skillprobe_runner.inputs.folders import File, files_under
from skillprobe_sandbox.copying import walk
from skillprobe_schema import paths
from skillprobe_schema.scenario import Dependency, Scenario

_MAX_QUOTABLE_BYTES = 1_000_000


class SkillFile(File, frozen=True):
    root: str
    """Its key in `skill_roots`."""


def skill_roots(scenario: Scenario) -> dict[str, Path]:
    """Each folder or file, by a name that is the same in every checkout. A glob's is the folder that it searches."""
    return installed_roots(scenario) | {_root_name(item): item.path for item in scenario.depends_on}


def installed_roots(scenario: Scenario) -> dict[str, Path]:
    roots = {f"plugin/{plugin.name}": plugin.path for plugin in scenario.plugins}
    for skill in scenario.skills:
        if skill.plugin is None:
            roots[f"skill/{skill.name}"] = skill.path
            roots |= {f"skill/{skill.name}/{extra.name}": extra for extra in skill.extras}
    return roots


def linked_roots(scenario: Scenario) -> dict[str, Path]:
    return {_root_name(item): item.path for item in scenario.depends_on if item.is_linked}


def skill_files(scenario: Scenario) -> dict[str, SkillFile]:
    """By `ROOT-NAME/relative/path`. Only a file that has changed since the last call is read again."""
    return {
        "/".join(filter(None, (root, below, name))): SkillFile(file.path, file.digest, file.executable, root)
        for root, below, path, left_out in _sources(scenario)
        for name, file in files_under(path, left_out).items()
    }


def _sources(scenario: Scenario) -> Iterator[tuple[str, str, Path, frozenset[Path]]]:
    for root, path in installed_roots(scenario).items():
        yield root, "", path, scenario.withheld
    for item in scenario.depends_on:
        left_out = dependency_exclusions(item, scenario)
        for path in dependency_paths(item, left_out):
            yield _root_name(item), "/".join(path.relative_to(item.path).parts), path, left_out


def dependency_exclusions(item: Dependency, scenario: Scenario) -> frozenset[Path]:
    return scenario.withheld | {item.path.resolve() / ".git"}


def dependency_paths(item: Dependency, left_out: frozenset[Path]) -> list[Path]:
    """What it names today."""
    real = item.path.resolve()

    def is_wanted(path: Path) -> bool:
        below = path.relative_to(item.path)
        return "__pycache__" not in below.parts and left_out.isdisjoint(
            real / up for up in (below, *below.parents[:-1])
        )

    return [path for path in paths.expand(item.path, item.glob) if is_wanted(path)] if item.glob else [item.path]


def _root_name(item: Dependency) -> str:
    return f"{'linked' if item.is_linked else 'depends_on'}/{item.name}".removesuffix("/.")


def skill_lines(scenario: Scenario, only_loaded: Collection[str] | None = None) -> frozenset[str]:
    """The lines of all the skills' files, or of just the SKILL.md of those named."""
    if only_loaded is not None:
        files = [skill.path / "SKILL.md" for skill in scenario.skills if skill.name in only_loaded]
    else:
        files = [real for skill in scenario.skills for _, real in walk(skill.path, scenario.withheld)]
    readable = (file for file in files if file.is_file() and file.stat().st_size <= _MAX_QUOTABLE_BYTES)
    return frozenset(line.strip() for file in readable for line in file.read_text("utf-8-sig", "replace").split("\n"))
