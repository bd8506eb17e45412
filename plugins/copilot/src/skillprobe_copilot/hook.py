"""Have Copilot ask before each tool call, through a hook of its own.

The protocol's requests for permission do not serve. Copilot makes none for reading, for a skill or for a subagent,
and after a refusal it ends the turn without a word to the model. After a hook's refusal the model goes on.
The hook and skillprobe talk through files, which need no network and cross any kind of sandbox.
"""

import contextlib
import json
import shlex
import threading
from collections.abc import Callable, Iterator
from typing import Any

from skillprobe_schema import Decision, Workspace

UNANSWERED = "its hook could not reach skillprobe through ~/.copilot/skillprobe"
"""The reason for a refusal that is not the scenario's."""

_FOLDER = "home:.copilot/skillprobe"
_POLL_SECONDS = 0.01
_PATIENCE_SECONDS = 600
# `command -p` passes over the scenario's stubs.
_SCRIPT = """cd {folder} && name=$$-$RANDOM && command -p cat > $name && command -p mv $name $name.call ||
  {{ printf %s {refusal}; exit; }}
until [ -f $name.decision ] && IFS= read -r decision < $name.decision; do command -p sleep 0.01; done
command -p rm $name.decision; printf %s "$decision"
"""


def install(workspace: Workspace) -> None:
    workspace.path(_FOLDER).mkdir(parents=True, exist_ok=True)
    folder, refusal = workspace.inside(workspace.path(_FOLDER)), _as_json(Decision(False, UNANSWERED))
    script = _SCRIPT.format(folder=shlex.quote(folder), refusal=shlex.quote(refusal))
    hook = {"type": "command", "bash": script, "timeoutSec": _PATIENCE_SECONDS}
    workspace.write("home:.copilot/hooks/skillprobe.json", json.dumps({"version": 1, "hooks": {"preToolUse": [hook]}}))


@contextlib.contextmanager
def answering(workspace: Workspace, decide: Callable[[str, Any], Decision]) -> Iterator[None]:
    """Meanwhile `decide` gets each tool's name and arguments, on another thread. If it raises, the agent is ended."""
    ended, errors = threading.Event(), list[Exception]()

    def serve() -> None:
        try:
            while not ended.wait(_POLL_SECONDS):
                _answer_waiting_calls(workspace, decide)
        except Exception as error:
            errors.append(error)
            workspace.kill()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        if errors:
            raise errors[0]


def _answer_waiting_calls(workspace: Workspace, decide: Callable[[str, Any], Decision]) -> None:
    for file in workspace.path(_FOLDER).glob("*.call"):
        if file.is_file() and not file.is_symlink():
            call = json.loads(file.read_bytes())
            file.unlink()
            decision = decide(call["toolName"], call["toolArgs"])
            workspace.write(f"{_FOLDER}/{file.stem}.decision", f"{_as_json(decision)}\n")


def _as_json(decision: Decision) -> str:
    word = "allow" if decision.allowed else "deny"
    return json.dumps({"permissionDecision": word, "permissionDecisionReason": decision.message})
