"""Grade an attempt while its workspace still stands, and keep the files that regrading will need."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, structs

from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.exchange import MAIN
from skillprobe_runner.grade import conclude, context_for, context_of_turn, run_checks, without_false_failures
from skillprobe_runner.judge import JudgeAccount, JudgeCall, JudgeLeeway, JudgeRecording, Judging
from skillprobe_runner.project import Project, Registry, mode_of
from skillprobe_runner.store import KeptFiles, Run
from skillprobe_runner.trial import Attempt, Control, Credentials, Launcher, PriceFinder, Stopped
from skillprobe_schema import Context, GuestWorkspace, Trial, TrialResult, Unmeasured
from skillprobe_schema.checks import CommandResult
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.files import heeding
from skillprobe_schema.problems import Fault
from skillprobe_schema.results import CheckResult


class GradedTrial(Struct):
    result: TrialResult
    files: KeptFiles | None = None
    traceback: str | None = None


class Grading:
    def __init__(
        self,
        project: Project,
        registry: Registry,
        launcher: Launcher,
        credentials: Credentials,
        prices: PriceFinder,
        run: Run,
    ) -> None:
        self._project, self._registry, self._run = project, registry, run
        self._launcher, self._credentials, self._prices = launcher, credentials, prices

    def grade(
        self,
        trial: Trial,
        attempt: Attempt,
        evidence: Evidence,
        view: Normalizer,
        control: Control,
        leeway: JudgeLeeway | None = None,
    ) -> GradedTrial:
        """Checks see the evidence before it is redacted, or one that looks for a leaked secret could never fail."""
        checks: list[CheckResult] = []
        kept = None
        if attempt.keep:
            folders = {"kept_workdir": str(attempt.workspace.workdir), "kept_home": str(attempt.workspace.home)}
            evidence = structs.replace(evidence, **folders)
        if evidence.fault is None:
            evidence = structs.replace(
                evidence, usage=self._prices.with_cost(attempt, evidence.usage, control.checkpoint)
            )
            kept = self._keep_files(attempt, evidence)
            uses_cassettes = mode_of(trial.settings).uses_cassettes
            recording = JudgeRecording(self._project, trial, view, leeway or JudgeLeeway()) if uses_cassettes else None
            evidence, checks = self._run_checks(trial, attempt, evidence, recording, control)
            # The checks' commands have used the services too.
            if not evidence.fault and (died := attempt.services.fault()):
                evidence, checks = structs.replace(evidence, fault=died), []
            evidence = structs.replace(evidence, services=attempt.services.logs())
        elif self._run.keeps_all_work and evidence.changes:
            with contextlib.suppress(Unmeasured, Stopped, OSError):
                kept = self._keep_files(attempt, evidence)
        # Asked again, since a check may write too, and a replay takes a failed write for a change in the skill.
        if full := attempt.disk_fault(evidence.tool_calls):
            evidence, checks = structs.replace(evidence, fault=full), []
        return GradedTrial(conclude(trial, evidence, checks), kept)

    def _keep_files(self, attempt: Attempt, evidence: Evidence) -> KeptFiles:
        assert attempt.tracker
        kept = self._run.keep_files(attempt.files, attempt.tracker.after, evidence.changes, attempt.redactor)
        for number, copy in attempt.turn_log.copies.items() if attempt.turn_log else ():
            changes = evidence.dialogue[number - 1].changes
            with contextlib.suppress(Unmeasured):
                kept.at_turn[number] = self._run.keep_files(copy.files, copy.snapshot, changes, attempt.redactor)
        return kept

    def _run_checks(
        self, trial: Trial, attempt: Attempt, evidence: Evidence, recording: JudgeRecording | None, control: Control
    ) -> tuple[Evidence, list[CheckResult]]:
        """The results, and the evidence with the judge's part added."""
        scenario, settings, mode = trial.scenario, trial.settings, mode_of(trial.settings)
        new_call = functools.partial(self._judge_call, attempt, evidence, control)
        judging = Judging(mode, recording, new_call, attempt.redactor.text, control)
        whole = context_for(
            scenario,
            evidence,
            attempt.files,
            has_tools=attempt.agent.has_tools,
            ask=judging.ask,
            judge_votes=settings.judge_votes,
        )
        contexts = [_context_of_turn(turn, whole, attempt, evidence, control) for turn in scenario.check_turns]
        fault = judge_cassette = None
        try:
            checks = run_checks(
                scenario.checks,
                contexts,
                self._registry.plugin_of_check,
                judges=settings.judges,
                has_recording=mode.uses_cassettes,
            )
            if any(check.runs_commands for check in scenario.checks):  # A command that was cut short proves nothing.
                control.checkpoint()
            checks = without_false_failures(checks, contexts, scenario, evidence)
        except Stopped:
            checks, fault = [], control.fault
        try:
            judge_cassette = judging.save(complete=bool(checks) and all(check.status != "error" for check in checks))
        except OSError as error:
            fault = fault or Fault("crash", f"the judge's answers were not recorded: {error}")
        added = {name: getattr(evidence, name) + part for name, part in structs.asdict(judging.account).items()}
        return structs.replace(evidence, **added, fault=fault, judge_cassette=judge_cassette), checks

    def _judge_call(self, attempt: Attempt, evidence: Evidence, control: Control, account: JudgeAccount) -> JudgeCall:
        trial, judge = attempt.trial, self._credentials.judge(attempt.trial)
        # By default the trial's own model, as the API knows it: what the user typed may be an alias.
        called = (exchange.request.model for exchange in attempt.session.exchanges if exchange.request.thread == MAIN)
        model = judge.model or next(called, None) or (evidence.model or "").partition("[")[0] or judge.api.default_model
        self._credentials.judge_upstream(judge)
        if not judge.agent and evidence.usage.cost_usd is not None:
            self._prices.learn_for_judge(trial, judge.api, model, control.checkpoint)
        return JudgeCall(trial, judge, model, self._launcher, self._credentials, control, account)


def _context_of_turn(
    turn: int | None, whole: Context, attempt: Attempt, evidence: Evidence, control: Control
) -> Context:
    commands = attempt.check_commands(evidence.changes)

    @contextlib.contextmanager
    def as_the_turn_left_it() -> Iterator[None]:
        control.checkpoint()
        try:
            with attempt.turn_log.restored(turn) if attempt.turn_log else contextlib.nullcontext():
                yield
        finally:
            control.checkpoint()

    def run(line: str, seconds: float) -> CommandResult:
        with as_the_turn_left_it():
            return commands.run(line, seconds)

    def copy_in(source: Path, to: str) -> None:
        with as_the_turn_left_it():
            commands.copy_in(source, to)

    if not attempt.agent.has_tools:
        return context_of_turn(turn, whole, evidence, {})
    time_limit = control.time_limit(attempt.trial.settings.timeout, "reading files for this check")
    copies = attempt.turn_log.copies if attempt.turn_log else {}
    earlier = {number: heeding(copy.files, time_limit) for number, copy in copies.items()}
    guest = attempt.workspace if isinstance(attempt.workspace, GuestWorkspace) else None
    live = structs.replace(whole, files=heeding(whole.files, time_limit), run=run, copy_in=copy_in, guest=guest)
    return context_of_turn(turn, live, evidence, earlier)
