"""Suggest checks on what the conversation brought about."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from skillprobe_capture.conversation import MadeCall, SavedConversation
from skillprobe_capture.files import RebuiltFiles, listed
from skillprobe_capture.places import Places
from skillprobe_capture.secrets import is_secret_file

MAX_FILES, MAX_LINES, _MAX_LENGTH = 10, 4, 200
_SCRIPT = re.compile(r"\{\{skill_dir\}\}[\"']?(?:/[\w./-]*?|[\s;&].*?)([\w-]+\.(?!md\b)\w+|(?<=/)[\w-]+)(?![\w./-])")
_VARIES = re.compile(
    r"\{\{\w+\}\}\S*|/(?:tmp|var|private)/\S+|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|\d\d?:\d\d(?::\d\d)?(?:\.\d+)?"
    r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .*\d{4}|\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b|\b\d{10,}\b"
    r"|\b(?=[\d-]*[a-f])(?=[a-f-]*\d)[\da-f][\da-f-]{6,}\b"
)
_AGENT_SAYS = re.compile(r"\(Bash completed|Shell cwd was reset|Command running in background")


def escaped(text: str) -> str:
    """As a scenario's regex. `re.escape` would also escape spaces, which is hard to read."""
    return re.sub(r"[\\^$.*+?()[\]{}|]|^/", r"\\\g<0>", text)


class CheckWriter:
    def __init__(self, places: Places, hide: Callable[[str], str], notes: list[str]) -> None:
        self._places, self._hide, self._notes = places, hide, notes

    def suggest(self, conversation: SavedConversation, files: RebuiltFiles) -> list[Any]:
        checks = [*self._on_files(files), *(check for call in conversation.calls for check in self._on_script(call))]
        if not checks:
            self._notes.append("No file was written and no script of the skill ran, so only the reply is checked.")
            said = [part for part in conversation.turns[-1].replies[-1] if isinstance(part, str)]
            checks = [{"output_matches": pattern} for pattern in self._patterns("\n".join(said))[:1]]
        return ["skill_used", *{repr(check): check for check in checks}.values()]

    def _on_files(self, files: RebuiltFiles) -> Iterator[dict[str, Any]]:
        changed = [key for key, data in files.end.items() if data != files.start.get(key)]
        changed = [key for key in changed if not key.startswith("home:.claude") and self._hide(key) == key]
        if unchecked := changed[MAX_FILES:]:
            self._notes.append(f"Written, but given no check: {listed(unchecked)}.")
        for key in changed[:MAX_FILES]:
            path, text = _VARIES.sub("*", key), as_text(files.end[key])
            old = as_text(files.start.get(key, b"")) or ""
            patterns = self._patterns(text, old) if text and not is_secret_file(key) else []
            yield from ({"file_contains": {"path": path, "pattern": pattern}} for pattern in patterns)
            if key not in files.start and not patterns:
                yield {"file_exists": path}
            elif text is not None and not patterns:
                gone = self._patterns(old, text)
                yield from ({"file_not_contains": {"path": path, "pattern": pattern}} for pattern in gone)

    def _on_script(self, call: MadeCall) -> Iterator[dict[str, Any]]:
        script = _SCRIPT.search(self._places.in_script(call.command))
        if not script or re.match(r"(cat|ls|head|tail|grep|find) [^|;&]*$", call.command):
            return
        if call.failed:
            self._notes.append(f"{script[1]} failed in the conversation. Add a check on what it should have done.")
            return
        ran = {"name": "Bash", "input": {"command": escaped(script[1])}, "failed": False}
        printed = "" if call.output.startswith("<persisted-output>") else call.output
        patterns = self._patterns(printed)
        yield from ({"tool_used": ran | {"result_matches": pattern}} for pattern in patterns)
        if not patterns:
            yield {"tool_used": ran}

    def _patterns(self, text: str, without: str = "") -> list[str]:
        """For a few lines that `without` lacks. Those with figures come first, and of them the last, as a total is."""
        safe, old = set(self._hide(text).splitlines()), {line.strip() for line in without.splitlines()}
        lines = dict.fromkeys(line.strip() for line in text.splitlines() if line in safe)
        found = {}
        for line in lines:
            pieces = _VARIES.split(self._places.in_script(line)[:_MAX_LENGTH])
            is_telling = re.search(r"\w", "".join(pieces)) and not _AGENT_SAYS.match(line)
            if is_telling and line not in old:
                pattern = ".+".join(map(escaped, pieces))
                # Or else `5` would be found in `15` and in `50`.
                opening = r"\b" * bool(re.match(r"[0-9]", pattern))
                closing = r"\b" * bool(re.search(r"[0-9]$", pattern) and len(line) <= _MAX_LENGTH)
                found[opening + pattern + closing] = bool(re.search(r"\d", "".join(pieces)))
        ranked = sorted(found, key=found.__getitem__)[::-1]
        chosen = list(islice((pattern for pattern in ranked if not re.search(pattern, without)), MAX_LINES))
        return [pattern for pattern in found if pattern in chosen]


def as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data or data.startswith(b"%PDF") else data.decode()
    except UnicodeDecodeError:
        return None
