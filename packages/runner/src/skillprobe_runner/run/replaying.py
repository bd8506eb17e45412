"""Carry out one trial from its cassette, and grade it. A refresh goes live where the recording ends."""

import contextlib
import os
from datetime import datetime, timedelta

from msgspec import structs

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.cassettes.format import Cassette
from skillprobe_gateway.cassettes.unprompted import changed_unprompted_values
from skillprobe_gateway.exchange import Credential
from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.session import Source
from skillprobe_runner.grade import not_run
from skillprobe_runner.judge import JudgeLeeway
from skillprobe_runner.project import Project, mode_of
from skillprobe_runner.replay import (
    RecordedSkill,
    as_unverified,
    cassette_path,
    given_changed,
    loaded_skills,
    make_normalizer,
    open_cassette,
    stale,
    stand_ins,
    written_files,
)
from skillprobe_runner.run.blame import with_machine_blamed
from skillprobe_runner.run.cassette_runs import CassetteRun, CassetteRunner
from skillprobe_runner.run.grading import GradedTrial, Grading
from skillprobe_runner.run.investigation import Investigation
from skillprobe_runner.run.playing import UserCalls
from skillprobe_runner.run.recording import Recorder
from skillprobe_runner.run.sources import ReplySource
from skillprobe_runner.trial import Control, Credentials, Launcher, PriceFinder, Stopped
from skillprobe_sandbox import Redactor
from skillprobe_schema import Trial, TrialResult, Unmeasured
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Usage
from skillprobe_schema.problems import Fault

NEEDS_RECORDING = ("cassette_missing", "cassette_stale", "diverged")

# These reach the model only within the conversation, so the calls before it meets them still hold.
_MET_ON_THE_WAY = ("loaded", "turn", "answer", "stub_answer", "fixture_file")
# These decide what a played user is asked, so its recorded answers would no longer fit.
_BEFORE_THE_USER = ("turn", "answer")
# A control can have the rest of the trial as it was, since no tool sees these, or they are the skill's own files.
_UNSEEN_OR_RESTORED = ("prompt", "turn", "user", "description", "loaded", "plugin_file")
_VERSION_1_JUDGING = timedelta(minutes=10)
"""A version 1 cassette is dated after its judge's answers."""


