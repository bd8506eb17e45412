"""Grade an attempt while its workspace still stands, and keep the files that regrading will need."""

import contextlib
import functools
from collections.abc import Callable

from msgspec import structs

from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_runner.grade import conclude, context_for, context_of_turn, run_checks, without_false_failures
from skillprobe_runner.judge import Judging
from skillprobe_runner.store import KeptFiles, Run
from skillprobe_runner.trial import Attempt, Control, Resources, Stopped
from skillprobe_schema import Context, Trial, TrialResult, Unmeasured
from skillprobe_schema.checks import CommandResult
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.results import CheckResult


class Inspection:
    def __init__(
        self,
        trial: Trial,
        attempt: Attempt,
        resources: Resources,
        control: Control,
        run: Run,
        normalizer: Callable[[list[str]], Normalizer],
    ) -> None:
        """`trial` is as planned, whereas a replayed attempt's has stand-ins for passed variables."""
        self._trial, self._attempt, self._normalizer = trial, attempt, normalizer
        self._resources, self._control, self._run = resources, control, run

    def result(self, evidence: Evidence) -> tuple[TrialResult, KeptFiles | None]:
        """Checks see the evidence before it is redacted, or one that looks for a leaked secret could never fail."""
        checks: list[CheckResult] = []
        attempt, kept = self._attempt, None
        if attempt.keep:
            evidence.kept_workdir, evidence.kept_home = str(attempt.workspace.workdir), str(attempt.workspace.home)
        if evidence.fault is None and attempt.watch:
            kept = self._run.keep_files(attempt.files, attempt.watch.after, evidence.changes, attempt.redactor)
            for number, copy in attempt.turn_log.copies.items() if attempt.turn_log else ():
                changes = evidence.dialogue[number - 1].changes
                with contextlib.suppress(Unmeasured):
                    kept.at_turn[number] = self._run.keep_files(copy.files, copy.snapshot, changes, attempt.redactor)
            checks = self._run_checks(evidence)
        # Asked again, since a check may write too, and a replay takes a failed write for a change in the skill.
        if full := attempt.disk_fault():
            evidence.fault, checks = full, []
        return conclude(self._trial, evidence, checks), kept

    def _run_checks(self, evidence: Evidence) -> list[CheckResult]:
        scenario, resources, settings = self._trial.scenario, self._resources, self._trial.settings
        attempt = self._attempt
        judging = Judging(attempt, evidence, resources, self._control, self._normalizer(evidence.skills_used))
        context = context_for(
            scenario,
            evidence,
            attempt.files,
            has_tools=self._attempt.agent.has_tools,
            ask=judging.ask,
            judge_votes=settings.judge_votes,
        )
        contexts = [self._context_of_turn(turn, context, evidence) for turn in scenario.check_turns]
        try:
            checks = run_checks(scenario.checks, contexts, resources.registry.plugin_of_check, judges=settings.judges)
            checks = without_false_failures(checks, contexts, scenario, evidence)
        except Stopped:
            checks, evidence.fault = [], self._control.fault
        judging.save(complete=bool(checks) and all(check.status != "error" for check in checks))
        return checks

    def _context_of_turn(self, turn: int | None, whole: Context, evidence: Evidence) -> Context:
        copies = self._attempt.turn_log.copies if self._attempt.turn_log else {}
        context = context_of_turn(turn, whole, evidence, {number: copy.files for number, copy in copies.items()})
        run = functools.partial(self._command, turn)
        return structs.replace(context, run=run) if self._attempt.agent.has_tools else context

    def _command(self, turn: int | None, line: str, seconds: float) -> CommandResult:
        attempt = self._attempt
        self._control.checkpoint()
        with attempt.turn_log.restored(turn) if attempt.turn_log else contextlib.nullcontext():
            result = attempt.workspace.run(line, timeout=seconds)
        self._control.checkpoint()
        return result
