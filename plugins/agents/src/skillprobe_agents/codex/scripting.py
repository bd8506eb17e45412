"""Turn a script's calls, under the common tool names, into what Codex's model would send.

That is JavaScript for the default model, function calls for `gpt-5.5`, and shell commands for a model that Codex does
not know. A script may also name any tool of Codex's own that is on offer.
"""

import json
import re
import shlex
from typing import Any

from skillprobe_agents.codex.reading import PLAIN_READ, SHELL_TOOL
from skillprobe_runner.project import no_such_tool
from skillprobe_schema import NativeCall, Offer, ToolCall, Unmeasured, as_patch

PATCH_TOOL = "apply_patch"

_CODE_TOOL = "functions.exec"
# The longest that it waits before it leaves a command running, and goes back to the model.
_WAIT_MS = 30_000


def native_call(call: ToolCall, offer: Offer) -> NativeCall:
    try:
        tool, given = _direct_call(call, offer)
    except KeyError as error:
        raise Unmeasured("unsupported", f"the script's `{call.name}` call lacks the argument {error}") from None
    if tool == PATCH_TOOL and offer.tools.isdisjoint((PATCH_TOOL, _CODE_TOOL)):
        # A model that it does not know gets no such tool, but a command of that name does the same.
        tool, given = SHELL_TOOL, {"cmd": f"{PATCH_TOOL} <<'END_OF_PATCH'\n{given}\nEND_OF_PATCH"}
    for offered in offer.tools:
        namespace, _, name = offered.rpartition(".")
        if name == tool:
            return NativeCall(name, given, namespace or None)
    mcp = re.fullmatch(r"(mcp__.+?)__(.+)", tool.replace("-", "_"))
    if _CODE_TOOL in offer.tools and (mcp or tool in (SHELL_TOOL, PATCH_TOOL)):
        pragma = f'// @exec: {{"yield_time_ms": {2 * _WAIT_MS}}}'
        return NativeCall("exec", f"{pragma}\ntext(await tools.{tool.replace('-', '_')}({json.dumps(given)}));")
    if mcp:
        return NativeCall(mcp[2], given, mcp[1])
    raise no_such_tool("codex", call.name)


def _direct_call(call: ToolCall, offer: Offer) -> tuple[str, dict[str, Any] | str]:
    given = call.input
    match call.name:
        case "Bash":
            return _shell(str(given["command"]))
        case "Read":
            return _shell(PLAIN_READ + shlex.quote(str(given["file_path"])))
        case "Skill":
            folder = shlex.quote(str(given["skill"]).removeprefix("/"))
            return _shell(f"{PLAIN_READ}~/.agents/skills/{folder}/SKILL.md")
        case "Write" | "Edit":
            return PATCH_TOOL, as_patch(call, offer)
    # A script gives a free-form tool its text as `input`.
    return call.name, given["input"] if call.name in ("exec", PATCH_TOOL) else given


def _shell(command: str) -> tuple[str, dict[str, Any]]:
    return SHELL_TOOL, {"cmd": command, "yield_time_ms": _WAIT_MS}
