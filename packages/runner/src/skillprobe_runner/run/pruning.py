"""Find and delete the cassettes that no scenario uses."""

import functools
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_runner.collect import collect
from skillprobe_runner.judge import JUDGE_SUFFIX, judge_source_of
from skillprobe_runner.plan import Suite
from skillprobe_runner.project import CASSETTE_FOLDER, Project, Registry, recording_folders
from skillprobe_runner.replay import SkillStore
from skillprobe_schema import Report
from skillprobe_schema.scenario import Scenario


def tidy_cassettes(suite: Suite, report: Report) -> None:
    """List the unused cassettes in the report, and with --prune delete them."""
    unused = _unused_cassettes(suite.project, suite.registry, suite.collection.scenarios)
    report.unused_cassettes = [suite.project.shown(path) for path in unused]
    if suite.settings.prune:
        try:
            _delete(unused)
            report.pruned = True
        except OSError as error:
            report.warnings.append(f"unused cassettes could not be deleted: {error}")


def drop_unused_skill_files(project: Project, report: Report) -> None:
    try:
        SkillStore(project).drop_unused(older_than=datetime.fromisoformat(report.started_at).timestamp())
    except OSError as error:
        report.warnings.append(f"recorded files that no cassette needs could not be deleted: {error}")


def _unused_cassettes(project: Project, registry: Registry, collected: Sequence[Scenario]) -> list[Path]:
    """Cassettes whose scenario is gone. One that was only left out of this run, or fails to load, is not unused."""
    root = project.root / CASSETTE_FOLDER
    everything = collect((), project, registry)
    known = (*collected, *everything.scenarios)
    in_use = {False: _ids(known, judged=False), True: _ids(known, judged=True)}

    @functools.cache
    def may_still_be_in(source: str, scenario_id: str, judged: bool) -> bool:
        if not (project.root / source).exists():
            return False
        found = collect([str(project.root / source)], project, registry)
        return bool(found.errors) or any(
            _may_have_id(item, scenario_id, project) for item in found.scenarios if _ids([item], judged=judged)
        )

    unused = []
    for path in sorted(root.glob(f"*/*/*{cassettes.SUFFIX}")):
        scenario_id = path.parent.relative_to(root).as_posix()
        judged = path.name.endswith(JUDGE_SUFFIX)
        source_of = judge_source_of if judged else cassettes.source_of
        source = None if scenario_id in in_use[judged] else source_of(path)
        if source is not None and not may_still_be_in(source, scenario_id, judged):
            unused.append(path)
    return unused


def _may_have_id(scenario: Scenario, scenario_id: str, project: Project) -> bool:
    """In another tool's format, the skill in the id also depends on `--skill`."""
    folders = recording_folders(project, scenario)
    if scenario.format == "skillprobe":
        return project.root / CASSETTE_FOLDER / scenario_id in folders
    return any(folder.name == scenario_id.partition("/")[2] for folder in folders)


def _ids(scenarios: Sequence[Scenario], *, judged: bool) -> set[str]:
    """Of all the scenarios, or of those that have a judge."""
    return {item.id for item in scenarios if not judged or any(check.asks_model for check in item.checks)}


def _delete(paths: Sequence[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
        for folder in path.parents[:2]:
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
