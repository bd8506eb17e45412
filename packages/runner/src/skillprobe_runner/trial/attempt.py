"""One run of an agent in one workspace. This is the only place where an agent is started."""

import os
import time
from pathlib import Path
from typing import Self

from msgspec import structs

from skillprobe_gateway.exchange import MAIN
from skillprobe_gateway.session import Session, Source
from skillprobe_runner.project import STATE_FOLDER
from skillprobe_runner.stubs import InstalledStubs, stub_programs
from skillprobe_runner.trial.activation import ActivationObserver
from skillprobe_runner.trial.control import Control, Stopped
from skillprobe_runner.trial.corrections import correct_by_gateway, cut_off_opening
from skillprobe_runner.trial.file_changes import FileChangeTracker, opened_files
from skillprobe_runner.trial.resources import Resources
from skillprobe_runner.trial.staging import skill_folder, stage
from skillprobe_runner.trial.turns import TurnLog
from skillprobe_runner.trial.user import ScenarioUser
from skillprobe_sandbox import Redactor
from skillprobe_schema import Trial, Unmeasured
from skillprobe_schema.agents import Endpoint, Job, SandboxRequest
from skillprobe_schema.evidence import Evidence, Origin, Rerun, Transcript, Usage
from skillprobe_schema.files import Files
from skillprobe_schema.problems import Fault


