"""Which skill is to be improved, which of its parts, and the trial behind each case."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins

from skillprobe_improve.cases import Case, Kind, Texts, cases_needed
from skillprobe_improve.other_tests import RIVAL, first_trials, other_trials
from skillprobe_improve.skill_file import SkillFile
from skillprobe_improve.vetting import Material
from skillprobe_runner.collect import SLASH_COMMAND
from skillprobe_runner.inputs import account_of
from skillprobe_runner.plan import Suite
from skillprobe_runner.store import digest
from skillprobe_schema import InputError, Scenario, Skill, Trial

_KINDS: dict[bool | None, Kind] = {True: "fires", False: "quiet", None: "scenario"}
_FEWEST_FOR_A_PART = 4
"""With fewer cases of its own, a change to one part would ride on the other's win."""


class Target(Struct):
    name: str
    skill: Skill
    file: SkillFile
    original: Texts
    scored: list[Case]
    guards: list[Case]
    trials: dict[Case, Trial]
    warnings: list[str]

    def material(self, cases: Iterable[Case]) -> Material:
        scenarios = [self.trials[case].scenario for case in cases]
        others = [(item.fixture.files, item.checks) for item in scenarios]
        prompts = [prompt for item in scenarios for prompt in item.prompts]
        return Material(prompts, _texts_in(to_builtins(others, enc_hook=str)), self.file.text)

    def inputs(self, suite: Suite, *more: object) -> str:
        """A digest of all that bears on the result, so that a journal serves only the question that it answered."""
        ordered = sorted(self.trials.items(), key=lambda item: item[0].id)
        accounts = [[case, t.agent, t.model, account_of(t, suite.registry, self.name)] for case, t in ordered]
        return digest([accounts, sorted(case.id for case in self.scored), self.original, self.file.text, *more])


def find_target(suite: Suite, flags: dict[str, Any], part: str) -> Target:
    selected = first_trials(suite)
    ours = _of_one_skill(selected)
    skill, own = ours[0].scenario.skill, _cases(ours)
    assert skill
    # A query that names the skill loads it whatever the description says.
    usable = [case for case, trial in own.items() if case.kind == "scenario" or not _is_slash(trial.scenario)]
    parts = _parts(part, usable)
    scored = [case for case in usable if case.part in parts]
    others, warnings = other_trials(suite, flags, ours, selected)
    trials = _cases([*ours, *others])
    guards = [case for case in trials if case not in scored and (case.kind == "scenario" or "description" in parts)]
    file = SkillFile(skill.path / "SKILL.md", suite.project.shown((skill.path / "SKILL.md").resolve()))
    original, used = {name: file.parts[name] for name in parts}, {case: trials[case] for case in (*scored, *guards)}
    return Target(ours[0].scenario.subject, skill, file, original, scored, guards, used, warnings)


def _of_one_skill(trials: Sequence[Trial]) -> list[Trial]:
    """Where the selection has tests of several, those of the only one that has enough."""
    by_skill: dict[Path, list[Trial]] = {}
    for trial in trials:
        if trial.scenario.skill:
            by_skill.setdefault(trial.scenario.skill.path.resolve(), []).append(trial)
    if not by_skill:
        raise InputError("none of these tests names a skill, or all are skipped, so there is nothing to improve")
    ours, *others = [group for group in by_skill.values() if len(group) >= cases_needed(0)] or by_skill.values()
    if others:
        names = ", ".join(sorted(group[0].scenario.subject for group in (ours, *others)))
        raise InputError(f"improve takes one skill at a time, and these are tests of {names}. Give the PATHs of one.")
    if len({trial.scenario.id for trial in ours}) < len(ours):
        raise InputError("improve takes one agent and one model: name them with --agent and --model")
    return ours


def _parts(asked: str, cases: Sequence[Case]) -> list[str]:
    if asked != "all":
        return [asked]
    counts = {part: sum(case.part == part for case in cases) for part in ("description", "body")}
    return [part for part in counts if counts[part] >= _FEWEST_FOR_A_PART] or [max(counts, key=counts.__getitem__)]


def _cases(trials: Iterable[Trial]) -> dict[Case, Trial]:
    """A query that is given twice is one case: it would count double, or lie on both sides of the split."""
    found: dict[str, tuple[Case, Trial]] = {}
    for trial in trials:
        scenario = trial.scenario
        kind: Kind = "rival" if trial.variant == RIVAL else _KINDS[scenario.should_trigger]
        key = digest([[" ".join(text.casefold().split()) for text in scenario.prompts], scenario.fixture.files])
        case = Case(f"{kind}/{scenario.id}", scenario.name, kind, key)
        found.setdefault(case.id if kind == "scenario" else key, (case, trial))
    return dict(found.values())


def _is_slash(scenario: Scenario) -> bool:
    found = SLASH_COMMAND.fullmatch(scenario.prompt)
    return bool(found and scenario.skill and found[1] in scenario.skill.names)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
