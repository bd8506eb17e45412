"""Carry out one trial with replies from a script or from a real model."""

from typing import ClassVar

from msgspec import structs

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.scripted import Script
from skillprobe_gateway.session import Source
from skillprobe_runner.judge import JudgeLeeway
from skillprobe_runner.project import Project, mode_of
from skillprobe_runner.replay import make_normalizer, written_files
from skillprobe_runner.run.grading import GradedTrial, Grading
from skillprobe_runner.run.playing import LiveUser, ScriptedUser, UserCalls
from skillprobe_runner.run.recording import Recorder
from skillprobe_runner.trial import Control, Credentials, Launcher, skill_folder
from skillprobe_schema import Trial, Unmeasured
from skillprobe_schema.agents import Agent


class ReplySource:
    needs_passed_variables: ClassVar[bool] = True

    def __init__(self, project: Project, launcher: Launcher, grading: Grading) -> None:
        self._project, self._launcher, self._grading = project, launcher, grading

    def run(self, trial: Trial, agent: Agent, control: Control) -> GradedTrial:
        """Raises `Unmeasured` if the trial cannot start."""
        raise NotImplementedError


class ScriptedReplies(ReplySource):
    def run(self, trial: Trial, agent: Agent, control: Control) -> GradedTrial:
        scenario, script = trial.scenario, Script(trial.scenario.script, agent=agent)
        with self._launcher.attempt(trial, control, script, None) as attempt:
            places = {"workdir": "ws:", "home": "home:"}
            if scenario.skill:
                places["skill_dir"] = skill_folder(scenario.skill, scenario, agent)
            script.workspace = attempt.workspace
            script.names = {name: attempt.workspace.inside(attempt.workspace.path(at)) for name, at in places.items()}
            evidence = attempt.run("scripted", trial.model, ScriptedUser(script))
            if script.unplayed and not evidence.fault and scenario.should_trigger is None:
                evidence.warnings.append(f"the agent finished with {script.unplayed} of the script's replies unplayed")
            view = make_normalizer(self._project, trial, attempt, evidence.skills_used)
            graded = self._grading.grade(trial, attempt, evidence, view, control)
        graded.result.warnings += attempt.cleanup_warnings
        return graded


class LiveReplies(ReplySource):
    def __init__(
        self,
        project: Project,
        launcher: Launcher,
        grading: Grading,
        credentials: Credentials,
        ledger: Ledger,
        users: UserCalls,
    ) -> None:
        super().__init__(project, launcher, grading)
        self._credentials, self._ledger, self._users = credentials, ledger, users

    def run(self, trial: Trial, agent: Agent, control: Control) -> GradedTrial:
        source, kind = None, None
        if not trial.calls_model:
            source = Source()
        elif trial.settings.gateway:
            source, credential = self._credentials.upstream(APIS[agent.api(trial)], accepts_login=agent.accepts_login)
            kind = credential.variable
            self._credentials.require_quota(source)
        side_models = self._credentials.side_models(trial)
        for model in side_models:
            self._credentials.require_quota(self._credentials.judge_upstream(model)[0])
        if (trial.calls_model or side_models) and (spent := self._ledger.refusal()):
            raise Unmeasured("budget", spent.message)
        recorder = Recorder(self._project, trial, agent) if mode_of(trial.settings).records else None
        with self._launcher.attempt(trial, control, source, kind) as attempt:
            user = LiveUser(self._users, attempt, control)
            evidence = structs.replace(attempt.run("live", trial.model, user), file_drift=[] if recorder else None)
            view = make_normalizer(self._project, trial, attempt, evidence.skills_used)
            # Before the checks, whose commands may write too.
            written = written_files(evidence.changes, attempt.files, view, trial.scenario.checks) if recorder else {}
            graded = self._grading.grade(trial, attempt, evidence, view, control, JudgeLeeway(is_new_work=True))
            if recorder:
                recorder.save(attempt, evidence, graded.result, view, written, evidence.usage)
        user.count_in(graded.result)
        graded.result.warnings += attempt.cleanup_warnings
        return graded
