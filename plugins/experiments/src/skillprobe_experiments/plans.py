"""Plan each mutant: choose the trials that could notice it."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from skillprobe_experiments.coverage import names_file
from skillprobe_experiments.mutants import Mutant, mutants_of
from skillprobe_runner.checks import compact_json
from skillprobe_runner.grade import arguments_of
from skillprobe_runner.project import Project
from skillprobe_runner.trial import is_part_of_skill, tested_skills
from skillprobe_schema import Scenario, Trial, TrialResult, Usage

UnmutatedResults = Mapping[tuple[str, str, str | None], Sequence[TrialResult]]
"""The measured results of the unmutated skill, by `Trial.case`."""

_CHANCE_OF_FALSE_CATCH = 0.01
_MAX_FAILURES = 10


class MutantResult(Struct, kw_only=True):
    description: str
    file: str
    line: int
    status: Literal["caught", "survived", "error"] = "error"
    skill: str
    kind: str
    message: str = "it was not tried"
    model_calls: int = 0
    usage: Usage = Usage()


class MutantPlan(Struct):
    """One mutant, and the trials that could notice it."""

    mutant: Mutant
    covering_trials: list[Trial]
    result: MutantResult
    unmeasured: list[str] = []
    """Scenarios that might notice it, but could not be measured even without it."""

    def narrow(self, passed: UnmutatedResults) -> None:
        """Keep the trials that touched the damaged part. `passed` holds the scenarios that passed unmutated."""
        self.unmeasured = [trial.scenario.name for trial in self.covering_trials if trial.case not in passed]
        self.covering_trials = [
            trial
            for trial in self.covering_trials
            if trial.case in passed and _touched(self.mutant, trial.scenario, passed[trial.case])
        ]


def plan_mutants(trials: Sequence[Trial], project: Project) -> list[MutantPlan]:
    """Plan every mutant. Until a plan is narrowed, it has every trial that might notice."""
    by_skill: dict[object, list[tuple[Trial, Scenario]]] = {}
    for trial in (trial for trial in trials if trial.repeat == 1):
        for tested in tested_skills(trial.scenario):
            by_skill.setdefault(tested.skill and tested.skill.path, []).append((trial, tested))
    return [
        MutantPlan(
            mutant,
            [trial for trial, tested in own if _might_notice(mutant, tested)],
            MutantResult(
                description=mutant.description,
                file=project.shown(mutant.skill.path / mutant.file),
                line=mutant.line,
                skill=own[0][1].subject,
                kind=mutant.kind,
            ),
        )
        for own in by_skill.values()
        for mutant in mutants_of(own[0][1])
        # A scripted model does not read the skill.
        if mutant.kind == "script" or own[0][0].settings.mode != "scripted"
    ]


def failures_needed(unmutated: Sequence[TrialResult]) -> int:
    """Return how many failures in a row rule out chance: two, or more for a flaky scenario."""
    rate = sum(result.status == "fail" for result in unmutated) / len(unmutated)
    needed = math.log(_CHANCE_OF_FALSE_CATCH) / math.log(rate) if 0 < rate < 1 else 0
    return min(max(math.ceil(needed), 2), _MAX_FAILURES)


def _might_notice(mutant: Mutant, scenario: Scenario) -> bool:
    if mutant.kind != "description":
        return scenario.should_trigger is None
    word = scenario.prompt.split()[0]
    return not (scenario.skill and word.startswith("/") and word[1:] in scenario.skill.names)


def _touched(mutant: Mutant, scenario: Scenario, results: Sequence[TrialResult]) -> bool:
    if mutant.kind == "description":
        return True
    # Access times tell only of the installed copy, and only until the agent ends.
    commands = (compact_json(arguments_of(check)) for check in scenario.checks if check.runs_commands)
    if any(names_file(command, mutant.file) for command in commands):
        return True
    if any(is_part_of_skill(source, scenario) for source, _ in scenario.fixture.copies):
        return True
    if mutant.kind == "section":
        name = scenario.skill.name if scenario.skill else mutant.skill.name
        return any(name in result.skills_used for result in results)
    return any(result.opened_files is None or mutant.file in result.opened_files for result in results)
