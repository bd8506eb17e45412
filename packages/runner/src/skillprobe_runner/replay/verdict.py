"""What the way a replay ended says of the skill, and what only of the recording."""

from collections.abc import Collection, Sequence

from skillprobe_gateway.cassettes.replay import Replay
from skillprobe_gateway.tasks import Tasks
from skillprobe_runner.inputs import InputChange
from skillprobe_runner.replay.cassettes import stale_message
from skillprobe_schema.problems import Fault, Unmeasured

NEEDS_RECORDING = ("cassette_missing", "cassette_stale", "diverged")


def require_playable(changes: Sequence[InputChange], *, refreshing: bool) -> None:
    # A stub that now fails, or a call that is now refused, would otherwise pass for a skill that broke.
    if any(refreshing or change.kind in ("stub", "stub_answer", "answer") for change in changes):
        raise Unmeasured("cassette_stale", stale_message([change.message for change in changes]))


def replay_fault(replay: Replay, fault: Fault | None, tasks: Tasks, *, ended_by_us: bool) -> Fault | None:
    fault = _broken_at_start(replay, fault, tasks) or fault
    if fault is None and replay.unplayed and not ended_by_us:
        replay.stale.append(f"the agent finished with {replay.unplayed} of the recorded calls still to come")
    if replay.stale and not (fault and fault.reason in ("diverged", "interrupted", "skill_not_loaded")):
        return Fault("cassette_stale", stale_message(replay.stale))
    return fault


def _broken_at_start(replay: Replay, fault: Fault | None, tasks: Tasks) -> Fault | None:
    """A skill's command or an MCP server that worked, and now fails before any tool call can show it."""
    if fault and fault.reason == "skill_not_loaded" and tasks.failed_starts["skill_command"]:
        return Fault("diverged", f"the skill loaded when recorded, and now {fault.message}")
    failed = ", and ".join(f"the MCP server `{name}` failed to start" for name in tasks.failed_starts["mcp_server"])
    if failed and replay.lost_mcp and not (fault and fault.reason == "interrupted"):
        return Fault("diverged", f"{failed}, so the model lacks what it had when recorded")
    return None


def missing_env_fault(unset: Collection[str], failure: str) -> Fault:
    names = ", ".join(unset)
    return Fault("unsupported", f"`pass_env` names {names}, which is not set, and a stand-in did not do: {failure}")
