"""The files as they stood when the conversation began, and as it left them."""

import contextlib
import itertools
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from skillprobe_capture.conversation import MadeCall, SavedConversation
from skillprobe_capture.history import blobs_at, commit_at_start, content_of
from skillprobe_capture.places import Places
from skillprobe_capture.secrets import is_secret_file
from skillprobe_runner.collect import fixture_path

MAX_FILE, MAX_TOTAL = 1_000_000, 2_000_000
SMALL_FILES, SMALL_BYTES = 100, 200_000
_MAX_LISTED = 20_000
_UNLISTED = {".git", ".skillprobe", ".venv", "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache"}
_UNLISTED |= {".ruff_cache", ".claude"}
# Tests hold the answers, and the agent's settings would bring hooks and servers along.
_NOT_FIXTURE = re.compile(r"(home:)?\.claude|(scenarios|cassettes)/|(\.mcp|skillprobe\.config)\.json$")
_LOOKS = re.compile(r"\s*(ls|cat|head|tail|wc|grep|rg|pwd|cd|echo|git (status|log|diff|show))\b[^>`$]*")


def listed(paths: Iterable[str]) -> str:
    names = sorted(paths)
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def can_be_named(key: str) -> bool:
    """Whether a scenario would take it for that very path."""
    try:
        return "\\" not in key and bool(fixture_path(key))
    except ValueError:
        return False