class Attempt:
    def __init__(
        self, trial: Trial, resources: Resources, control: Control, source: Source | None, credential_kind: str
    ) -> None:
        """With no `source` the gateway is bypassed."""
        self.trial, self._resources, self._control = trial, resources, control
        self.agent = resources.registry.agent(trial.agent)
        scenario = trial.scenario
        passed = {name: os.environ[name] for name in scenario.pass_env}
        self.secrets = resources.secrets | passed
        self.redactor = Redactor(self.secrets)
        self._direct_env = {} if source else resources.direct_env(trial)
        self._bypasses_gateway = source is None
        self.session = Session(
            resources.api(trial),
            source or Source(),
            resources.ledger,
            control.stop,
            credential_kind=credential_kind,
            max_turns=trial.max_turns and trial.max_turns * (2 if scenario.reruns else 1),
            toolless=not self.agent.has_tools,
            agent=self.agent,
        )
        self.endpoint = Endpoint(resources.gateway.url, credential_kind, self.session.token)
        self.workspace = resources.make_workspace(self._request(scenario.env | passed))
        self._stubs = InstalledStubs(scenario, self.agent, self.workspace)
        self._observer = None
        if scenario.should_trigger is not None:
            self._observer = ActivationObserver(trial, self.agent, self.workspace, self._end_early)
        self.session.observer, self.session.awaits_failures = self._observer, self.agent.reports_failures
        self._made_at = time.monotonic()
        self.keep = trial.settings.keep_workdir
        self.files = Files({}, lambda path: b"")
        self.watch: FileChangeTracker | None = None
        self.turn_log: TurnLog | None = None
        self._user = ScenarioUser(scenario, self._end_turn)
        self.evidence = Evidence()
        self.reported_usage = Usage()
        """By the agent's own count."""
        self.cleanup_warnings: list[str] = []
        control.new_attempt(self.workspace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        root = self.workspace.home.parent
        self._stubs.close()
        try:
            self.workspace.close(keep=self.keep)
            if self.keep:
                self.redactor.folder(root)
        except OSError as error:
            failure = "may still hold a secret" if self.keep else "could not be removed"
            self.cleanup_warnings.append(f"the temp folder {root} {failure}: {error}")
        try:
            if self.turn_log:
                self.turn_log.close()
        except OSError as error:
            self.cleanup_warnings.append(f"the copy of a turn's files could not be removed: {error}")

    @property
    def ended_early(self) -> bool:
        return bool(self._observer and self._observer.has_decided)

    def run(self, origin: Origin, model: str | None) -> Evidence:
        transcript, rerun = Transcript(), None
        try:
            stage(self.trial, self.agent, self.workspace, self._stubs, self._control.checkpoint)
            self.agent.prepare(self.trial, self.workspace)
            if self._stubs.servers:
                self.agent.prepare_servers(self._stubs.servers, self.workspace)
            self.watch = FileChangeTracker(self.workspace, self.agent)
            if self.trial.scenario.follow_ups:
                self.turn_log = TurnLog(self.trial.scenario, self.workspace, self.agent)
            self._control.checkpoint()
            with self._resources.gateway.serving(self.session):
                transcript = self.agent.run(self._job(model))
                if self.trial.scenario.reruns and not transcript.fault:
                    rerun = self._run_again(model, transcript)
        except Unmeasured as error:
            transcript = Transcript(fault=error.fault)
        except Stopped:
            pass
        finally:
            duration = self._control.end()
            self.workspace.kill()
        self.evidence = evidence = Evidence(**structs.asdict(transcript), origin=origin, duration_s=duration)
        self.reported_usage = transcript.usage
        evidence.confined, evidence.rerun = self.workspace.confined, rerun
        if self.watch and (skill := self.trial.scenario.skill) and evidence.opened_files is None:
            root, _, folder = skill_folder(skill, self.trial.scenario, self.agent).partition(":")
            evidence.opened_files = opened_files(self.workspace.path(f"{root}:") / folder)
        if self.watch:
            evidence.changes, self.files = self.watch.finish()
            evidence.redated = self.watch.redated()
        if self._observer:
            self._observer.complete(evidence)
        if not self._bypasses_gateway:
            correct_by_gateway(evidence, self.session, self.trial, self.agent)
        evidence.fault = self.disk_fault() or self._fault(evidence)
        self._stubs.end_run(evidence)
        self._end_dialogue(evidence)
        return evidence

    def disk_fault(self) -> Fault | None:
        """On a full disk, neither a pass nor a failure says anything of the skill."""
        if self._control.cancelled or not self.agent.has_tools:
            return None
        return self._resources.temp_disk.fault(self.workspace.home.parent, self._made_at, self.evidence)

    def _end_turn(self, so_far: Transcript) -> bool:
        if not self._bypasses_gateway:
            output = cut_off_opening(self.session.exchanges) + so_far.output
            so_far = structs.replace(so_far, turns=self.session.turns, output=output)
        try:
            if self.turn_log:
                self.turn_log.end_turn(so_far, self._stubs.calls_so_far)
        except Unmeasured as error:
            self._control.stop(error.fault)
        except OSError as error:
            self._control.stop(Fault("crash", f"skillprobe could not keep a turn's files: {error}"))
        if self.trial.max_turns and so_far.turns >= self.trial.max_turns:
            self._control.stop(self._out_of_calls())
        return self._control.fault is None

    def _end_dialogue(self, evidence: Evidence) -> None:
        # Without the gateway, only the agent counts, and it starts afresh with each message.
        if self.turn_log and not evidence.fault and self.trial.max_turns and evidence.turns > self.trial.max_turns:
            evidence.fault = self._out_of_calls()
        self._user.complete(evidence)
        if self.turn_log:
            if not evidence.fault:
                self.turn_log.end_turn(evidence, len(evidence.stub_calls))
            evidence.dialogue = self.turn_log.turns

    def _out_of_calls(self) -> Fault:
        return Fault("max_turns", f"the conversation had not finished after {self.trial.max_turns} model calls")

    def _run_again(self, model: str | None, first: Transcript) -> Rerun:
        self._control.end()
        watch = FileChangeTracker(self.workspace, self.agent)
        second = self.agent.run(self._job(model))
        first.fault, first.usage = second.fault, first.usage + second.usage
        first.model_calls += second.model_calls
        changed = [change.path for change in watch.finish()[0] if not change.exempt]
        return Rerun(second.output, [*changed, *watch.redated()])

    def _end_early(self) -> None:
        self.session.close()
        self.workspace.kill()

    def _request(self, env: dict[str, str]) -> SandboxRequest:
        resources, scenario = self._resources, self.trial.scenario
        key_files = [Path(value) for value in self._direct_env.values() if os.path.isfile(value)]
        return SandboxRequest(
            env=env,
            confine=resources.confined,
            hidden=(resources.project.root, scenario.source.parent, *scenario.folders, Path.home() / STATE_FOLDER),
            programs=(*resources.programs[self.agent.name], *key_files, *stub_programs(scenario.stubs)),
            only_ports=None if scenario.network else (resources.gateway.port,),
        )

    def _job(self, model: str | None) -> Job:
        return Job(
            trial=self.trial,
            model=model,
            workspace=self.workspace,
            endpoint=None if self._bypasses_gateway else self.endpoint,
            direct_env=self._direct_env,
            mcp_servers=self._stubs.servers,
            begin=lambda: self._control.begin(self.trial.settings.timeout),
            tasks=self.session.tasks,
            user=self._user,
            stopped=lambda: self._control.fault is not None,
        )

    def _fault(self, evidence: Evidence) -> Fault | None:
        stopped, reported, failures = self._control.fault, evidence.fault, self.session.failures
        failed_call = failures.get(MAIN) or next(iter(failures.values()), None)
        if stopped and stopped.reason == "timeout" and failed_call:
            return Fault(failed_call.reason, f"{failed_call.message}, and then there was {stopped.message}")
        if reported and reported.reason in ("skill_not_loaded", "model_changed"):
            return reported
        skill = self.trial.scenario.skill
        if skill and evidence.listing == "unlisted" and (cause := self.agent.why_unlisted(skill)):
            return Fault("skill_not_loaded", cause)
        if self.ended_early:
            return self._control.cancelled
        # A subagent whose calls failed leaves the main thread to finish on half the facts.
        fault = stopped or failed_call or reported
        if fault is None and not evidence.turns and not self.session.exchanges and not evidence.model_calls:
            return Fault("crash", "the agent ended without calling a model")
        return fault
