"""Replay one trial, and find out what caused each difference from its recording: the machine, or an edit.

If the skill is unchanged it is not the cause, and one run is enough. Otherwise today's skill is stopped at the first
difference, and runs in turn with controls, the skill as recorded, until they explain it or show that the edit did it.
"""

import contextlib
import functools
import logging
import os
import platform
from collections.abc import Callable, Iterator, Sequence

from msgspec import structs

from skillprobe_gateway.cassettes.replay import Key
from skillprobe_runner.replay import (
    FILE_LIST,
    Cause,
    Difference,
    RecordedSkill,
    Samples,
    call_now_fails,
    describe_machine,
    drifted,
    edit_changed,
    file_keys,
    stale,
    unsettled,
    value_not_carried,
    without_control,
)
from skillprobe_runner.run.cassette_runs import CassetteRun, CassetteRunner
from skillprobe_runner.trial import Stopped
from skillprobe_schema.evidence import Drift, FileDrift
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import digest

MAX_RUNS = 12
"""Of today's skill."""

_log = logging.getLogger(__name__)


class Investigation:
    def __init__(
        self,
        runner: CassetteRunner,
        skill: RecordedSkill,
        changed_surroundings: Sequence[str] = (),
        given_changed: Fault | None = None,
    ) -> None:
        """`changed_surroundings` are inputs that the tools can see, and that no control can have as they were.

        With `given_changed`, the recording is played only up to where the model meets that change.
        """
        self.samples = Samples()
        self.given_changed = given_changed
        self._runner, self._skill, self._changed_surroundings = runner, skill, changed_surroundings
        self._scenario, self._cassette = runner.trial.scenario, runner.cassette
        self._cleanup = contextlib.ExitStack()

    def close(self) -> None:
        self._cleanup.close()

    @property
    def suspects_edit(self) -> bool:
        return bool(self._changed_surroundings) or self._skill.is_edited

    @functools.cached_property
    def why_no_control(self) -> str | None:
        scenario = self._scenario
        if self._changed_surroundings:
            return self._changed_surroundings[0]
        if scenario.replay_controls is False:
            return "the scenario forbids controls"
        if scenario.replay_controls is None and any(os.environ.get(name) for name in scenario.pass_env):
            return "`pass_env` hands over a real value (`replay: {controls: true}` lets controls run with it)"
        return self._skill.why_no_control

    @contextlib.contextmanager
    def deciding_run(self) -> Iterator[CassetteRun]:
        """The run of today's skill that settles it, with the fault or the drift that was found in its evidence."""
        for number in range(1, MAX_RUNS + 1):
            with self._runner.run(self._is_explained, self._can_go_live) as run:
                open_question = self._conclude(run, is_last=number == MAX_RUNS, runs=number)
                if open_question is None:
                    yield run
                    return
                run.attempt.keep = False
                self.samples.add_edited(run.seen)
            self._run_controls(open_question)

    def run_control(self, until: Key | None = None, then: Callable[[CassetteRun], None] = lambda run: None) -> None:
        """`then` is called while the control's workspace stands."""
        _log.info("%s: running the skill as recorded, as a control", self._runner.trial.id)
        with self._runner.run(lambda difference: True, control_of=self._control, until=until) as run:
            self.samples.add_control(run.seen, is_whole=run.is_whole)
            then(run)
        if self._runner.control.cancelled:
            raise Stopped

    def machine_fault(self, problem: str, run: CassetteRun) -> Fault:
        today = describe_machine(self._runner.trial.image, confined=run.evidence.confined) | {
            "the agent": run.evidence.agent_version or "unknown"
        }
        recorded_on = self._cassette.platform and self._cassette.platform | {
            "the agent": self._cassette.agent_version or "unknown"
        }
        return drifted(problem, recorded_on, today)

    @functools.cached_property
    def _control(self) -> Scenario:
        return self._cleanup.enter_context(self._skill.control())

    def _is_given(self, difference: Difference) -> bool:
        return bool(self.given_changed) and difference.shows_given

    def _is_explained(self, difference: Difference) -> bool:
        return not self._is_given(difference) and (not self.suspects_edit or self.samples.cause(difference) == "noise")

    def _can_go_live(self, difference: Difference) -> bool:
        """Whether it is the edit's doing, or has to be taken for that."""
        return self._is_given(difference) or (
            self.suspects_edit and (bool(self.why_no_control) or self.samples.cause(difference) == "edit")
        )

    def _run_controls(self, difference: Difference) -> None:
        known = self.samples.controls_at(difference.key)
        # Where the recorded skill keeps to its recording, the edit is the likely cause, and the rest can wait.
        self.run_control(until=difference.key if set(known) == {difference.recorded} else None)
        known = self.samples.controls_at(difference.key)
        is_open = self.samples.cause(difference, is_sampled=True) == "unknown"
        if is_open and len(known) == 1 and known[0] != difference.recorded:
            self.run_control()  # One control cannot show what varies.

    def _conclude(self, run: CassetteRun, *, is_last: bool, runs: int) -> Difference | None:
        """Put the outcome into the run's evidence, or return the difference that takes more runs."""
        fault, file_drift = run.evidence.fault, None
        if self._runner.control.cancelled:
            fault = self._runner.control.cancelled
        elif run.replay.went_live:
            return None
        elif run.stopped_at:
            fault = self._fault_at(run.stopped_at, run, runs)
            if fault is None and not is_last:
                return run.stopped_at
            fault = fault or unsettled(run.stopped_at, runs + self.samples.control_runs)
        elif run.referee.unsafe_value:
            fault = self.machine_fault(value_not_carried(run.referee.unsafe_value), run)
        elif run.replay.lacked_a_call:
            fault = stale(["the agent made a model call that the recording does not have"])
        elif fault is None and run.replay.unplayed and not run.attempt.ended_early:
            fault = stale([f"the agent finished with {run.replay.unplayed} of the recorded calls still to come"])
        elif run.is_whole and self._cassette.cassette_version > 1 and not self.given_changed:
            causes = self._file_causes(run)
            open_question = next((item for item, cause in causes if cause == "unknown"), None)
            if open_question and not (is_last or self.why_no_control):
                return open_question
            file_drift = [drift for item, cause in causes for drift in self._file_drift(item, cause)]
        drift = [Drift(item.what, item.diff) for item in run.referee.explained]
        run.evidence = structs.replace(run.evidence, fault=fault, drift=drift, file_drift=file_drift)
        return None

    def _fault_at(self, difference: Difference, run: CassetteRun, runs: int) -> Fault | None:
        if self._is_given(difference):
            return self.given_changed
        if not self.suspects_edit:
            return self.machine_fault(call_now_fails(difference), run)
        if self.why_no_control:
            is_same_platform = self._cassette.platform.get("system", platform.system()) == platform.system()
            return without_control(difference, self.why_no_control, is_same_platform=is_same_platform)
        cause, controls = self.samples.cause(difference), self.samples.controls_at(difference.key)
        if cause == "machine":
            return self.machine_fault(call_now_fails(difference), run)
        if cause == "edit":
            return edit_changed(difference, self.samples.edit_diff(difference), self._skill.edited_files)
        if not controls and self.samples.control_runs >= 3:
            return self.machine_fault(f"the skill as recorded does not get as far as {difference.what} here.", run)
        return None

    def _file_causes(self, run: CassetteRun) -> list[tuple[Difference, Cause]]:
        recorded, seen = self._cassette.files, run.seen
        changed = {
            path: key for path, key in file_keys(run.written).items() if digest(run.written[path]) != recorded.get(path)
        }
        differences = [Difference(key, path, "", seen[key]) for path, key in changed.items()]
        if list(recorded) != list(run.written):
            differences.append(Difference(FILE_LIST, "the files written", "\n".join(recorded), seen[FILE_LIST]))
        if not (differences and self.suspects_edit):
            return [(item, "noise") for item in differences]
        # The list of files tells of one that no control wrote.
        has_whole_control = bool(self.samples.controls_at(FILE_LIST))
        return [
            (
                item,
                "noise" if has_whole_control and not self.samples.controls_at(item.key) else self.samples.cause(item),
            )
            for item in differences
            if not (has_whole_control and item.what not in recorded and not self.samples.controls_at(item.key))
        ]

    def _file_drift(self, difference: Difference, cause: Cause) -> list[FileDrift]:
        before = self.samples.controls_at(difference.key)[-1] if cause == "edit" else difference.recorded
        if difference.key == FILE_LIST:
            then, now = (set(filter(None, text.split("\n"))) for text in (before, difference.today))
            details = {path: "it is no longer written" if path in then else "it is new" for path in sorted(then ^ now)}
        else:
            details = {difference.what: self.samples.edit_diff(difference) if cause == "edit" else ""}
        if cause == "unknown":
            obstacle = self.why_no_control or "it varies too much"
            why = f"no control could tell whether an edit is the cause, since {obstacle}"
            return [FileDrift(path, "unknown", why) for path in details]
        return [
            FileDrift(path, "edit", detail) if cause == "edit" else FileDrift(path, "machine")
            for path, detail in details.items()
        ]