class RebuiltFiles:
    """What the conversation shows comes first, then a file that nothing has touched since, then git."""

    def __init__(self, conversation: SavedConversation, places: Places, notes: list[str]) -> None:
        self.start: dict[str, bytes] = {}
        self.end: dict[str, bytes | None] = {}
        """Only the files that the conversation wrote. None for one that is too large to read."""
        self.known_in_part: set[str] = set()
        """Those of `end` of which only an edit's new text is known."""
        self.commit = commit_at_start(conversation)
        self._places, self._notes, self._began = places, notes, conversation.began
        self._calls = [call for call in conversation.calls if not call.refused]
        self._blobs = blobs_at(self.commit, places.workdir) if self.commit else {}
        self._disk = dict(itertools.islice(_walk(places.workdir), _MAX_LISTED))
        self._seen: set[str] = set()
        self._new: set[str] = set()
        self._left_out: dict[str, set[str]] = {}
        # A file of such a name would be taken for another.
        for key in [key for key in {*self._blobs, *self._disk} if key.startswith(("home:", "ws:"))]:
            self._blobs.pop(key, None)
            self._disk.pop(key, None)
            self._note("Left out, since a scenario cannot name them", key)
        self._skill_text = "\n".join(_skill_texts(places))
        said = [turn.prompt for turn in conversation.turns] + [self._skill_text]
        said += [text for call in self._calls for text in (*map(str, call.input.values()), call.output)]
        self._said = "\n".join(said)
        words = {word.rstrip(".") for word in re.findall(r"[\w.@+-]+", self._said)}
        self._words = words | {word.removeprefix("@") for word in words}
        self._follow_calls()
        self._add_work_of_commands()
        self._add_the_rest()
        self._note_links_and_losses()
        notes += [f"{why}: {listed(paths)}." for why, paths in self._left_out.items()]

    @property
    def executables(self) -> list[str]:
        in_git = {key for key, blob in self._blobs.items() if blob.is_executable}
        on_disk = {key for key, status in self._disk.items() if status.st_mode & stat.S_IXUSR}
        return sorted(self.start.keys() & (in_git | on_disk))

    @property
    def folders(self) -> list[str]:
        """Those that a command wrote into, but that neither the fixture's files nor the conversation would make."""
        commands = "\n".join(call.command for call in self._calls)
        if re.search(r"(?i)mkdir|makedirs|git (clone|init)", commands + self._skill_text):
            return []
        needed = {key.rpartition("/")[0] for key in self.end if key in self._disk and can_be_named(key)}
        made = {folder.as_posix() for key in self.start for folder in Path(key).parents}
        return sorted(folder for folder in needed - made if folder and folder in self._said)

    @property
    def secret_texts(self) -> list[str]:
        """Those of the files that are left out for their names. A script may print what it finds there."""
        keys = [key for key, status in self._disk.items() if is_secret_file(key) and status.st_size <= MAX_FILE]
        return [self._read(key).decode(errors="replace") for key in keys]

    def _note_links_and_losses(self) -> None:
        with contextlib.suppress(OSError):
            for path in self._places.workdir.iterdir():
                if path.is_symlink() and self._is_named(path.name):
                    self._note("Left out, being links", path.name)
        if any(call.command for call in self._calls):
            for key in self.start:
                if not os.path.lexists(self._places.on_disk(key)):
                    self._note("Gone by now. If the skill should remove them, add `file_absent`", key)

    def _follow_calls(self) -> None:
        commands: list[MadeCall] = []
        for call in self._calls:
            if call.command and not all(map(_LOOKS.fullmatch, re.split(r"&&|[;|\n]+", call.command.strip()))):
                commands.append(call)
                # It may have moved or rewritten what it names.
                self.end = {key: data for key, data in self.end.items() if self._outlasts(key, call)}
            elif call.tool in ("Read", "Write", "Edit") and not call.failed:
                path = str(call.input.get("file_path", ""))
                if key := self._places.key(path):
                    self._follow(key, call, commands)
                elif not any(Path(path).is_relative_to(folder) for folder in self._places.skill_folders):
                    self._note("Outside the project and HOME, so not rebuilt, though the script uses them", path)

    def _outlasts(self, key: str, call: MadeCall) -> bool:
        return Path(key).name not in call.command or (key in self._disk and self._read(key) == self.end[key])

    def _follow(self, key: str, call: MadeCall, commands: list[MadeCall]) -> None:
        before, after = _contents(call)
        if key not in self._seen and (before is not None or call.tool != "Read"):
            self._seen.add(key)
            if call.details.get("type") == "create" and not (commands and key in self._blobs):
                self._new.add(key)
            elif before is not None and not self._is_untouched(key):
                self._first_seen(key, before, commands)
        if after is not None and (call.tool != "Read" or key in self._new or key in self.end):
            self.end[key] = after
            is_part = call.tool == "Edit" and before is None
            (self.known_in_part.add if is_part else self.known_in_part.discard)(key)

    def _first_seen(self, key: str, content: bytes, commands: list[MadeCall]) -> None:
        content = self._as_saved(key, content)
        if not commands:
            return self._keep(key, content)
        if key in self._blobs:
            if content == content_of(self._blobs[key], self._places.workdir):
                return self._keep(key, content)
            self.end[key] = content
            return None
        trail = self._skill_text + "".join(call.command + call.output for call in commands)
        edited = {self._places.key(str(call.input.get("file_path"))) for call in self._calls if call.tool != "Read"}
        if key in edited and Path(key).name not in trail:
            self._note("Taken to be there from the start, though a command ran before they were read", key)
            return self._keep(key, content)
        self._note("Taken to be the work of a command, so not in the fixture", key)
        return self._new.add(key)

    def _as_saved(self, key: str, shown: bytes) -> bytes:
        """The conversation shows every file as UTF-8, and may drop its BOM and CRs."""
        blob = self._blobs.get(key)
        copies = [content_of(blob, self._places.workdir)] if blob and blob.size <= MAX_FILE else []
        copies += [self._read(key)] if key in self._disk and self._disk[key].st_size <= MAX_FILE else []
        if shown in copies:
            return shown
        if same := [data for data in copies if _as_shown(data) == _as_shown(shown)]:
            return same[0]
        if copies and b"\r" not in shown and 0 < copies[-1].count(b"\r\n") == copies[-1].count(b"\n"):
            return shown.replace(b"\n", b"\r\n")
        return shown

    def _add_work_of_commands(self) -> None:
        # A file's time may lag the clock a little.
        spans = [(max(call.began - 1, self._began), call.ended) for call in self._calls if call.command]
        for key, status in self._disk.items():
            times = status.st_mtime, status.st_ctime  # A file that is moved keeps its `mtime`.
            is_theirs = any(began <= time <= ended for time in times for began, ended in spans)
            if is_theirs and self._places.key(key) and not _NOT_FIXTURE.match(key):
                self.end[key] = self._read(key) if status.st_size <= MAX_FILE else None
                self.known_in_part.discard(key)

    def _add_the_rest(self) -> None:
        known = {*self._blobs, *self._disk, *self._seen} - {*self.start, *self._new}
        keys = sorted(key for key in known if self._places.key(self._places.on_disk(key)))
        keys = [key for key in keys if not _NOT_FIXTURE.match(key)]
        tracked = [self._blobs[key].size for key in keys if key in self._blobs]
        is_small = len(tracked) <= SMALL_FILES and sum(tracked) <= SMALL_BYTES
        for key in sorted(keys, key=lambda key: not self._is_named(key)):
            is_wanted = self._is_named(key) or not self._words.isdisjoint(key.split("/")[-2:-1])
            if is_wanted or (is_small and key in self._blobs):
                self._add(key)
            elif key in self._blobs or self._is_untouched(key):
                self._note("Left out, since neither the conversation nor the skill names them", key)
        if not self.commit:
            self._notes.append("No git commit from before the conversation was found to take files from.")

    def _add(self, key: str) -> None:
        blob = self._blobs.get(key)
        if self._is_untouched(key):
            if self._has_room(key, self._places.on_disk(key).stat().st_size):
                self._keep(key, self._read(key))
        elif blob:
            if self._has_room(key, blob.size):
                self._keep(key, content_of(blob, self._places.workdir))
                if key in self.end and key in self.start:
                    self._note("Taken from git, so without any change that was not committed then", key)
        elif key in self.end and key not in self._seen:
            self._note("Taken to be the work of a command, so not in the fixture", key)
        else:
            self._note("Could not be rebuilt, being changed since, not in git and never shown whole", key)

    def _has_room(self, key: str, size: int) -> bool:
        fits = size <= MAX_FILE and size + sum(map(len, self.start.values())) <= MAX_TOTAL
        if not fits:
            self._note("Left out for their size", key)
        return fits

    def _keep(self, key: str, content: bytes) -> None:
        if not can_be_named(key):
            self._note("Left out, since a scenario cannot name them", key)
        elif is_secret_file(key):
            self._note("Left out, since files of such names hold secrets", key)
        elif _NOT_FIXTURE.match(key):
            self._note("Left out, being tests or the agent's own files", key)
        elif self._has_room(key, len(content)):
            self.start[key] = content

    def _is_named(self, key: str) -> bool:
        name = key.rpartition("/")[2]
        return name in self._words or (not re.fullmatch(r"[\w.@+-]+", name) and name in self._said)

    def _is_untouched(self, key: str) -> bool:
        status = self._disk.get(key)
        # A file that is moved keeps its `mtime`.
        return status is not None and max(status.st_mtime, status.st_ctime) < self._began

    def _read(self, key: str) -> bytes:
        try:
            return self._places.on_disk(key).read_bytes()
        except OSError:
            self._note("Could not be read, so taken as empty", key)
            return b""

    def _note(self, why: str, path: str) -> None:
        self._left_out.setdefault(why, set()).add(path)


