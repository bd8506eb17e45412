"""Where a trial's recordings are: under its id, or under one that its scenario had when they were made."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from skillprobe_runner.project.config import CASSETTE_FOLDER, Project
from skillprobe_schema.documents import parse_yaml_document
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Scenario, Trial
from skillprobe_schema.storage import slug

_SOURCE = re.compile(r"^source:.*(\n .*)*", re.MULTILINE)
_HEADER_CHARACTERS = 20_000


def name_with_source(name: str, source: str) -> str:
    """What another tool's case is called if a second file has a case of its name, for the same skill."""
    return f"{name} ({source})"


def possible_ids(subject: str, name: str, source: str) -> list[str]:
    """The ids that a scenario has under a label, with and without a namesake in another file."""
    plain = name.removesuffix(name_with_source("", source))
    return [f"{slug(subject)}/{slug(each)}" for each in dict.fromkeys([name, plain, name_with_source(plain, source)])]


def recording_folders(project: Project, scenario: Scenario) -> list[Path]:
    """Each folder that may hold its recordings. The first is where new ones go."""
    return [project.root / CASSETTE_FOLDER / each for each in _ids(scenario, project.shown(scenario.source))]


def by_former_id(scenarios: Iterable[Scenario], project: Project) -> dict[tuple[str, str], Scenario]:
    """The scenarios by each id and source under which a stored run may have them."""
    sourced = ((scenario, project.shown(scenario.source)) for scenario in scenarios)
    return {(each, source): scenario for scenario, source in sourced for each in _ids(scenario, source)}


def _ids(scenario: Scenario, source: str) -> list[str]:
    labels = (scenario.subject, *scenario.aliases)
    names = [scenario.name, *filter(None, [scenario.former_name])]
    ids = (each for name in names for label in labels for each in possible_ids(label, name, source))
    return list(dict.fromkeys(ids))


def recording_path(project: Project, trial: Trial, suffix: str) -> Path:
    """Under another id, only a recording that was made from this scenario's file counts: a namesake's never does."""
    name = f"{(trial.recorded_as or trial.id).rpartition('/')[2]}{suffix}"
    own, *others = (folder / name for folder in recording_folders(project, trial.scenario))
    if not (others := [path for path in others if os.path.isfile(path)]):
        return own
    sources = {path: _recorded_source(path) for path in (own, *others)}
    ours = [path for path, source in sources.items() if source == project.shown(trial.scenario.source)]
    if not ours and not trial.scenario.has_namesake and not own.exists():
        ours = [path for path, source in sources.items() if source and not (project.root / source).exists()]
    return next(iter(ours), own)


def move_to_own_id(project: Project, trial: Trial, suffixes: tuple[str, ...]) -> None:
    """Bring along the recordings that are under another id, before any of them is recorded again."""
    home = recording_folders(project, trial.scenario)[0]
    for found in (recording_path(project, trial, suffix) for suffix in suffixes):
        if found.parent != home:
            home.mkdir(parents=True, exist_ok=True)
            found.replace(home / found.name)
            for folder in found.parents[:2]:
                with contextlib.suppress(OSError):  # It still holds other recordings.
                    folder.rmdir()


def _recorded_source(path: Path) -> str | None:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            found = _SOURCE.search(file.read(_HEADER_CHARACTERS))
        node = parse_yaml_document(found[0], path).root.get("source") if found else None
    except (OSError, InputError):
        return None
    return node.value if node and isinstance(node.value, str) else None
