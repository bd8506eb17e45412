"""One run of an agent in one workspace. This is the only place where a scenario's agent is started."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Self

from msgspec import structs

from skillprobe_gateway.cassettes.format import UserMove
from skillprobe_gateway.exchange import MAIN
from skillprobe_gateway.server import Gateway
from skillprobe_gateway.session import Session
from skillprobe_runner.requirements import Provided
from skillprobe_runner.stubs import InstalledStubs
from skillprobe_runner.trial.activation import ActivationObserver
from skillprobe_runner.trial.bytecode import expire_stale_bytecode
from skillprobe_runner.trial.check_commands import CheckCommands
from skillprobe_runner.trial.control import Control, Stopped
from skillprobe_runner.trial.file_changes import FileChangeTracker, opened_files
from skillprobe_runner.trial.gateway_account import GatewayAccount, SkillListing
from skillprobe_runner.trial.played_user import PlayedUser, UserSource
from skillprobe_runner.trial.services import Services
from skillprobe_runner.trial.skill_use import SkillFinder, edit_warnings
from skillprobe_runner.trial.staging import skill_folder, stage
from skillprobe_runner.trial.temp_disk import TempDisk
from skillprobe_runner.trial.turns import TurnLog
from skillprobe_runner.trial.user import ScenarioUser
from skillprobe_runner.trial.work import Work, WorkLog
from skillprobe_sandbox.redaction import OutputRedactor
from skillprobe_schema import Trial, Unmeasured
from skillprobe_schema.agents import Agent, Endpoint, Job
from skillprobe_schema.evidence import Change, Evidence, Origin, Rerun, ToolCall, Transcript, Usage
from skillprobe_schema.files import Files
from skillprobe_schema.problems import Fault
from skillprobe_schema.workspaces import Workspace

_log = logging.getLogger(__name__)


class Attempt:
    def __init__(
        self,
        trial: Trial,
        agent: Agent,
        workspace: Workspace,
        gateway: Gateway,
        session: Session,
        control: Control,
        temp_disk: TempDisk,
        secrets: dict[str, str],
        direct_env: dict[str, str] | None,
        provided: Provided,
    ) -> None:
        """With a `direct_env` the gateway is bypassed."""
        self.trial, self.agent, self.workspace, self.session = trial, agent, workspace, session
        self.secrets, self.redactor = secrets, OutputRedactor(secrets)
        self.endpoint = Endpoint(gateway.url, session.credential_kind, session.token)
        self.keep = trial.settings.keep_workdir
        self.files = Files({}, lambda path: b"")
        self.tracker: FileChangeTracker | None = None
        self.turn_log: TurnLog | None = None
        self._work_log: WorkLog | None = None
        self.reported_usage = Usage()
        """By the agent's own count."""
        self.cleanup_warnings: list[str] = []
        self._gateway, self._control, self._temp_disk, self._direct_env = gateway, control, temp_disk, direct_env
        self._stubs = InstalledStubs(trial.scenario, agent, workspace)
        self.provided, self.services = provided, Services(trial.scenario, workspace, control)
        self._has_staged = False
        self._staging_warnings: list[str] = []
        self._user = ScenarioUser(trial.scenario, self._end_turn)
        is_query = trial.scenario.should_trigger is not None
        self._folders = {skill: skill_folder(skill, trial.scenario, agent) for skill in trial.scenario.skills}
        inside = {skill: workspace.inside(workspace.path(folder)) for skill, folder in self._folders.items()}
        self._finder = finder = SkillFinder(trial.scenario, agent, inside)
        self._account = GatewayAccount(trial, agent, session, finder)
        self._observer = ActivationObserver(trial, agent, finder, self._end_early) if is_query else None
        self._made_at = time.monotonic()
        session.observer, session.awaits_failures = self._observer, agent.reports_failures
        control.new_attempt(workspace)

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
        finally:
            self.services.release_ports()
        try:
            if self.turn_log:
                self.turn_log.close()
        except OSError as error:
            self.cleanup_warnings.append(f"the copy of a turn's files could not be removed: {error}")

    @property
    def ended_early(self) -> bool:
        """Whether a trigger query was ended because its outcome was known."""
        return bool(self._observer and self._observer.has_decided)

    @property
    def user_moves(self) -> list[UserMove]:
        return self._user.moves if isinstance(self._user, PlayedUser) else []

    def run(self, origin: Origin, model: str | None, user: UserSource | None = None) -> Evidence:
        """`user` answers for the scenario's `user`, if it has one."""
        transcript, rerun, scenario = Transcript(), None, self.trial.scenario
        if user and scenario.user:
            self._user = PlayedUser(
                scenario, self._end_turn, user, self._control, self._whole_reply, self._said_this_turn
            )
        _log.info("%s: starting %s (%s) in %s", self.trial.id, self.agent.name, origin, self.workspace.workdir)
        try:
            self._prepare()
            with self._gateway.serving(self.session):
                transcript = self.agent.run(self._job(model))
                if self.trial.scenario.reruns and not (transcript.fault or self._account.ending()):
                    transcript, rerun = self._run_again(model, transcript)
        except Unmeasured as error:
            transcript = Transcript(fault=error.fault)
        except Stopped:
            pass
        finally:
            duration = self._control.end()
            self.workspace.kill()
        self.reported_usage = transcript.usage
        self.session.settle()
        if self._direct_env is None:
            transcript = structs.replace(transcript, usage=self.session.usage(transcript.usage))
        return self._evidence(transcript if rerun else self._corrected(transcript), rerun, origin, duration)

    def disk_fault(self, calls: Sequence[ToolCall]) -> Fault | None:
        """On a full disk, neither a pass nor a failure says anything of the skill."""
        if self._control.cancelled or not self.agent.has_tools:
            return None
        root, tmp = self.workspace.home.parent, self.workspace.tmp
        folders = [root] if tmp.is_relative_to(root) else [root, tmp]
        return next(filter(None, (self._temp_disk.fault(folder, self._made_at, calls) for folder in folders)), None)

    def _prepare(self) -> None:
        stage(
            self.trial,
            self.agent,
            self.workspace,
            self._stubs,
            self.services,
            self.provided.bins,
            self._control.checkpoint,
            self._staging_warnings.append,
        )
        self._has_staged = True
        self.agent.prepare(self.trial, self.workspace)
        if self._stubs.servers:
            self.agent.prepare_servers(self._stubs.servers, self.workspace)
        self.session.before_call.append(lambda: expire_stale_bytecode(self.workspace.workdir))
        self._work_log = WorkLog(self.trial.scenario, self.workspace, self.agent, self.session)
        self.tracker = FileChangeTracker(self.workspace, self.agent, self._time_limit)
        if self.trial.scenario.follow_ups or self.trial.scenario.user:
            self.turn_log = TurnLog(self.trial.scenario, self.workspace, self.agent, self._time_limit)
        self._control.checkpoint()

    def _evidence(self, transcript: Transcript, rerun: Rerun | None, origin: Origin, duration: float) -> Evidence:
        """Put together what the agent, the gateway, the files, the stubs and the user each have to tell."""
        opened = self._opened_files() if transcript.opened_files is None else transcript.opened_files
        changes, redated = self._file_changes()
        listing = self._account.listing()
        stub_calls, stub_fault = self._stubs.end_run()
        fault = self._user.fault_after(
            self.disk_fault(transcript.tool_calls)
            or (self._has_staged and not self._control.cancelled and self.services.fault())
            or self._run_fault(transcript, listing)
            or stub_fault
            or self._over_the_limit(transcript)
        )
        if self.turn_log and not fault:
            self._log_turn(transcript, len(stub_calls), is_last=True)
            fault = self._control.fault
        work = self._work_log.finish(transcript) if self._work_log and not fault else Work()
        fault = fault or work.fault
        warnings = [
            *self._staging_warnings,
            *transcript.warnings,
            *listing.warnings,
            *self._user.warnings(finished=not fault),
        ]
        warnings += [*edit_warnings(changes, self._folders), *self._model_warnings(transcript)]
        transcript = structs.replace(transcript, messages=self._user.marked(transcript.messages))
        if fault:
            transcript = structs.replace(transcript, output="")
        return Evidence(
            **structs.asdict(structs.replace(transcript, opened_files=opened, fault=fault, warnings=warnings)),
            origin=origin,
            duration_s=duration,
            confined=self.workspace.confined,
            changes=changes,
            redated=redated,
            writes=work.writes,
            commits=work.commits,
            tokens=work.tokens,
            rerun=rerun,
            listing=listing.shown,
            stub_calls=stub_calls,
            services=self.services.logs(),
            asked=self._user.asked,
            dialogue=self.turn_log.turns if self.turn_log else [],
        )

    def _corrected(self, transcript: Transcript) -> Transcript:
        picked, withheld = (self._observer.picked, self._observer.withheld) if self._observer else ([], [])
        transcript = structs.replace(transcript, tool_calls=[*transcript.tool_calls, *withheld])
        if self._direct_env is None:
            transcript = self._account.corrected(transcript)
        else:
            picked = self._finder.in_results(transcript.tool_calls)
        return structs.replace(transcript, skills_used=list(dict.fromkeys([*transcript.skills_used, *picked])))

    def _model_warnings(self, transcript: Transcript) -> list[str]:
        asked = self.trial.model or "the agent's default"
        warning = f"the skill's own `model:` made it run on {transcript.skill_model}, in place of {asked}"
        return [warning] if transcript.skill_model else []

    def _opened_files(self) -> list[str] | None:
        scenario = self.trial.scenario
        if not (self.tracker and scenario.skill):
            return None
        root, _, folder = skill_folder(scenario.skill, scenario, self.agent).partition(":")
        return opened_files(self.workspace.path(f"{root}:") / folder)

    def _file_changes(self) -> tuple[list[Change], list[str]]:
        if not self.tracker:
            return [], []
        try:
            changes, self.files = self.tracker.finish()
        except Unmeasured as error:
            self._control.stop(error.fault)
            return [], []
        except Stopped:
            return [], []
        return changes, self.tracker.redated()

    def _time_limit(self) -> Callable[[], None]:
        return self._control.time_limit(self.trial.settings.timeout, "looking at the trial's files")

    def check_commands(self, changes: Sequence[Change]) -> CheckCommands:
        return CheckCommands(self.workspace, self._stubs, changes)

    def _run_fault(self, transcript: Transcript, listing: SkillListing) -> Fault | None:
        stopped, reported, failures = self._control.fault, transcript.fault, self.session.failures
        failed_call = failures.get(MAIN) or next(iter(failures.values()), None)
        if stopped and stopped.reason == "timeout" and failed_call:
            return Fault(failed_call.reason, f"{failed_call.message}, and then there was {stopped.message}")
        if stopped and stopped.reason == "diverged":
            return stopped
        if reported and reported.reason in ("skill_not_loaded", "model_changed"):
            return reported
        skill = self.trial.scenario.skill
        if skill and listing.shown == "unlisted" and (cause := self.agent.why_unlisted(skill)):
            return Fault("skill_not_loaded", cause)
        if self.ended_early:
            return self._control.cancelled
        # A subagent whose calls failed leaves the main thread to finish on half the facts.
        fault = stopped or failed_call or reported
        if not (failed_call or (stopped and stopped.reason != "max_turns")):
            fault = self._account.ending(out_of_turns=bool(fault and fault.reason == "max_turns")) or fault
        has_called = transcript.turns or self.session.exchanges or transcript.model_calls
        if fault is None and self.agent.calls_model and not has_called:
            return Fault("crash", "the agent ended without calling a model")
        return fault

    def _over_the_limit(self, transcript: Transcript, further_calls: int = 0) -> Fault | None:
        """Without the gateway, only the agent counts calls, and it starts afresh with each message."""
        limit = self.trial.max_turns
        if self.turn_log and limit and transcript.turns + further_calls > limit:
            return Fault("max_turns", f"the conversation had not finished after {limit} model calls")
        return None

    def _said_this_turn(self) -> list[str]:
        return [reply.text for reply in list(self.session.replies_to_prompt)]

    def _whole_reply(self, so_far: Transcript) -> str | None:
        whole = self._whole_turn(so_far)
        return whole.output if whole else None

    def _whole_turn(self, so_far: Transcript) -> Transcript | None:
        """None, having stopped the trial, if the turn did not end well."""
        so_far = self._corrected(so_far)
        if fault := so_far.fault or self._account.ending():
            self._control.stop(fault)
        return None if fault else so_far

    def _end_turn(self, reported: Transcript) -> bool:
        so_far = self._whole_turn(reported)
        if so_far is None:
            return False
        self._log_turn(so_far, self._stubs.calls_so_far, is_last=False)
        if fault := self._over_the_limit(so_far, further_calls=1):
            self._control.stop(fault)
        self.session.begin_prompt()
        return self._control.fault is None

    def _log_turn(self, so_far: Transcript, stub_calls: int, *, is_last: bool) -> None:
        try:
            if self.turn_log:
                prompt, exchanges = self._user.sent[-1], list(self.session.exchanges)
                self.turn_log.end_turn(prompt, so_far, stub_calls, exchanges, is_last=is_last)
        except Unmeasured as error:
            self._control.stop(error.fault)
        except OSError as error:
            self._control.stop(Fault("crash", f"skillprobe could not keep a turn's files: {error}"))
        except Stopped:
            pass

    def _run_again(self, model: str | None, first: Transcript) -> tuple[Transcript, Rerun]:
        self._control.end()
        tracker = FileChangeTracker(self.workspace, self.agent, self._time_limit)
        first = self._corrected(first)
        self.session.begin_prompt()
        second = self.agent.run(self._job(model))
        usage, calls = first.usage + second.usage, self.session.model_calls or first.model_calls + second.model_calls
        changed = [change.path for change in tracker.finish()[0] if not change.exempt]
        both = structs.replace(first, fault=first.fault or second.fault, usage=usage, model_calls=calls)
        return both, Rerun(self._account.response(second.output), [*changed, *tracker.redated()])

    def _end_early(self) -> None:
        self.session.close()
        self.workspace.kill()

    def _begin(self) -> None:
        self.session.source.warm_up()
        self._control.begin(self.trial.settings.timeout)

    def _job(self, model: str | None) -> Job:
        return Job(
            trial=self.trial,
            model=model,
            workspace=self.workspace,
            endpoint=self.endpoint if self._direct_env is None else None,
            direct_env=self._direct_env or {},
            mcp_servers=self._stubs.servers,
            unpacked=self.provided.unpacked,
            begin=self._begin,
            tasks=self.session.tasks,
            user=self._user,
            stopped=lambda: self._control.fault is not None,
        )
