"""What the way a replay ended says of the skill, and what only of the recording."""

from collections.abc import Collection, Sequence

from skillprobe_gateway.cassettes.replay import Replay
from skillprobe_schema.problems import Fault
from skillprobe_schema.symptoms import COMMAND_FAILED, SERVER_FAILED


def broken_at_start(replay: Replay, fault: Fault | None, warnings: Sequence[str]) -> Fault | None:
    """A skill's command or an MCP server that worked, and now fails before any tool call can show it."""
    if fault and fault.reason == "skill_not_loaded" and fault.message.startswith(COMMAND_FAILED):
        return Fault("diverged", f"the skill loaded when recorded, and now {fault.message}")
    failed = [warning for warning in warnings if warning.endswith(SERVER_FAILED)]
    if failed and replay.lost_mcp and not (fault and fault.reason == "interrupted"):
        return Fault("diverged", f"{', and '.join(failed)}, so the model lacks what it had when recorded")
    return None


def for_want_of(unset: Collection[str], failure: str) -> Fault:
    names = ", ".join(unset)
    return Fault("unsupported", f"`pass_env` names {names}, which is not set, and a stand-in did not do: {failure}")
