"""Would the tests notice if the skill broke? Try each mutant on the scenarios that could, as cheaply as possible."""

import contextlib
import shutil
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from skillprobe_experiments.copies import installed_folder, relocated
from skillprobe_experiments.mutants import Mutant, mutants_of
from skillprobe_runner.engine import Engine
from skillprobe_runner.plan import skip_reason
from skillprobe_runner.project import Project
from skillprobe_runner.recordings import cassette_path
from skillprobe_sandbox.copying import copy_tree
from skillprobe_sandbox.temp_folders import TempFolder
from skillprobe_schema import Trial, TrialResult
from skillprobe_schema.evidence import Usage
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.settings import Mode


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


class Hunt(Struct):
    """One mutant, and the trials that could notice it."""

    mutant: Mutant
    witnesses: list[Trial]
    result: MutantResult


def plan_hunts(trials: Sequence[Trial], known: dict[str, list[TrialResult]], project: Project) -> list[Hunt]:
    """`known` holds the unmutated results, by the id of each case's first trial. Without them, any trial may notice."""
    by_skill: dict[object, list[Trial]] = {}
    for trial in trials:
        if trial.repeat == 1 and trial.scenario.skill and not skip_reason(trial):
            by_skill.setdefault(trial.scenario.skill.path, []).append(trial)
    return [
        Hunt(
            mutant,
            [trial for trial in own if _could_notice(mutant, trial.scenario, known.get(trial.id))],
            MutantResult(
                description=mutant.description,
                file=project.shown(mutant.skill.path / mutant.file),
                line=mutant.line,
                skill=mutant.skill.name,
                kind=mutant.kind,
            ),
        )
        for own in by_skill.values()
        for mutant in mutants_of(own[0].scenario)
        # A scripted model does not read the skill.
        if mutant.kind == "script" or own[0].settings.mode != "scripted"
    ]


def _could_notice(mutant: Mutant, scenario: Scenario, results: list[TrialResult] | None) -> bool:
    words = scenario.prompt.split()
    if mutant.kind == "description":
        return not (scenario.skill and words[0].startswith("/") and words[0][1:] in scenario.skill.names)
    if scenario.should_trigger is not None:
        return False
    if results is None:
        return True
    if mutant.kind == "section":
        return any(scenario.subject in result.skills_used for result in results)
    return any(result.opened_files is None or mutant.file in result.opened_files for result in results)


def pursue(hunts: Sequence[Hunt], engine: Engine, on_decided: Callable[[MutantResult], None]) -> None:
    """Each mutant's trials go one after another, so that none is paid for after a catch. Mutants go side by side."""
    with contextlib.closing(TempFolder("mutants-")) as scratch:
        waiting = [_Pursuit(hunt, scratch.path / str(number), engine) for number, hunt in enumerate(hunts, 1)][::-1]
        running: dict[str, tuple[Hunt, Generator[Trial, TrialResult, None]]] = {}

        def advance(hunt: Hunt, steps: Generator[Trial, TrialResult, None], result: TrialResult | None) -> list[Trial]:
            try:
                trial = next(steps) if result is None else steps.send(result)
            except StopIteration:
                on_decided(hunt.result)
                return []
            running[trial.id] = hunt, steps
            return [trial]

        def top_up() -> list[Trial]:
            trials: list[Trial] = []
            while waiting and len(running) <= engine.resources.settings.concurrency and not engine.interrupted:
                pursuit = waiting.pop()
                trials += advance(pursuit.hunt, pursuit.steps(), None)
            return trials

        engine.run(top_up(), on_finish=lambda trial, result: [*advance(*running.pop(trial.id), result), *top_up()])


class _Pursuit:
    def __init__(self, hunt: Hunt, scratch: Path, engine: Engine) -> None:
        self.hunt, self._scratch, self._project = hunt, scratch, engine.resources.project

    def steps(self) -> Generator[Trial, TrialResult, None]:
        result, unsettled, errors = self.hunt.result, [], []
        for witness in self.hunt.witnesses:
            if not self._is_free(witness):
                unsettled.append(witness)
                continue
            outcome = yield from self._try(witness, "scripted" if witness.settings.mode == "scripted" else "replay")
            if outcome.status == "fail":
                return self._caught(witness, outcome)
            if outcome.status == "error":
                errors += [] if witness.settings.spends else [outcome]
                unsettled += [witness] if witness.settings.spends else []
        for witness in unsettled:
            outcome = yield from self._try(witness, "live")
            # A model may fail once by chance.
            outcome = (yield from self._try(witness, "live", "again")) if outcome.status == "fail" else outcome
            if outcome.status == "fail":
                return self._caught(witness, outcome)
            errors += [outcome] if outcome.status == "error" else []
        if errors:
            result.message = f"not measured ({errors[0].reason}): {errors[0].message}"
        else:
            tried = len(self.hunt.witnesses)
            result.status = "survived"
            result.message = f"no scenario noticed, of {tried} that could" if tried else "no scenario touches it"
        return shutil.rmtree(self._scratch, ignore_errors=True)

    def _is_free(self, witness: Trial) -> bool:
        """A change to SKILL.md makes any recording stale, but a file's may show in what the tools really do."""
        has_cassette = self.hunt.mutant.file != "SKILL.md" and cassette_path(self._project, witness).exists()
        return has_cassette or not witness.settings.spends

    def _try(self, witness: Trial, mode: Mode, label: str = "") -> Generator[Trial, TrialResult, TrialResult]:
        outcome = yield structs.replace(
            witness,
            scenario=self._damaged(witness.scenario),
            variant="-".join(filter(None, ["mutant", self._scratch.name, mode, label])),
            settings=structs.replace(witness.settings, mode=mode, keep_workdir=False),
            sequential=None,
            recorded_as=witness.id,
        )
        self.hunt.result.model_calls += outcome.model_calls
        self.hunt.result.usage += outcome.usage
        return outcome

    def _caught(self, witness: Trial, outcome: TrialResult) -> None:
        self.hunt.result.status = "caught"
        self.hunt.result.message = f"caught by {witness.scenario.name} ({outcome.origin}, {outcome.reason})"
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _damaged(self, scenario: Scenario) -> Scenario:
        mutant = self.hunt.mutant
        folder = installed_folder(scenario) or mutant.skill.path
        copy = self._scratch.resolve() / folder.name
        if not copy.exists():
            copy_tree(folder, copy, scenario.withheld)
            (copy / mutant.skill.path.relative_to(folder) / mutant.file).write_bytes(mutant.content.encode())
        return relocated(scenario, folder, copy)
