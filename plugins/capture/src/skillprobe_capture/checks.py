"""Suggest checks on what the conversation brought about."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from skillprobe_capture.conversation import MadeCall, SavedConversation
from skillprobe_capture.files import RebuiltFiles, can_be_named, listed
from skillprobe_capture.places import Places
from skillprobe_capture.secrets import is_secret_file
from skillprobe_capture.skill_scripts import SKILL_DIR, scripts_run, working_commands
from skillprobe_capture.texts import as_checks_read
from skillprobe_runner.checks import path_matches
from skillprobe_runner.collect import fixture_path
from skillprobe_schema import search

MAX_FILES, MAX_LINES, _MAX_LENGTH = 10, 4, 200
_VARIES = re.compile(
    r"\{\{\w+\}\}\S*|(?<![\w.-])/(?:tmp|var|private)/\S+|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|\d\d?:\d\d(?::\d\d)?(?:\.\d+)?"
    r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .*\d{4}|\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b|\b\d{10,}\b"
    r"|\b(?=[\d-]*[a-f])(?=[a-f-]*\d)[\da-f][\da-f-]{6,}\b"
)
_BREAK = re.compile(r"[\r\n\u2028\u2029]")
_CELL = re.compile(r"^.+?![A-Z]+\d+: ")
_AGENT_SAYS = re.compile(r"\(Bash completed|Shell cwd was reset|Command running in background")


def escaped(text: str) -> str:
    """As a scenario's regex. `re.escape` would also escape spaces, which is hard to read."""
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text)


class CheckWriter:
    def __init__(self, places: Places, hide: Callable[[str], str], notes: list[str]) -> None:
        self._places, self._hide, self._notes = places, hide, notes
        self._skill_files = {name for _, _, names in os.walk(places.skill_under_test) for name in names}

    def suggest(self, conversation: SavedConversation, files: RebuiltFiles) -> list[Any]:
        checks = [*self._on_files(files), *(check for call in conversation.calls for check in self._on_script(call))]
        if not checks:
            self._notes.append("There is no file or script of the skill to check, so only the reply is checked.")
            said = [part for part in conversation.turns[-1].replies[-1] if isinstance(part, str)]
            checks = [{"output_matches": pattern} for pattern in self._patterns("\n".join(said))[:1]]
        return ["skill_used", *{repr(check): check for check in checks}.values()]

    def _on_files(self, files: RebuiltFiles) -> Iterator[dict[str, Any]]:
        changed = [key for key, data in files.end.items() if data != files.start.get(key)]
        changed = [key for key in changed if not key.startswith("home:.claude")]
        chosen = [key for key in changed if can_be_named(key) and self._hide(key) == key][:MAX_FILES]
        unchecked, only_there = set(changed) - set(chosen), []
        for key in chosen:
            path = _path_to(key, files)
            if checks := self._on_content(key, path, files):
                yield from checks
            elif key in files.start:
                unchecked.add(key)
            else:
                only_there.append(key)
                yield {"file_exists": path}
        if unchecked:
            self._notes.append(f"Written, but given no check: {listed(unchecked)}.")
        if only_there:
            self._notes.append(f"Checked only for being there, so wrong content would pass: {listed(only_there)}.")

    def _on_content(self, key: str, path: str, files: RebuiltFiles) -> list[dict[str, Any]]:
        data = files.end[key]
        if data is None or is_secret_file(key) or (text := as_checks_read(key, data)) is None:
            return []
        old, is_whole = as_checks_read(key, files.start.get(key, b"")) or "", key not in files.known_in_part
        if added := self._patterns(text, old, has_whole_lines=is_whole):
            return [{"file_contains": {"path": path, "pattern": pattern}} for pattern in added]
        gone = self._patterns(old, text) if is_whole else []
        return [{"file_not_contains": {"path": path, "pattern": pattern}} for pattern in gone]

    def _on_script(self, call: MadeCall) -> Iterator[dict[str, Any]]:
        command = self._places.in_command(call.command, call.cwd)
        scripts = scripts_run(command, self._skill_files)
        if not scripts:
            if SKILL_DIR in command and any(working_commands(command)):
                self._notes.append("A command uses the skill's folder, but no script was recognised in it to check.")
            return
        if call.failed:
            named = " or ".join(scripts)
            self._notes.append(f"{named} failed in the conversation. Add a check on what it should have done.")
            return
        first, *others = ({"name": "Bash", "input": {"command": escaped(name)}, "failed": False} for name in scripts)
        printed = "" if call.output.startswith("<persisted-output>") else call.output
        patterns = self._patterns(printed, limit=MAX_LINES * len(scripts))
        yield from ({"tool_used": first | {"result_matches": pattern}} for pattern in patterns)
        yield from ({"tool_used": ran} for ran in (others if patterns else [first, *others]))

    def _patterns(
        self, text: str, without: str = "", *, has_whole_lines: bool = True, limit: int = MAX_LINES
    ) -> list[str]:
        """For a few lines that `without` lacks. Those with figures come first, and of them the last, as a total is."""
        safe, old = set(_BREAK.split(self._hide(text))), {line.strip() for line in _BREAK.split(without)}
        found = {}
        for line in dict.fromkeys(line for line in _BREAK.split(text) if line in safe):
            portable = self._places.in_script(line.strip())
            pieces = _VARIES.split(portable[:_MAX_LENGTH])
            fixed = "".join(pieces)
            if re.search(r"\w", fixed) and not _AGENT_SAYS.match(line) and line.strip() not in old:
                pattern = ".+".join(map(escaped, pieces))
                if has_whole_lines:
                    # Or else `5` would be found in `-5` and `5.5`, and `valid` in `invalid`.
                    indent, trail = (r"\s*" * end.isspace() for end in (line[0], line[-1]))
                    pattern = f"/^{indent}{pattern}{f'{trail}$' if len(portable) <= _MAX_LENGTH else ''}/m"
                found[pattern] = bool(re.search(r"\d", _CELL.sub("", fixed)))
        ranked = sorted(found, key=found.__getitem__)[::-1]
        chosen = list(islice((pattern for pattern in ranked if not (without and search(pattern, without))), limit))
        return [pattern for pattern in found if pattern in chosen]


def _path_to(key: str, files: RebuiltFiles) -> str:
    """A date in the name becomes a wildcard, unless another file could then pass in this one's place."""
    loose = _VARIES.sub("*", key)
    others = (fixture_path(other) for other in {*files.start, *files.end} - {key} if can_be_named(other))
    if key in files.start or any(path_matches(fixture_path(loose), other) for other in others):
        return key
    return loose
