"""Would the tests notice if the skill broke? Try each mutant on the scenarios that could, as cheaply as possible."""

import contextlib
import shutil
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from msgspec import structs

from skillprobe_experiments.copies import installed_folder, relocated
from skillprobe_experiments.hunts import Hunt, Known, MutantResult, failures_needed
from skillprobe_runner.replay import cassette_path
from skillprobe_runner.run import Engine
from skillprobe_runner.store import TempFolder, copy_tree, digest
from skillprobe_schema import Mode, Scenario, Trial, TrialResult


def pursue(hunts: Sequence[Hunt], known: Known, engine: Engine, on_decided: Callable[[MutantResult], None]) -> None:
    """Each mutant's trials go one after another, so that none is paid for after a catch. Mutants go side by side."""
    free = _free_trials(hunts, known, engine)
    with contextlib.closing(TempFolder("mutants-")) as scratch:
        waiting = [_Pursuit(hunt, scratch.path / str(n), known, free) for n, hunt in enumerate(hunts, 1)][::-1]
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
            while waiting and len(running) <= engine.settings.concurrency and not engine.interrupted:
                pursuit = waiting.pop()
                trials += advance(pursuit.hunt, pursuit.steps(), None)
            return trials

        engine.run(top_up(), on_finish=lambda trial, result: [*advance(*running.pop(trial.id), result), *top_up()])


def _free_trials(hunts: Sequence[Hunt], known: Known, engine: Engine) -> dict[str, Trial]:
    """For each witness, a replay or a script that passes undamaged. One that fails anyway would catch anything."""
    free, controls = {}, {}
    for hunt in hunts:
        for witness in hunt.witnesses:
            if not witness.settings.spends:
                passes = (result.repeat for result in known[witness.case] if result.status == "pass")
                free[witness.id] = structs.replace(witness, repeat=next(passes, 1))
            elif hunt.mutant.file != "SKILL.md" and cassette_path(engine.project, witness).exists():
                controls[witness.id] = witness
    replays = engine.run([_variant(witness, "unmutated", "replay") for witness in controls.values()])
    held = (witness for witness, (_, result) in zip(controls.values(), replays, strict=True) if result.status == "pass")
    return free | {witness.id: witness for witness in held}


def _variant(witness: Trial, label: str, mode: Mode) -> Trial:
    settings = structs.replace(witness.settings, mode=mode, keep_workdir=False)
    return structs.replace(
        witness, variant=f"{label}-{mode}", settings=settings, sequential=None, recorded_as=witness.id
    )


class _Pursuit:
    def __init__(self, hunt: Hunt, scratch: Path, known: Known, free: dict[str, Trial]) -> None:
        self.hunt, self._scratch, self._known, self._free = hunt, scratch, known, free

    def steps(self) -> Generator[Trial, TrialResult, None]:
        unsettled, errors = [], []
        for witness in self.hunt.witnesses:
            free, spends = self._free.get(witness.id), witness.settings.spends
            # A change to SKILL.md makes any recording stale, but a file's may show in what the tools really do.
            if free is None or (spends and self.hunt.mutant.file == "SKILL.md"):
                unsettled.append(witness)
                continue
            outcome = yield from self._try(free, "scripted" if witness.settings.mode == "scripted" else "replay")
            if outcome.status == "fail":
                return self._caught(witness, outcome)
            if outcome.status != "pass":
                errors += [] if spends else [outcome]
                unsettled += [witness] if spends else []
        for witness in unsettled:
            outcome = yield from self._try_until_sure(witness)
            if outcome.status == "fail":
                return self._caught(witness, outcome)
            errors += [outcome] if outcome.status != "pass" else []
        return self._not_caught(errors)

    def _try_until_sure(self, witness: Trial) -> Generator[Trial, TrialResult, TrialResult]:
        for number in range(failures_needed(self._known[witness.case])):
            outcome = yield from self._try(witness, "live", number)
            if outcome.status != "fail":
                break
        return outcome

    def _try(self, witness: Trial, mode: Mode, number: int = 0) -> Generator[Trial, TrialResult, TrialResult]:
        trial = _variant(witness, f"mutant-{self._scratch.name}-{number}", mode)
        outcome = yield structs.replace(trial, scenario=self._damaged(witness.scenario))
        self.hunt.result.model_calls += outcome.model_calls
        self.hunt.result.usage += outcome.usage
        return outcome

    def _caught(self, witness: Trial, outcome: TrialResult) -> None:
        self.hunt.result.status = "caught"
        self.hunt.result.message = f"caught by {witness.scenario.name} ({outcome.origin}, {outcome.reason})"
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _not_caught(self, errors: Sequence[TrialResult]) -> None:
        result, tried = self.hunt.result, len(self.hunt.witnesses)
        if errors:
            result.message = f"not measured ({errors[0].reason or errors[0].status}): {errors[0].message}"
        elif self.hunt.unmeasured:
            result.message = f"not measured: {self.hunt.unmeasured[0]} might notice, but gave no unmutated verdict"
        else:
            result.status = "survived"
            result.message = f"no scenario noticed, of {tried} that could" if tried else "no scenario touches it"
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _damaged(self, scenario: Scenario) -> Scenario:
        mutant = self.hunt.mutant
        folder = installed_folder(scenario) or mutant.skill.path
        copy = self._scratch.resolve() / digest(str(folder)) / folder.name
        if not copy.exists():
            copy_tree(folder, copy, scenario.withheld)
            (copy / mutant.skill.path.relative_to(folder) / mutant.file).write_bytes(mutant.content.encode())
        return relocated(scenario, folder, copy)
