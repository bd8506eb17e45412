"""Carry out one trial in its mode: scripted, live, recorded or replayed."""

import functools
import os
from collections.abc import Callable

from msgspec import Struct, structs

from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.replay import Replay
from skillprobe_gateway.scripted import Script
from skillprobe_runner.checks import tools_needed
from skillprobe_runner.grade import conclude, not_run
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
    shown_to_model,
    stand_ins,
    unused_answers,
    with_stand_ins,
)
from skillprobe_runner.run.inspection import Inspection
from skillprobe_runner.store import KeptFiles, Run
from skillprobe_runner.stubs import unsupported_stubs
from skillprobe_runner.trial import Attempt, Control, Resources, asks_live_judge, lack_of, skill_folder
from skillprobe_sandbox import Redactor
from skillprobe_schema import Trial, TrialResult, Unmeasured
from skillprobe_schema.crashes import CRASHES, describe_crash
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.problems import Fault


class Outcome(Struct):
    result: TrialResult
    redactor: Redactor
    files: KeptFiles | None = None


class Execution:
    def __init__(self, trial: Trial, resources: Resources, control: Control, run: Run) -> None:
        self._trial, self._resources, self._control, self._run = trial, resources, control, run
        self._agent = resources.registry.agent(trial.agent)
        self._api = resources.api(trial)

    def outcome(self) -> Outcome:
        mode = self._trial.settings.mode
        if mode == "refresh":
            replayed = self._guarded(self._replay)
            if replayed.result.reason not in NEEDS_RECORDING:
                return replayed
        return self._guarded({"scripted": self._scripted, "replay": self._replay}.get(mode, self._live))

    def _guarded(self, work: Callable[[], Outcome]) -> Outcome:
        try:
            if lack := self._unsupported(replaying=work == self._replay):
                raise Unmeasured("unsupported", lack)
            return work()
        except Unmeasured as error:
            fault = error.fault
        except CRASHES as error:  # A fault of ours, or of the machine's, must not end the other trials.
            fault = self._control.cancelled or Fault(
                "crash", f"skillprobe could not run the trial: {describe_crash(error)}"
            )
        passed = {name: os.environ.get(name, "") for name in self._trial.scenario.pass_env}
        return Outcome(not_run(self._trial, fault), Redactor(self._resources.secrets | passed))

    def _unsupported(self, *, replaying: bool) -> str | None:
        scenario, resources = self._trial.scenario, self._resources
        if not replaying and (missing := [name for name in scenario.pass_env if name not in os.environ]):
            return f"`pass_env` names {', '.join(missing)}, which is not set"
        if not scenario.network and not (resources.confined and resources.settings.gateway):
            return "`network: false` needs confinement and the gateway"
        if scenario.should_trigger is not None and not (resources.settings.gateway and self._agent.has_tools):
            return "a trigger query needs the gateway, and an agent that picks skills"
        if lacked := [tool for tool in tools_needed(scenario.checks) if tool in self._agent.lacks_tools]:
            return f"a check needs a call of `{lacked[0]}`, and the agent `{self._agent.name}` has no such tool"
        if scenario.plugins and self._agent.plugins_folder is None:
            return f"the agent `{self._agent.name}` cannot load a plugin folder"
        if lack := lack_of(self._agent, self._trial):
            return lack
        return unsupported_stubs(scenario.stubs, self._agent) or self._agent.unsupported(self._trial)

    def _scripted(self) -> Outcome:
        scenario, script = self._trial.scenario, Script(self._trial.scenario.script, agent=self._agent)
        with Attempt(self._trial, self._resources, self._control, script, self._api.key_variables[0]) as attempt:
            places = {"workdir": "ws:", "home": "home:"}
            if scenario.skill:
                places["skill_dir"] = skill_folder(scenario.skill, scenario, self._agent)
            script.workspace = attempt.workspace
            script.names = {name: attempt.workspace.inside(attempt.workspace.path(at)) for name, at in places.items()}
            evidence = attempt.run("scripted", self._trial.model)
            if script.unplayed and not evidence.fault and scenario.should_trigger is None:
                evidence.warnings.append(f"the agent finished with {script.unplayed} of the script's replies unplayed")
            outcome = self._grade(attempt, evidence)
        return _with_warnings(outcome, attempt.cleanup_warnings)

    def _live(self) -> Outcome:
        trial, resources = self._trial, self._resources
        source, kind = None, self._api.key_variables[0]
        if resources.settings.gateway:
            source, credential = resources.upstream(self._api, accepts_login=self._agent.accepts_login)
            kind = credential.variable
        if asks_live_judge(trial):
            resources.judge_upstream(resources.grader(trial))
        if spent := resources.ledger.refusal():
            raise Unmeasured("budget", spent.message)
        records = trial.settings.mode != "live"
        shown = shown_to_model(trial, [skill.name for skill in trial.scenario.skills]) if records else {}
        shown |= self._agent.shown_to_model(trial) if records else {}
        with Attempt(trial, resources, self._control, source, kind) as attempt:
            evidence = attempt.run("live", trial.model)
            unjudged = structs.replace(evidence)
            outcome = self._grade(attempt, evidence)
            # What the agent did is worth keeping even if a judge then fails, or is skipped.
            is_sound = outcome.result.measured or (not unjudged.fault and self._lacks_only_judge(outcome.result))
            if records and is_sound and not attempt.disk_fault():
                self._record(attempt, unjudged, outcome.result, shown)
        return _with_warnings(outcome, attempt.cleanup_warnings)

    def _lacks_only_judge(self, result: TrialResult) -> bool:
        kinds = {check.type for check in self._trial.scenario.checks if check.asks_model}
        return all(check.type in kinds for check in result.checks if check.status == "error")

    def _record(self, attempt: Attempt, unjudged: Evidence, result: TrialResult, shown: dict[str, str]) -> None:
        project, view = self._resources.project, self._normalizer(attempt, result.skills_used)
        unused = unused_answers(self._trial.scenario.stubs, unjudged.stub_calls)
        shown = {name: mark for name, mark in shown.items() if name not in unused}
        cassette = make_cassette(project, self._trial, unjudged, attempt.session, view, shown)
        path = cassette_path(project, self._trial)
        if cassette is None:
            _unrecorded(result, Fault("provider", "the agent acted on a reply that broke off"))
            return
        try:
            cassettes.save(cassette, path)
            result.cassette = project.shown(path)
        except OSError as error:
            _unrecorded(result, Fault("crash", f"{project.shown(path)} could not be written: {error}"))

    def _replay(self) -> Outcome:
        trial, project = self._trial, self._resources.project
        cassette, stale = open_cassette(project, trial, self._agent)
        refreshing = trial.settings.mode == "refresh"
        require_playable(stale, refreshing=refreshing)
        replay, kinds = Replay(cassette, stale, stop_when_stale=refreshing), self._api.key_variables
        kind = cassette.credential_kind if cassette.credential_kind in kinds else kinds[0]
        values = stand_ins(trial.scenario, cassette.passed_empty)
        with Attempt(with_stand_ins(trial, values), self._resources, self._control, replay, kind) as attempt:
            replay.start(self._normalizer(attempt, loaded_skills(cassette)))
            # The agent's default model depends on its version and on the kind of credential.
            evidence = attempt.run("replay", trial.model or cassette.model)
            evidence.fault = replay_fault(replay, evidence, ended_by_us=attempt.ended_early)
            evidence.cassette = project.shown(cassette_path(project, trial))
            if evidence.fault is None or evidence.fault.reason == "max_turns":
                evidence.saved_calls, evidence.saved_usage = len(cassette.calls), cassette.usage
            if evidence.agent_version and evidence.agent_version != cassette.agent_version:
                versions = f"{cassette.agent_version} and replayed with {evidence.agent_version}"
                evidence.warnings.append(f"recorded with {trial.agent} {versions}, whose own prompt may differ")
            attempt.keep &= not (refreshing and evidence.fault and evidence.fault.reason in NEEDS_RECORDING)
            outcome = self._grade(attempt, evidence)
        if outcome.result.status == "fail" and (unset := [name for name, value in values.items() if value]):
            evidence.fault = missing_env_fault(unset, outcome.result.message)
            outcome.result = conclude(trial, evidence, outcome.result.checks)
        return _with_warnings(outcome, attempt.cleanup_warnings)

    def _normalizer(self, attempt: Attempt, loaded: list[str]) -> Normalizer:
        project, workspace = self._resources.project, attempt.workspace
        env = attempt.trial.scenario.env  # It holds the stand-ins for passed variables that are not set.
        secrets = {name: env[name] for name in self._trial.scenario.pass_env if name in env} | attempt.secrets
        return make_normalizer(project, self._trial, self._agent, workspace, attempt.endpoint, secrets, loaded)

    def _grade(self, attempt: Attempt, evidence: Evidence) -> Outcome:
        normalizer = functools.partial(self._normalizer, attempt)
        inspection = Inspection(self._trial, attempt, self._resources, self._control, self._run, normalizer)
        result, kept = inspection.result(evidence)
        return Outcome(result, attempt.redactor, kept)


def _unrecorded(result: TrialResult, why: Fault) -> None:
    """An error, so that the run cannot pass with an old recording or none, and `--resume` runs the trial again."""
    result.fault = Fault(why.reason, f"not recorded, with the verdict `{result.status}`: {why.message}")
    result.status, result.reason, result.message, result.score = "error", why.reason, result.fault.message, None


def _with_warnings(outcome: Outcome, warnings: list[str]) -> Outcome:
    outcome.result.warnings += warnings
    return outcome
