"""The course of the agent's work, which its final files do not show: its writes, its commits and its tokens."""

from collections.abc import Sequence

from msgspec import Struct

from skillprobe_gateway.session import Exchange, Session
from skillprobe_runner.trial.commits import CommitLog
from skillprobe_runner.trial.writes import WriteLog
from skillprobe_schema import Fault, Scenario, Transcript, Unmeasured
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Commit, Write
from skillprobe_schema.workspaces import Workspace


class Work(Struct):
    writes: dict[str, list[Write]] = {}
    commits: list[Commit] | None = None
    tokens: int | None = None
    fault: Fault | None = None


class WorkLog:
    """Made once the workspace is ready, and before the agent starts."""

    def __init__(self, scenario: Scenario, workspace: Workspace, agent: Agent, session: Session) -> None:
        self._session = session
        self._commits = CommitLog(scenario, workspace)
        self._writes = WriteLog(scenario, workspace, agent, session)

    def finish(self, transcript: Transcript) -> Work:
        exchanges, reported = list(self._session.exchanges), transcript.usage
        # Without the gateway, only the agent has counted.
        tokens = tokens_of(exchanges) if exchanges else reported.input_tokens + reported.output_tokens or None
        try:
            return Work(self._writes.account(transcript.tool_calls, exchanges), self._commits.take(), tokens)
        except Unmeasured as error:
            return Work(fault=error.fault)


def tokens_of(exchanges: Sequence[Exchange]) -> int | None:
    """In and out, or None unless each call said. A recorded reply counts as what it took when it was made."""
    counts = [exchange.reply.tokens for exchange in exchanges]
    return sum(used.input + used.output for used in counts) if counts and all(used.input for used in counts) else None