def _contents(call: MadeCall) -> tuple[bytes | None, bytes | None]:
    """The whole file before and after the call, where it shows that."""
    original = call.details.get("originalFile")
    before = after = original if original and isinstance(original, str) else None
    if call.tool == "Read":
        file = call.detail("file")
        is_whole = file.get("startLine") == 1 and file.get("numLines") == file.get("totalLines")
        before = after = file.get("content") if is_whole else None
    elif call.tool == "Write":
        after = call.input.get("content")
    else:
        old, new = str(call.input.get("old_string")), str(call.input.get("new_string"))
        after = before.replace(old, new, -1 if call.input.get("replace_all") else 1) if before else new
    return _encoded(before), _encoded(after)


def _as_shown(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _encoded(text: object) -> bytes | None:
    return text.encode(errors="replace") if isinstance(text, str) else None


def _walk(top: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Regular files, without following links."""
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - _UNLISTED)
        for path in (Path(folder, name) for name in sorted(set(names) - _UNLISTED)):
            if os.path.isfile(path) and not path.is_symlink():
                yield path.relative_to(top).as_posix(), path.stat()


def _skill_texts(places: Places) -> Iterator[str]:
    """A skill's scripts may read and write files that no call names."""
    for folder in dict.fromkeys(places.skill_folders):
        for name, status in itertools.islice(_walk(folder), SMALL_FILES):
            if status.st_size <= SMALL_BYTES and os.access(folder / name, os.R_OK):
                yield (folder / name).read_bytes().decode(errors="replace")
