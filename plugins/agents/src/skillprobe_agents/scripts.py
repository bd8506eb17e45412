"""What a scenario's script asks of an agent."""

from collections.abc import Sequence

from skillprobe_schema import ScriptedCall, ScriptedReply


def scripted_calls(script: Sequence[ScriptedReply]) -> list[ScriptedCall]:
    parts = (part for reply in script for part in (reply if isinstance(reply, tuple) else (reply,)))
    return [part for part in parts if not isinstance(part, str)]