class RecordedReplies(ReplySource):
    needs_passed_variables = False

    def __init__(
        self,
        project: Project,
        launcher: Launcher,
        grading: Grading,
        credentials: Credentials,
        ledger: Ledger,
        prices: PriceFinder,
        users: UserCalls,
    ) -> None:
        super().__init__(project, launcher, grading)
        self._credentials, self._ledger, self._prices, self._users = credentials, ledger, prices, users

    def run(self, trial: Trial, agent: Agent, control: Control) -> GradedTrial:
        trial, cassette, changes = open_cassette(self._project, trial, agent)
        values = {name: os.environ.get(name, "") for name in trial.scenario.pass_env}
        if reworded := changed_unprompted_values(
            cassette.unprompted, values | stand_ins(trial.scenario, cassette.passed_empty)
        ):
            return GradedTrial(not_run(trial, stale(reworded)))  # Playing it would run commands that no model gave.
        skill = RecordedSkill(self._project, trial.scenario, cassette, cassette_path(self._project, trial))
        runner = CassetteRunner(
            project=self._project,
            launcher=self._launcher,
            users=self._users,
            trial=trial,
            cassette=cassette,
            control=control,
        )
        refreshes = mode_of(trial.settings).refreshes
        if refreshes and (live := self._live(trial, agent, cassette)):
            # The kind of credential shapes the agent's requests, so it is another only where the model may be needed.
            runner.live = live if live[1].variable == cassette.credential_kind or changes or skill.is_edited else None
        try:
            if not changes:
                return self._replayed(runner, agent, Investigation(runner, skill))
            redact = Redactor(self._credentials.secrets_of(trial.scenario)).text
            fault = given_changed(changes, trial.scenario, skill, redact)
            surroundings = [change.message for change in changes if change.kind not in _UNSEEN_OR_RESTORED]
            on_the_way = set(_MET_ON_THE_WAY).difference(_BEFORE_THE_USER if trial.scenario.user else ())
            if runner.live and all(change.kind in on_the_way for change in changes):
                return self._replayed(runner, agent, Investigation(runner, skill, surroundings, fault))
            if refreshes or trial.settings.on_stale == "error":
                return GradedTrial(not_run(trial, fault))
            _set_given_aside(runner, skill)
            graded = self._replayed(runner, agent, Investigation(runner, skill, surroundings))
        except Stopped:
            return GradedTrial(not_run(trial, control.cancelled or Fault("interrupted", "the run was interrupted")))
        graded.result = as_unverified(graded.result, [change.message for change in changes])
        return graded

    def _live(self, trial: Trial, agent: Agent, cassette: Cassette) -> tuple[Source, Credential] | None:
        """None where no model could take over. If one is needed, the attempt to record afresh then says why."""
        passed = trial.scenario.pass_env
        if any(stand_ins(trial.scenario, cassette.passed_empty).values()) or not set(passed) <= set(os.environ):
            return None
        with contextlib.suppress(Unmeasured):
            live = self._credentials.upstream(APIS[agent.api(trial)], accepts_login=agent.accepts_login)
            self._credentials.require_quota(live[0])
            return live
        return None

    def _replayed(self, runner: CassetteRunner, agent: Agent, investigation: Investigation) -> GradedTrial:
        trial, refreshes = runner.trial, mode_of(runner.trial.settings).refreshes
        recorder = Recorder(self._project, trial, agent) if refreshes else None
        with contextlib.closing(investigation):
            with investigation.deciding_run() as run:
                if recorder and run.replay.went_live:
                    graded = self._taken_over(runner, agent, run, recorder)
                elif investigation.given_changed and not runner.control.cancelled:
                    graded = GradedTrial(not_run(trial, investigation.given_changed))
                else:
                    graded = self._graded(runner, run, investigation, recorder)
                fault = graded.result.fault
                run.attempt.keep &= not (refreshes and fault and fault.reason in NEEDS_RECORDING)
            graded.result.warnings += run.attempt.cleanup_warnings
            run.user.count_in(graded.result)
            if not run.replay.went_live:
                graded.result = with_machine_blamed(graded.result, runner, run, investigation, self._grading)
        result, graded.result.control_runs = graded.result, investigation.samples.control_runs
        unset = [name for name, value in stand_ins(trial.scenario, runner.cassette.passed_empty).items() if value]
        if unset and (result.status == "fail" or result.reason == "drifted"):
            lack = f"`pass_env` names {', '.join(unset)}, which is not set, and a stand-in did not do: {result.message}"
            graded.result = _with_fault(result, Fault("unsupported", lack))
        elif result.status == "pass" and result.drift and trial.settings.on_drift == "error":
            first, more = result.drift[0], f"\n... and {len(result.drift) - 1} more" * (len(result.drift) > 1)
            problem = f"{first.what} reads differently, and --on-drift is `error`:\n{first.diff}{more}"
            graded.result = _with_fault(result, investigation.machine_fault(problem, run))
        elif refreshes and result.status == "fail" and not result.went_live:
            result.warnings.append(
                "this failure was replayed from its recording. To ask the model again, use --mode record."
            )
        return graded

    def _graded(
        self, runner: CassetteRunner, run: CassetteRun, investigation: Investigation, recorder: Recorder | None
    ) -> GradedTrial:
        trial, cassette, evidence = runner.trial, runner.cassette, run.evidence
        evidence.cassette = self._project.shown(cassette_path(self._project, trial))
        if run.is_whole:
            evidence.saved_calls, evidence.saved_usage = len(cassette.calls), cassette.usage
        if evidence.agent_version and evidence.agent_version != cassette.agent_version:
            versions = f"{cassette.agent_version} and replayed with {evidence.agent_version}"
            evidence.warnings.append(f"recorded with {trial.agent} {versions}, whose own prompt may differ")
        edited = [item for item in evidence.file_drift or () if item.cause != "machine"]
        evidence.warnings += [
            f"an edit of the skill changed {item.path}, which the model never looked at:\n{item.detail}"
            if item.cause == "edit"
            else f"{item.path} differs from the recording, and {item.detail}"
            for item in edited
        ]
        if recorder and edited:
            # The replies still hold, so the recording is brought up to date at no cost.
            return self._recorded(trial, run, runner.control, recorder, cassette.usage, only_if_passed=True)
        leeway = _judge_leeway(cassette, run, investigation) if not edited else JudgeLeeway()
        return self._grading.grade(trial, run.attempt, evidence, run.view, runner.control, leeway)

    def _taken_over(self, runner: CassetteRunner, agent: Agent, run: CassetteRun, recorder: Recorder) -> GradedTrial:
        """Record a run that a model has finished. If the provider refused the recorded part, it is stale."""
        trial, evidence, played = runner.trial, run.evidence, run.replay.played
        # The agent's own bill would include the replayed calls.
        evidence.usage = self._prices.with_cost(run.attempt, run.attempt.session.usage(), runner.control.checkpoint)
        if not runner.control.cancelled and _was_refused(run):
            refused = not_run(trial, stale(["the provider would not go on from the recorded calls"]))
            return GradedTrial(structs.replace(refused, model_calls=evidence.model_calls, usage=evidence.usage))
        provider = APIS[agent.api(trial)].provider
        costs = [
            Usage(used.input, used.output, used.cache_read, used.cache_write, self._ledger.cost(provider, model, used))
            for model, used in played
        ]
        evidence.went_live, evidence.saved_calls, evidence.saved_usage = True, len(played), sum(costs, Usage())
        return self._recorded(trial, run, runner.control, recorder, evidence.usage + evidence.saved_usage)

    def _recorded(
        self,
        trial: Trial,
        run: CassetteRun,
        control: Control,
        recorder: Recorder,
        usage: Usage,
        *,
        only_if_passed: bool = False,
    ) -> GradedTrial:
        attempt, evidence = run.attempt, structs.replace(run.evidence, file_drift=[])
        view = make_normalizer(self._project, trial, attempt, evidence.skills_used)
        written = written_files(evidence.changes, attempt.files, view, trial.scenario.checks)
        graded = self._grading.grade(trial, attempt, evidence, view, control, JudgeLeeway(is_new_work=True))
        if graded.result.status == "pass" or not only_if_passed:
            recorder.save(attempt, evidence, graded.result, view, written, usage)
        return graded


