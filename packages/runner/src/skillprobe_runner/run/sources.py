"""Carry out one trial with replies from a script, a real model or a cassette."""

from typing import ClassVar

from msgspec import structs

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.replay import Replay
from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.scripted import Script
from skillprobe_runner.grade import conclude
from skillprobe_runner.inputs import shown_to_model, unused_answers
from skillprobe_runner.project import Project, mode_of
from skillprobe_runner.replay import (
    NEEDS_RECORDING,
    cassette_path,
    loaded_skills,
    make_cassette,
    make_normalizer,
    missing_env_fault,
    open_cassette,
    replay_fault,
    require_playable,
    stand_ins,
    with_stand_ins,
)
from skillprobe_runner.run.grading import GradedTrial, Grading
from skillprobe_runner.trial import Attempt, Control, Credentials, Launcher, asks_live_judge, skill_folder
from skillprobe_schema import Trial, TrialResult, Unmeasured
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.problems import Fault


class ReplySource:
    needs_passed_variables: ClassVar[bool] = True

    def __init__(self, project: Project, launcher: Launcher, grading: Grading) -> None:
        self._project, self._launcher, self._grading = project, launcher, grading

    def run(self, trial: Trial, agent: Agent, control: Control) -> GradedTrial:
        """Raises `Unmeasured` if the trial cannot start."""
        raise NotImplementedError

    def _normalizer(self, trial: Trial, attempt: Attempt, loaded: list[str]) -> Normalizer:
        env = attempt.trial.scenario.env  # It holds the stand-ins for passed variables that are not set.
        secrets = {name: env[name] for name in trial.scenario.pass_env if name in env} | attempt.secrets
        return make_normalizer(
            self._project, trial, attempt.agent, attempt.workspace, attempt.endpoint, secrets, loaded
        )

    def _grade(self, trial: Trial, attempt: Attempt, evidence: Evidence, control: Control) -> GradedTrial:
        view = self._normalizer(trial, attempt, evidence.skills_used)
        return self._grading.grade(trial, attempt, evidence, view, control)


class ScriptedReplies(ReplySource):
    def run(self, trial: Trial, agent: Agent, control: Control) -> GradedTrial:
        scenario, script = trial.scenario, Script(trial.scenario.script, agent=agent)
        with self._launcher.attempt(trial, control, script, None) as attempt:
            places = {"workdir": "ws:", "home": "home:"}
            if scenario.skill:
                places["skill_dir"] = skill_folder(scenario.skill, scenario, agent)
            script.workspace = attempt.workspace
            script.names = {name: attempt.workspace.inside(attempt.workspace.path(at)) for name, at in places.items()}
            evidence = attempt.run("scripted", trial.model)
            if script.unplayed and not evidence.fault and scenario.should_trigger is None:
                evidence.warnings.append(f"the agent finished with {script.unplayed} of the script's replies unplayed")
            graded = self._grade(trial, attempt, evidence, control)
        graded.result.warnings += attempt.cleanup_warnings
        return graded


