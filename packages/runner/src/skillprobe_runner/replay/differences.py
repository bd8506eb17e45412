"""A difference between a recording and today, in the form in which it is compared and shown."""

import difflib
import functools
import json
import re
from collections.abc import Sequence

from msgspec import Struct

from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.replay import Key, Observation
from skillprobe_runner.replay.alignment import common_start
from skillprobe_schema import symptoms
from skillprobe_schema.patterns import compile_typed, run_bounded
from skillprobe_schema.storage import compact_json

NOTHING = "(nothing)"
FAILED = "(the call failed)"

_MAX_DIFF_LINES, _MAX_LINE, _MAX_SUGGESTED = 24, 300, 3
_PASSED_ON = {
    symptoms.INSTRUCTIONS: "a file of instructions",
    symptoms.EDITED_FILE: "the note of a file that changed on disk",
    symptoms.MCP_INSTRUCTIONS: "what the MCP servers say of themselves",
    symptoms.ATTACHMENTS: "a picture or document that a tool returned",
    symptoms.MCP_TOOLS: "the list of MCP tools",
}


class Difference(Struct, frozen=True):
    key: Key
    what: str
    recorded: str
    today: str
    now_fails: bool = False
    """Whether it worked when recorded, and does not today."""
    shows_given: bool = False
    """Whether it is a prompt or a skill's text, or the result of reading one."""

    @property
    def diff(self) -> str:
        return diff(self.recorded, self.today)


def describe(observation: Observation) -> str:
    part = observation.recorded or observation.today
    if block := observation.call:
        given = block.input if isinstance(block.input, dict) else {"command": block.input}
        typed = given.get("command") or given.get("cmd") or given.get("file_path") or compact_json(block.input)
        line, *more = str(typed).strip().split("\n")
        return f"the result of {block.tool} `{line}{' ...' * bool(more)}`"
    if part and part.kind != "text":
        return "the notice of a background task's end" if part.kind == "notice" else "a tool's result"
    return _PASSED_ON.get(part.id if part else "", "what a skill or hook tells the model")


def diff(old: str, new: str, labels: tuple[str, str] = ("recorded", "now")) -> str:
    """The changed lines. A long one is shown from a little before its first change."""
    lines = list(difflib.unified_diff(old.split("\n"), new.split("\n"), *labels, lineterm="", n=0))
    changed = [line for line in lines[2:] if not line.startswith("@@")]
    removed, added = ([line for line in changed if line[0] == sign] for sign in "-+")
    if len(changed) > _MAX_DIFF_LINES:
        changed = [*removed[: _MAX_DIFF_LINES // 2], *added[: _MAX_DIFF_LINES // 2], "..."]
    same = len(common_start(removed[0][1:], added[0][1:])) if removed and added else 0
    start = same - _MAX_LINE // 3 if same > _MAX_LINE // 2 else 0

    def shortened(line: str) -> str:
        shown = f"{line[0]}...{line[start:]}" if start and len(line) > _MAX_LINE else line
        return shown[:_MAX_LINE] + "..." * (len(shown) > _MAX_LINE)

    return "\n".join([*lines[:2], *map(shortened, changed)])


def comparable(text: str, view: Normalizer, ignore: Sequence[str]) -> str:
    """A portable text as it is compared and shown. `ignore` may name either its placeholders or their paths."""
    return without_ignored(view.shown(without_ignored(text, ignore)), ignore)


def without_ignored(text: str, patterns: Sequence[str]) -> str:
    for pattern in patterns:
        text = run_bounded(functools.partial(compile_typed(pattern).sub, ""), text, pattern)
    return text


def suggest_ignore(difference: Difference) -> str:
    """Lines for the scenario that would set this difference aside, or nothing if no simple ones do."""
    old, new = difference.recorded.split("\n"), difference.today.split("\n")
    openings = (common_start(*pair) for pair in zip(old, new, strict=False) if pair[0] != pair[1])
    labels = [re.sub(r"[\w.]*$", "", opening)[-40:] for opening in openings]
    patterns = list(dict.fromkeys(re.sub(r"[][\\^$.|?*+(){}/]", r"\\\g<0>", label) + ".*" for label in labels))
    if not all(label.strip() and label.isprintable() for label in labels) or not 0 < len(patterns) <= _MAX_SUGGESTED:
        return ""
    if without_ignored(difference.recorded, patterns) != without_ignored(difference.today, patterns):
        return ""
    quoted = ", ".join(json.dumps(item) if "'" in item else f"'{item}'" for item in patterns)
    return f"\nIf it is only noise, add this to the scenario:\n  replay:\n    ignore: [{quoted}]"
