"""The one engine: it takes trials, runs those that have no stored result, and stores each as it ends."""

import contextlib
import gc
import logging
import os
import traceback
from collections.abc import Callable, Sequence
from typing import Self

from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_gateway.prices import Ledger
from skillprobe_runner.grade import not_run
from skillprobe_runner.inputs import Account, account_of, called_programs, set_by_flags
from skillprobe_runner.judge import JUDGE_SUFFIX, JudgeAccount, JudgeCall
from skillprobe_runner.plan import skip_reason, user_calls
from skillprobe_runner.project import Project, Registry, mode_of, move_to_own_id
from skillprobe_runner.replay import cassette_path
from skillprobe_runner.run.detectors import check_detectors
from skillprobe_runner.run.grading import GradedTrial, Grading
from skillprobe_runner.run.playing import UserCalls
from skillprobe_runner.run.replaying import NEEDS_RECORDING, RecordedReplies
from skillprobe_runner.run.resuming import cassettes_digest, resumed_result
from skillprobe_runner.run.scheduler import Scheduler
from skillprobe_runner.run.sources import LiveReplies, ReplySource, ScriptedReplies
from skillprobe_runner.store import RunStore, StoredTrial, for_report, redacted
from skillprobe_runner.trial import (
    Control,
    Credentials,
    Launcher,
    PriceFinder,
    Role,
    api_of,
    as_agent_installs,
    why_unsupported,
)
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.redaction import OutputRedactor
from skillprobe_schema import Question, Settings, Trial, TrialResult, Unmeasured
from skillprobe_schema.crashes import CRASHES, describe_crash
from skillprobe_schema.evidence import Usage
from skillprobe_schema.problems import Fault, InputError
from skillprobe_schema.results import ScenarioResult

_TRIALS_PER_COLLECTION = 25
_log = logging.getLogger(__name__)