class LiveReplies(ReplySource):
    def __init__(
        self, project: Project, launcher: Launcher, grading: Grading, credentials: Credentials, ledger: Ledger
    ) -> None:
        super().__init__(project, launcher, grading)
        self._credentials, self._ledger = credentials, ledger

    def run(self, trial: Trial, agent: Agent, control: Control) -> GradedTrial:
        source, kind = None, None
        if trial.settings.gateway:
            source, credential = self._credentials.upstream(APIS[agent.api(trial)], accepts_login=agent.accepts_login)
            kind = credential.variable
            self._credentials.require_quota(source)
        if asks_live_judge(trial):
            self._credentials.require_quota(self._credentials.judge_upstream(self._credentials.judge(trial))[0])
        if spent := self._ledger.refusal():
            raise Unmeasured("budget", spent.message)
        records, names = mode_of(trial.settings).records, [skill.name for skill in trial.scenario.skills]
        shown = shown_to_model(trial, names) | agent.shown_to_model(trial) if records else {}
        with self._launcher.attempt(trial, control, source, kind) as attempt:
            evidence = attempt.run("live", trial.model)
            graded = self._grade(trial, attempt, evidence, control)
            # What the agent did is worth keeping even if a judge then fails, or is skipped.
            is_sound = graded.result.measured or (not evidence.fault and _lacks_only_judge(trial, graded.result))
            if records and is_sound and not attempt.disk_fault(evidence.tool_calls):
                self._record(trial, attempt, evidence, graded.result, shown)
        graded.result.warnings += attempt.cleanup_warnings
        return graded

    def _record(
        self, trial: Trial, attempt: Attempt, evidence: Evidence, result: TrialResult, shown: dict[str, str]
    ) -> None:
        project, view = self._project, self._normalizer(trial, attempt, result.skills_used)
        unused = unused_answers(trial.scenario.stubs, evidence.stub_calls)
        shown = {name: mark for name, mark in shown.items() if name not in unused}
        cassette, path = (
            make_cassette(project, trial, evidence, attempt.session, view, shown),
            cassette_path(project, trial),
        )
        if cassette is None:
            _mark_unrecorded(result, Fault("provider", "the agent acted on a reply that broke off"))
            return
        try:
            cassettes.save(cassette, path)
            result.cassette = project.shown(path)
        except OSError as error:
            _mark_unrecorded(result, Fault("crash", f"{project.shown(path)} could not be written: {error}"))


class RecordedReplies(ReplySource):
    needs_passed_variables = False

    def run(self, trial: Trial, agent: Agent, control: Control) -> GradedTrial:
        cassette, changes = open_cassette(self._project, trial, agent)
        refreshing = mode_of(trial.settings).refreshes
        require_playable(changes, refreshing=refreshing)
        replay = Replay(cassette, [change.message for change in changes], stop_when_stale=refreshing)
        values = stand_ins(trial.scenario, cassette.passed_empty)
        with self._launcher.attempt(
            with_stand_ins(trial, values), control, replay, cassette.credential_kind
        ) as attempt:
            replay.start(self._normalizer(trial, attempt, loaded_skills(cassette)))
            # The agent's default model depends on its version and on the kind of credential.
            evidence = attempt.run("replay", trial.model or cassette.model)
            fault = replay_fault(replay, evidence.fault, attempt.session.tasks, ended_by_us=attempt.ended_early)
            evidence = structs.replace(
                evidence, fault=fault, cassette=self._project.shown(cassette_path(self._project, trial))
            )
            if fault is None or fault.reason == "max_turns":
                evidence.saved_calls, evidence.saved_usage = len(cassette.calls), cassette.usage
            if evidence.agent_version and evidence.agent_version != cassette.agent_version:
                versions = f"{cassette.agent_version} and replayed with {evidence.agent_version}"
                evidence.warnings.append(f"recorded with {trial.agent} {versions}, whose own prompt may differ")
            attempt.keep &= not (refreshing and fault and fault.reason in NEEDS_RECORDING)
            graded = self._grade(trial, attempt, evidence, control)
        if graded.result.status == "fail" and (unset := [name for name, value in values.items() if value]):
            evidence.fault = missing_env_fault(unset, graded.result.message)
            graded.result = conclude(trial, evidence, graded.result.checks)
        graded.result.warnings += attempt.cleanup_warnings
        return graded


def _lacks_only_judge(trial: Trial, result: TrialResult) -> bool:
    kinds = {check.type for check in trial.scenario.checks if check.asks_model}
    return all(check.type in kinds for check in result.checks if check.status == "error")


def _mark_unrecorded(result: TrialResult, why: Fault) -> None:
    """Make it an error, so that the run cannot pass with an old recording or none, and `--resume` runs it again."""
    result.fault = Fault(why.reason, f"not recorded, with the verdict `{result.status}`: {why.message}")
    result.status, result.reason, result.message, result.score = "error", why.reason, result.fault.message, None
