"""Would the tests notice if the skill broke? Try each mutant on the scenarios that could, as cheaply as possible."""

import contextlib
import shutil
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from msgspec import structs

from skillprobe_experiments.plans import MutantPlan, MutantResult, UnmutatedResults, failures_needed
from skillprobe_runner.replay import cassette_path
from skillprobe_runner.run import Engine
from skillprobe_runner.store import TempFolder
from skillprobe_runner.trial import with_file_replaced
from skillprobe_schema import Mode, Scenario, Trial, TrialResult


def run_mutants(
    plans: Sequence[MutantPlan], known: UnmutatedResults, engine: Engine, on_decided: Callable[[MutantResult], None]
) -> None:
    """Run mutants side by side, and each one's trials in turn, so that none is paid for after a catch."""
    free = _free_trials(plans, known, engine)
    with contextlib.closing(TempFolder("mutants-")) as scratch:
        waiting = [_MutantRun(plan, scratch.path / str(n), known, free) for n, plan in enumerate(plans, 1)][::-1]
        running: dict[str, tuple[MutantPlan, Generator[Trial, TrialResult, None]]] = {}

        def advance(
            plan: MutantPlan, steps: Generator[Trial, TrialResult, None], result: TrialResult | None
        ) -> list[Trial]:
            try:
                trial = next(steps) if result is None else steps.send(result)
            except StopIteration:
                on_decided(plan.result)
                return []
            running[trial.id] = plan, steps
            return [trial]

        def top_up() -> list[Trial]:
            trials: list[Trial] = []
            while waiting and len(running) <= engine.settings.concurrency and not engine.interrupted:
                mutant_run = waiting.pop()
                trials += advance(mutant_run.plan, mutant_run.steps(), None)
            return trials

        engine.run(top_up(), on_finish=lambda trial, result: [*advance(*running.pop(trial.id), result), *top_up()])


def _free_trials(plans: Sequence[MutantPlan], known: UnmutatedResults, engine: Engine) -> dict[str, Trial]:
    """Find the trials that pass unmutated by replay or script. One that fails anyway would catch anything."""
    free, controls = {}, {}
    for plan in plans:
        for trial in plan.covering_trials:
            if not trial.settings.spends:
                passes = (result.repeat for result in known[trial.case] if result.status == "pass")
                free[trial.id] = structs.replace(trial, repeat=next(passes, 1))
            elif plan.mutant.file != "SKILL.md" and cassette_path(engine.project, trial).exists():
                controls[trial.id] = trial
    replays = engine.run([_variant(trial, "unmutated", "replay") for trial in controls.values()])
    held = (trial for trial, (_, result) in zip(controls.values(), replays, strict=True) if result.status == "pass")
    return free | {trial.id: trial for trial in held}


def _variant(trial: Trial, label: str, mode: Mode) -> Trial:
    settings = structs.replace(trial.settings, mode=mode, keep_workdir=False)
    return structs.replace(trial, variant=f"{label}-{mode}", settings=settings, sequential=None, recorded_as=trial.id)


class _MutantRun:
    def __init__(self, plan: MutantPlan, scratch: Path, known: UnmutatedResults, free: dict[str, Trial]) -> None:
        self.plan, self._scratch, self._known, self._free = plan, scratch, known, free

    def steps(self) -> Generator[Trial, TrialResult, None]:
        unsettled, errors = [], []
        for trial in self.plan.covering_trials:
            free, spends = self._free.get(trial.id), trial.settings.spends
            # A change to SKILL.md makes any recording stale, but a file's may show in what the tools really do.
            if free is None or (spends and self.plan.mutant.file == "SKILL.md"):
                unsettled.append(trial)
                continue
            outcome = yield from self._try(free, "scripted" if trial.settings.mode == "scripted" else "replay")
            if outcome.status == "fail":
                return self._caught(trial, outcome)
            if outcome.status != "pass":
                errors += [] if spends else [outcome]
                unsettled += [trial] if spends else []
        for trial in unsettled:
            outcome = yield from self._try_until_sure(trial)
            if outcome.status == "fail":
                return self._caught(trial, outcome)
            errors += [outcome] if outcome.status != "pass" else []
        return self._not_caught(errors)

    def _try_until_sure(self, trial: Trial) -> Generator[Trial, TrialResult, TrialResult]:
        for number in range(failures_needed(self._known[trial.case])):
            outcome = yield from self._try(trial, "live", number)
            if outcome.status != "fail":
                break
        return outcome

    def _try(self, trial: Trial, mode: Mode, number: int = 0) -> Generator[Trial, TrialResult, TrialResult]:
        variant = _variant(trial, f"mutant-{self._scratch.name}-{number}", mode)
        outcome = yield structs.replace(variant, scenario=self._damaged(trial.scenario))
        self.plan.result.model_calls += outcome.model_calls
        self.plan.result.usage += outcome.usage
        return outcome

    def _caught(self, trial: Trial, outcome: TrialResult) -> None:
        self.plan.result.status = "caught"
        self.plan.result.message = f"caught by {trial.scenario.name} ({outcome.origin}, {outcome.reason})"
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _not_caught(self, errors: Sequence[TrialResult]) -> None:
        result, tried = self.plan.result, len(self.plan.covering_trials)
        if errors:
            result.message = f"not measured ({errors[0].reason or errors[0].status}): {errors[0].message}"
        elif self.plan.unmeasured:
            result.message = f"not measured: {self.plan.unmeasured[0]} might notice, but gave no unmutated verdict"
        else:
            result.status = "survived"
            result.message = f"no scenario noticed, of {tried} that could" if tried else "no scenario touches it"
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _damaged(self, scenario: Scenario) -> Scenario:
        mutant = self.plan.mutant
        return with_file_replaced(scenario, mutant.skill, mutant.file, mutant.content.encode(), self._scratch)