def _was_refused(run: CassetteRun) -> bool:
    """Whether a conversation that the recording began got no reply from the model."""
    session, fault, count = run.attempt.session, run.evidence.fault, len(run.replay.played)
    played, live = (
        {item.request.thread for item in part} for part in (session.exchanges[:count], session.exchanges[count:])
    )
    if fault is None:
        return not live
    return fault.reason == "provider" and (not live or not (played - live).isdisjoint(session.failures))


def _set_given_aside(runner: CassetteRunner, skill: RecordedSkill) -> None:
    scenario, loaded = runner.trial.scenario, loaded_skills(runner.cassette)
    edited = [
        (then or "", now)
        for item in scenario.skills
        if item.name in loaded
        for then, now in [skill.skill_md(item)]
        if then != now
    ]
    runner.given_lines = {line.strip() for texts in edited for text in texts for line in text.split("\n")}
    runner.skips_texts = all(name.endswith(".md") for name in skill.edited_files)


def _judge_leeway(cassette: Cassette, run: CassetteRun, investigation: Investigation) -> JudgeLeeway:
    evidence = run.evidence
    if evidence.file_drift is None:  # Version 1, which cannot tell what made a file differ.
        since = datetime.fromisoformat(cassette.recorded_at) - _VERSION_1_JUDGING
        return JudgeLeeway(is_drift=lambda: not investigation.suspects_edit, since=since, carry=run.carrier.in_prose)
    has_drifted = bool(evidence.drift or evidence.file_drift or run.referee.has_carried)
    return JudgeLeeway(
        is_drift=lambda: has_drifted, since=datetime.fromisoformat(cassette.recorded_at), carry=run.carrier.in_prose
    )


def _with_fault(result: TrialResult, fault: Fault) -> TrialResult:
    return structs.replace(result, fault=fault, status="error", reason=fault.reason, message=fault.message, score=None)
