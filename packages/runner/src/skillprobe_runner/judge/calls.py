"""One live call to the judge or to the model that plays the user, through the gateway and in a session of its own."""

import contextlib
import json
import threading
import time
from collections.abc import Callable, Iterator

from msgspec import Struct

from skillprobe_gateway import client
from skillprobe_gateway.exchange import MAIN
from skillprobe_runner.trial import Control, Credentials, JudgeModel, Launcher
from skillprobe_schema import Trial, Unmeasured
from skillprobe_schema.agents import Agent, Endpoint, Inquiry
from skillprobe_schema.checks import Question
from skillprobe_schema.evidence import Transcript, Usage
from skillprobe_schema.problems import Fault
from skillprobe_schema.workspaces import Workspace

TRIES = 2

_POLL_SECONDS = 0.05
_UNFINISHED = {
    "cut_off": "it was cut off at the output limit",
    "refused": "the model refused to answer",
    "paused": "the model paused before its end",
    "unknown": "it ended for an unknown reason",
}


class JudgeAccount(Struct):
    """What one trial's judge spent and saved, whether or not its calls ended well."""

    model_calls: int = 0
    usage: Usage = Usage()
    saved_calls: int = 0
    saved_usage: Usage = Usage()
    warnings: list[str] = []


class JudgeCall:
    def __init__(
        self,
        trial: Trial,
        judge: JudgeModel,
        model: str,
        launcher: Launcher,
        credentials: Credentials,
        control: Control,
        account: JudgeAccount,
    ) -> None:
        self._model, self._timeout, self._judge = model, trial.settings.timeout, judge
        self._launcher, self._credentials, self._control, self._account = launcher, credentials, control, account
        source, credential = credentials.judge_upstream(self._judge)
        self._stops: list[Fault] = []
        self._session = launcher.judge_session(self._judge, source, self._stops.append, credential.variable)
        self._endpoint = Endpoint(launcher.gateway.url, credential.variable, self._session.token)
        self._deadline = time.monotonic() + self._timeout

    def make(self, question: Question) -> tuple[str, Usage]:
        """The reply's text and cost. Raises `ValueError` if the reply is unfinished, and `Unmeasured` without one."""
        session, agent, role = self._session, self._judge.agent, self._judge.role
        quoted = json.dumps(question.evidence, ensure_ascii=False, indent=1)
        with self._launcher.gateway.serving(session):
            reply = self._through_agent(agent, question, quoted) if agent else self._through_api(question, quoted)
        session.settle()
        usage = session.usage(reply.usage if agent else None)
        self._account.model_calls += session.model_calls
        self._account.usage += usage
        self._control.checkpoint()
        self._raise_if_unanswered(reply)
        if agent and question.pictures and not any(item.request.attachments for item in session.exchanges):
            raise Unmeasured(role.reason, f"{role.name} ({self._model}) was not sent the pictures by its agent")
        if unfinished := _UNFINISHED.get(session.exchanges[-1].reply.stop):
            raise ValueError(unfinished)
        return reply.output, usage

    def _is_over(self) -> bool:
        return bool(self._control.fault or self._stops) or time.monotonic() > self._deadline

    def _through_api(self, question: Question, quoted: str) -> Transcript:
        sent = client.Prompt(
            system=question.instructions, user=quoted, schema=question.schema or None, pictures=question.pictures
        )
        try:
            reply = client.ask(
                self._judge.api, self._endpoint, self._model, sent, cancelled=self._is_over, max_tries=TRIES
            )
        except Unmeasured as error:
            return Transcript(fault=error.fault)
        return Transcript(output=reply.text)

    def _through_agent(self, agent: Agent, question: Question, quoted: str) -> Transcript:
        workspace = self._launcher.workspace(agent)
        inquiry = Inquiry(
            system=question.instructions,
            user=quoted,
            schema=question.schema or {},
            model=self._model,
            workspace=workspace,
            endpoint=self._endpoint,
            pictures=question.pictures,
        )
        try:
            with _killed_when(self._is_over, workspace):
                return agent.answer(inquiry)
        finally:
            try:
                workspace.close()
            except OSError as error:
                self._account.warnings.append(f"{self._judge.role.name}'s temp folder could not be removed: {error}")

    def _raise_if_unanswered(self, reply: Transcript) -> None:
        session, role = self._session, self._judge.role
        judge = f"{role.name} ({self._model})"
        for stop in self._stops:
            if stop.reason == "auth":
                self._credentials.note_refusal(self._judge.api, stop.message, of_judge=True)
                raise Unmeasured("auth", f"{judge} was not asked: {stop.message}")
            reason = stop.reason if stop.reason in ("budget", "rate_limit") else role.reason
            raise Unmeasured(reason, f"{judge} was not asked: {stop.message}")
        fault = session.failures.get(MAIN) or reply.fault
        if fault or not session.exchanges:
            is_late = time.monotonic() > self._deadline and not session.failures
            why = f"no answer within {self._timeout:g} s" if is_late else fault and fault.message
            raise Unmeasured(role.reason, f"{judge} failed: {why or reply.output or 'no model was called'}")


@contextlib.contextmanager
def _killed_when(is_over: Callable[[], bool], workspace: Workspace) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            if is_over():
                workspace.kill()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