class Engine:
    def __init__(self, project: Project, registry: Registry, settings: Settings, trials: Sequence[Trial]) -> None:
        """Raises `InputError`, having called no model, if `trials` could not be run."""
        _refuse_contradictions(settings)
        self.project, self.settings, self._registry, self._store = project, settings, registry, RunStore(project)
        self._ledger = ledger = Ledger(settings.prices, settings.max_cost)
        with contextlib.ExitStack() as cleanup:
            self._credentials = credentials = Credentials(registry, uses_gateway=settings.gateway)
            cleanup.callback(credentials.close)
            self._launcher = launcher = Launcher(project, registry, settings, credentials, ledger, trials)
            cleanup.callback(launcher.close)
            self._prices = PriceFinder(registry, launcher, credentials, ledger)
            self.admit(trials)
            self.stored_run = self._store.start(settings.mode, resume=settings.resume)
            self._cleanup = cleanup.pop_all()
        self.confined, self.notices = launcher.confined or launcher.has_only_images, launcher.notices
        grading = Grading(project, registry, launcher, credentials, self._prices, self.stored_run)
        users = UserCalls(registry, launcher, credentials, self._prices)
        self._sources = {
            "scripted": ScriptedReplies(project, launcher, grading),
            "replay": RecordedReplies(project, launcher, grading, credentials, ledger, self._prices, users),
            "live": LiveReplies(project, launcher, grading, credentials, ledger, users),
        }
        self._scheduler = Scheduler(self._carry_out, settings.concurrency, credentials.refusal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()
        self.stored_run.release()
        self._store.prune(self.settings.keep_runs, self.stored_run)

    @property
    def interrupted(self) -> bool:
        return self._scheduler.interrupted

    @property
    def budget_warning(self) -> str | None:
        return self._ledger.uncounted

    def count_as_spent(self, dollars: float) -> None:
        """Hold what an earlier step of the same command has spent against the budget."""
        self._ledger.carry_over(dollars)

    def admit(self, trials: Sequence[Trial]) -> None:
        """Raises `InputError` if these trials lack an agent, a credential, a price or a place for their cassettes."""
        runnable = [trial for trial in trials if not skip_reason(trial)]
        for trial in runnable:
            self._launcher.admit(trial)
            self._credentials.require(trial)
            if mode_of(trial.settings).records:
                path = cassette_path(self.project, trial)
                cassettes.refuse_unwritable(path, self.project.shown(path))
            for agent in filter(None, (model.agent for model in self._credentials.side_models(trial))):
                self._launcher.programs(agent)
            if user_calls(trial):
                _log.info("%s: the plugin `%s` plays the user", trial.id, self._registry.user_player[0])
        if self.settings.max_cost is not None:
            self._prices.require(runnable)

    def run(
        self,
        trials: Sequence[Trial],
        on_start: Callable[[Trial], None] = lambda trial: None,
        on_finish: Callable[[Trial, TrialResult], Sequence[Trial] | None] = lambda trial, result: None,
    ) -> list[tuple[Trial, TrialResult]]:
        """Each trial with its result, in the order planned. `on_finish` may return further trials to run."""
        planned, results = list(trials), {}

        def finish(trial: Trial, result: TrialResult) -> Sequence[Trial]:
            _log.info(
                "%s: %s%s", trial.id, result.status, f" ({result.reason}): {result.message}" * bool(result.reason)
            )
            results[trial.id] = result
            # A trial leaves few objects in cycles, but large ones, so Python by itself is slow to free them.
            if len(results) % _TRIALS_PER_COLLECTION == 0:
                gc.collect()
            further = on_finish(trial, result) or ()
            planned.extend(further)
            return further

        self._scheduler.run(trials, on_start, finish)
        return [(trial, results[trial.id]) for trial in planned]

    def admit_asking(self, trial: Trial, role: Role) -> None:
        """Raises `InputError` if `ask` would lack a credential or a price."""
        chosen = self._credentials.judge(trial, role)
        try:
            self._credentials.judge_upstream(chosen)
        except Unmeasured as error:
            raise InputError(str(error)) from None
        if chosen.agent:
            self._launcher.programs(chosen.agent)
        if self.settings.max_cost is not None:
            self._prices.require([], beside=[(trial, chosen)])

    def ask(self, trial: Trial, role: Role, default: str | None, question: Question, account: JudgeAccount) -> str:
        """Put a question, outside any trial, to the model that `trial`'s settings name for the role, or to `default`.

        Raises `Unmeasured` without a reply, and `ValueError` for an unfinished one. The caller redacts the question.
        """
        chosen, control = self._credentials.judge(trial, role), Control()
        model = chosen.model or default or chosen.api.default_model
        if not chosen.agent:
            self._prices.learn_for_judge(trial, chosen.api, model, control.checkpoint)
        return JudgeCall(trial, chosen, model, self._launcher, self._credentials, control, account).make(question)[0]

    def check_detectors(self, scenarios: Sequence[ScenarioResult], trials: Sequence[Trial]) -> None:
        check_detectors(scenarios, trials, self._registry, self._launcher)

    def _carry_out(self, trial: Trial, control: Control) -> TrialResult:
        if why := skip_reason(trial):
            return not_run(trial, why)
        try:
            run = self.stored_run
            if self.settings.resume and (resumed := resumed_result(run, trial, self.project, self._registry)):
                _log.info("%s: nothing has changed, so its stored result is used", trial.id)
                return resumed
            if control.cancelled:
                return not_run(trial, control.cancelled)
            if mode_of(trial.settings).records and not trial.recorded_as:
                move_to_own_id(self.project, trial, (JUDGE_SUFFIX, cassettes.SUFFIX))
            inputs = account_of(trial, self._registry, run.id)
        except (OSError, SandboxError) as error:
            return not_run(trial, Fault("crash", f"the scenario's files cannot be read: {error}"))
        except Unmeasured as error:
            return not_run(trial, error.fault)
        except CRASHES as error:  # An adapter has a say in the inputs.
            _log.exception("%s: skillprobe crashed", trial.id)
            return not_run(trial, Fault("crash", f"skillprobe could not run the trial: {describe_crash(error)}"))
        calls, usage, user_calls, user_usage, why_live = 0, Usage(), 0, Usage(), ""
        for origin in mode_of(trial.settings).sources:
            graded = self._run_with(self._sources[origin], trial, control)
            graded.result.model_calls = calls = calls + graded.result.model_calls
            graded.result.usage = usage = usage + graded.result.usage
            graded.result.user_calls = user_calls = user_calls + graded.result.user_calls
            graded.result.user_usage = user_usage = user_usage + graded.result.user_usage
            if why_live and graded.result.reason == "auth":
                graded.result.warnings.append(f"a model was needed: {why_live}")
            if graded.result.reason not in NEEDS_RECORDING:
                break
            why_live = graded.result.message
            _log.info("%s: the replay ended with: %s", trial.id, why_live)
        result = self._save(trial, graded, inputs)
        if result.fault and result.reason == "auth" and result.model_calls:
            self._credentials.note_refusal(api_of(trial, self._registry), result.message)
        return result

    def _run_with(self, source: ReplySource, trial: Trial, control: Control) -> GradedTrial:
        agent, missing = self._registry.agent(trial.agent), [n for n in trial.scenario.pass_env if n not in os.environ]
        try:
            if missing and source.needs_passed_variables:
                raise Unmeasured("unsupported", f"`pass_env` names {', '.join(missing)}, which is not set")
            trial, lacks = as_agent_installs(trial, agent)
            if why := why_unsupported(trial, agent, confined=self._launcher.confined):
                raise Unmeasured("unsupported", why)
            graded = source.run(trial, agent, control)
            graded.result.warnings += lacks
            return graded
        except Unmeasured as error:
            return GradedTrial(not_run(trial, error.fault))
        except CRASHES as error:  # A fault of ours, or of the machine's, must not end the other trials.
            _log.exception("%s: skillprobe crashed", trial.id)
            kept_in = self.project.shown(self.stored_run.trial_path(trial.id))
            fault = Fault(
                "crash", f"skillprobe could not run the trial: {describe_crash(error)}. The traceback is in {kept_in}."
            )
            return GradedTrial(not_run(trial, control.cancelled or fault), traceback=traceback.format_exc())

    def _save(self, trial: Trial, graded: GradedTrial, inputs: Account) -> TrialResult:
        redactor = OutputRedactor(self._credentials.secrets_of(trial.scenario))
        raw, clean = graded.result, redacted(graded.result, redactor)
        if raw.model_calls:
            self.stored_run.note_payment()
        try:
            self.stored_run.save_trial(
                StoredTrial(
                    case=trial.case,
                    named=(
                        redactor.text(trial.scenario.name),
                        self.project.shown(trial.scenario.source),
                        trial.scenario.line,
                    ),
                    inputs=inputs | called_programs(trial.scenario, clean.tool_calls),
                    flags=set_by_flags(trial, self.project),
                    cassettes=cassettes_digest(trial, self.project),
                    result=clean,
                    redacted=_work_of(raw) != _work_of(clean),
                    files=graded.files,
                    traceback=redacted(graded.traceback, redactor),
                )
            )
        except OSError as error:
            clean.warnings.append(f"the result could not be stored, so --resume will run this again: {error}")
        return for_report(clean)


def _work_of(result: TrialResult) -> list[object]:
    """All of the agent's doing that a check can read, but for the files."""
    said = [message for message in result.messages if message.role == "assistant"]
    return [result.output, said, result.tool_calls, result.stub_calls, result.changes, result.commits, result.rerun]


def _refuse_contradictions(settings: Settings) -> None:
    mode = mode_of(settings)
    if not settings.gateway and (mode.is_scripted or mode.uses_cassettes):
        raise InputError(f"--mode {settings.mode} needs the gateway: drop --no-gateway")
    if not settings.gateway and settings.max_cost is not None:
        raise InputError("--max-cost is kept by the gateway: drop --no-gateway")
    if settings.prune and not mode.refreshes:
        raise InputError("--prune goes with --mode refresh")
