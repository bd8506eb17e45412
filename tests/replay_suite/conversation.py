"""How a conversation is written down, and how the stand-in model plays it.

A turn is a final message, a tool call, a list of blocks, or a function of what the model has `Seen` that returns one.
{W} stands for the workdir, and {S} for the skill's folder.
"""

import json
import random
import re
import socket
from collections.abc import Callable
from dataclasses import dataclass, field

from support.model import text_of, tool

SALES = {"sales.csv": "region,amount\nnorth,120\nsouth,80\neast,310\nwest,45\n"}
QUIET = {"npm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
_ports = iter(random.sample(range(20_000, 30_000), 1000))


@dataclass(frozen=True, kw_only=True)
class Conversation:
    name: str
    skill: str
    files: dict
    """By path from the project's root. A `Path` makes a link, and a text that starts with `#!` a program."""
    fixture: dict
    turns: list
    subagent: tuple = ()
    checks: tuple = ()
    keys: dict = field(default_factory=dict)
    """Further keys of the scenario."""
    failing_calls: int = 0
    """Tool calls that are meant to fail while it is recorded."""
    edit: Callable | None = None
    """Puts the bug into a checkout."""

    @property
    def scenario(self):
        return {
            "name": self.name,
            "skill": f"./skills/{self.skill}",
            "fixture": self.fixture,
            "env": QUIET,
            "prompt": f"/{self.skill} Do the job. [turns:{self.name}]",
            "assert": [{"output_contains": "Done"}, *self.checks],
            **self.keys,
        }

    def teach(self, model):
        for thread, turns in (("turns", self.turns), ("subagent", self.subagent)):
            if turns:
                model.play(*map(_played, turns), when=re.escape(f"[{thread}:{self.name}]"))


class Seen:
    """The tool results that a request shows to the model."""

    def __init__(self, request):
        lists = [item["content"] for item in request.body["messages"] if isinstance(item["content"], list)]
        results = [block for blocks in lists for block in blocks if block["type"] == "tool_result"]
        self.text = "\n".join(text_of(block.get("content", "")) for block in results)
        self.failures = [text_of(block.get("content", "")) for block in results if block.get("is_error")]

    def find(self, pattern):
        """The latest match."""
        return (re.findall(pattern, self.text, re.MULTILINE) or ["NOT-FOUND"])[-1]


def _played(turn):
    def reply(request):
        if not request.body.get("tools"):
            return "ok"
        text = json.dumps(turn(Seen(request)) if callable(turn) else turn)
        context = request.heard + text_of(request.body.get("system", ""))
        for mark, pattern in (("{W}", r"[Ww]orking directory: (\S+)"), ("{S}", r"directory for this skill: (\S+)")):
            text = text.replace(mark, (re.findall(pattern, context) or [mark])[0])
        return json.loads(text)

    return reply


def free_port():
    """One below the range that the system hands out, since a cassette holds it for the whole measurement."""
    for port in _ports:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise OSError("no port is free")


def sh(command, **more):
    return tool("Bash", command=command, description="Run the next step", **more)


def py(code):
    return sh(f"python3 - <<'EOF'\n{code.strip()}\nEOF")


def script(name, arguments=""):
    return sh(f"python3 {{S}}/scripts/{name}.py {arguments}".strip())


def read(path):
    return tool("Read", file_path=path if path[0] in "{/" else "{W}/" + path)


def write(path, text):
    return tool("Write", file_path="{W}/" + path, content=text)


def edit(path, old, new):
    return tool("Edit", file_path="{W}/" + path, old_string=old, new_string=new)


def delegate(name, task):
    return tool("Agent", description="Delegate", prompt=f"[subagent:{name}] {task}", run_in_background=False)


def holds(path, pattern):
    return {"file_contains": {"path": path, "pattern": pattern}}


def succeeds(command):
    return {"command_succeeds": command}


def replacing(path, old, new):
    def apply(root):
        text = (root / path).read_text()
        assert old in text, f"{path} has no {old}"
        (root / path).write_text(text.replace(old, new))

    return apply


def hook_plugin(name, code):
    """The files of a plugin whose hook adds what `code` leaves in `note` to the result of each shell command."""
    command = {"type": "command", "command": 'python3 "${CLAUDE_PLUGIN_ROOT}/hooks/note.py"'}
    output = "{'hookSpecificOutput': {'hookEventName': 'PostToolUse', 'additionalContext': note}}"
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": name, "version": "1.0.0"}),
        "hooks/hooks.json": json.dumps({"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [command]}]}}),
        "hooks/note.py": f"import json, os, time\n{code}\nprint(json.dumps({output}))\n",
    }
    return {f"plugins/{name}/{path}": text for path, text in files.items()}
