"""One live call to the judge, through the gateway and in a session of its own."""

import contextlib
import json
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from skillprobe_gateway import client
from skillprobe_gateway.exchange import MAIN
from skillprobe_gateway.session import Session
from skillprobe_runner.project import STATE_FOLDER
from skillprobe_runner.trial import Attempt, Control, Grader, Resources, learn_price
from skillprobe_schema import Unmeasured
from skillprobe_schema.agents import Agent, Endpoint, Inquiry, SandboxRequest, Workspace
from skillprobe_schema.checks import Question
from skillprobe_schema.evidence import Evidence, Transcript, Usage
from skillprobe_schema.problems import Fault

TRIES = 2

_POLL_SECONDS = 0.05
_UNFINISHED = {"cut_off": "it was cut off at the output limit", "refused": "the model refused to answer"}


class JudgeCall:
    """Adds what it spends to `evidence`, whether or not it ends well."""

    def __init__(self, attempt: Attempt, evidence: Evidence, resources: Resources, control: Control) -> None:
        self._trial, self._evidence, self._resources, self._control = attempt.trial, evidence, resources, control
        self._grader = grader = resources.grader(self._trial)
        self._model = grader.model or _model_of(attempt, evidence, grader)
        source, credential = resources.judge_upstream(grader)
        if not grader.agent and evidence.usage.cost_usd is not None:
            learn_price(resources, self._trial, grader.api, self._model, control.checkpoint)
        self._stops: list[Fault] = []
        self._session = Session(
            grader.api,
            source,
            resources.ledger,
            self._stops.append,
            credential_kind=credential.variable,
            toolless=True,
            agent=grader.agent,
        )
        self._endpoint = Endpoint(resources.gateway.url, credential.variable, self._session.token)
        self._deadline = time.monotonic() + self._trial.settings.timeout

    def make(self, question: Question) -> tuple[str, Usage]:
        """The reply's text and cost. Raises `ValueError` if the reply is unfinished, and `Unmeasured` without one."""
        session, agent = self._session, self._grader.agent
        quoted = json.dumps(question.evidence, ensure_ascii=False, indent=1)
        sent = client.Prompt(system=question.instructions, user=quoted, schema=question.schema)
        with self._resources.gateway.serving(session):
            reply = self._through_agent(agent, sent) if agent else self._through_api(sent)
        session.settle()
        usage = session.usage(reply.usage if agent else None)
        self._evidence.model_calls += session.model_calls
        self._evidence.usage += usage
        self._control.checkpoint()
        self._raise_if_unanswered(reply)
        if unfinished := _UNFINISHED.get(session.exchanges[-1].reply.stop):
            raise ValueError(unfinished)
        return reply.output, usage

    def _is_over(self) -> bool:
        return bool(self._control.fault or self._stops) or time.monotonic() > self._deadline

    def _through_api(self, question: client.Prompt) -> Transcript:
        try:
            reply = client.ask(
                self._grader.api, self._endpoint, self._model, question, cancelled=self._is_over, max_tries=TRIES
            )
        except Unmeasured as error:
            return Transcript(fault=error.fault)
        return Transcript(output="".join(block.text or "" for block in reply.blocks))

    def _through_agent(self, agent: Agent, question: client.Prompt) -> Transcript:
        resources = self._resources
        request = SandboxRequest(
            env={},
            confine=resources.confined,
            hidden=(resources.project.root, Path.home() / STATE_FOLDER),
            programs=tuple(resources.programs[agent.name]),
            only_ports=None,
        )
        workspace = resources.make_workspace(request)
        inquiry = Inquiry(
            system=question.system,
            user=question.user,
            schema=question.schema or {},
            model=self._model,
            workspace=workspace,
            endpoint=self._endpoint,
        )
        try:
            with _killed_when(self._is_over, workspace):
                return agent.answer(inquiry)
        finally:
            try:
                workspace.close()
            except OSError as error:
                self._evidence.warnings.append(f"the judge's temp folder could not be removed: {error}")

    def _raise_if_unanswered(self, reply: Transcript) -> None:
        session, judge = self._session, f"the judge ({self._model})"
        for stop in self._stops:
            if stop.reason == "auth":
                self._resources.refused_judges.setdefault(self._grader.api.name, stop.message)
                raise Unmeasured("auth", f"{judge} was not asked: {stop.message}")
            raise Unmeasured("budget" if stop.reason == "budget" else "judge", f"{judge} was not asked: {stop.message}")
        fault = session.failures.get(MAIN) or reply.fault
        if fault or not session.exchanges:
            is_late = time.monotonic() > self._deadline and not session.failures
            why = f"no answer within {self._trial.settings.timeout:g} s" if is_late else fault and fault.message
            raise Unmeasured("judge", f"{judge} failed: {why or reply.output or 'no model was called'}")


def _model_of(attempt: Attempt, evidence: Evidence, grader: Grader) -> str:
    """As the API knows it: what the user typed may be an alias."""
    called = (exchange.request.model for exchange in attempt.session.exchanges if exchange.request.thread == MAIN)
    return next(called, None) or (evidence.model or "").partition("[")[0] or grader.api.default_model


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
