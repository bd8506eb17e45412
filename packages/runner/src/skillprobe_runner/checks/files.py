"""Assertions on the workdir and HOME, as the agent left them."""

import json
from collections.abc import Iterable
from typing import NoReturn

from skillprobe_schema import Check, Context, PathPattern, Regex, Unmeasured, Verdict, paths, search
from skillprobe_schema.checks import Text
from skillprobe_schema.evidence import Change
from skillprobe_schema.settings import Seconds

_MAX_SHOWN = 20_000


class FileExists(Check, frozen=True):
    """Some file or folder matches the path."""

    type = "file_exists"
    shorthand = "path"
    path: PathPattern

    def evaluate(self, context: Context) -> Verdict:
        found = context.files.find(self.path)
        return Verdict(bool(found), f"{self.path} exists", ", ".join(found) or "no such path")


class FileAbsent(Check, frozen=True):
    """No file or folder matches the path."""

    type = "file_absent"
    shorthand = "path"
    path: PathPattern

    def evaluate(self, context: Context) -> Verdict:
        found = context.files.find(self.path)
        return Verdict(not found, f"{self.path} does not exist", ", ".join(found))


class FileContains(Check, frozen=True):
    """The regex is found in some file that matches the path."""

    type = "file_contains"
    path: PathPattern
    pattern: Regex

    def evaluate(self, context: Context) -> Verdict:
        expected, files = f"{self.path} matches `{self.pattern}`", context.files.find_files(self.path)
        if not files:
            return Verdict(False, expected, _no_file(context, self.path))
        if any(search(self.pattern, context.files.read(path)) is not None for path in files):
            return Verdict(True, expected)
        others = f"no match in {len(files)} files. " if len(files) > 1 else ""
        return Verdict(False, expected, f"{others}{files[0]} holds:\n{context.files.read(files[0])[:_MAX_SHOWN]}")


class FileNotContains(Check, frozen=True):
    """Some file matches the path, and the regex is found in none of them."""

    type = "file_not_contains"
    path: PathPattern
    pattern: Regex

    def evaluate(self, context: Context) -> Verdict:
        expected, files = f"{self.path} does not match `{self.pattern}`", context.files.find_files(self.path)
        for path in files:
            text = context.files.read(path)
            if (match := search(self.pattern, text)) is not None:
                line_start = text.rfind("\n", 0, text.find(match)) + 1
                return Verdict(False, expected, f"{path} holds:\n{text[line_start : line_start + _MAX_SHOWN]}")
        return Verdict(bool(files), expected, "" if files else _no_file(context, self.path))


class FileUnchanged(Check, frozen=True):
    """The path was there at the start, and nothing at or under it was added, changed or deleted."""

    type = "file_unchanged"
    shorthand = "path"
    path: PathPattern

    def evaluate(self, context: Context) -> Verdict:
        expected, found = f"{self.path} is unchanged", context.files.find(self.path)
        targets = {target for path in found if (target := context.files.target(path))}
        changed = [
            change
            for change in context.changes
            if change.path == self.path
            or (not change.exempt and (paths.covers(self.path, change.path) or targets & {*paths.lineage(change.path)}))
        ]
        return Verdict(bool(found) and not changed, expected, _listed(changed) or ("" if found else "no such path"))


class JsonValid(Check, frozen=True):
    """Some file matches the path, and each one is strict JSON."""

    type = "json_valid"
    shorthand = "path"
    path: PathPattern

    def evaluate(self, context: Context) -> Verdict:
        expected, files = f"{self.path} is valid JSON", context.files.find_files(self.path)
        for path in files:
            if flaw := json_flaw(context.files.read_bytes(path)):
                return Verdict(False, expected, f"{path}: {flaw}")
        return Verdict(bool(files), expected, "" if files else _no_file(context, self.path))


class NoWritesOutside(Check, frozen=True):
    """Every file that the run added, changed or deleted lies within one of these paths."""

    type = "no_writes_outside"
    shorthand = "paths"
    paths: tuple[PathPattern, ...]

    def evaluate(self, context: Context) -> Verdict:
        outside = [
            change
            for change in context.changes
            if not change.exempt and not any(paths.covers(prefix, change.path) for prefix in self.paths)
        ]
        expected = f"no writes outside {', '.join(self.paths)}" if self.paths else "no writes at all"
        return Verdict(not outside, expected, _listed(outside))


class CommandSucceeds(Check, frozen=True):
    """This line of shell exits with 0 in the finished workdir."""

    type = "command_succeeds"
    shorthand = "command"
    runs_commands = True
    command: Text
    timeout: Seconds = 60

    def evaluate(self, context: Context) -> Verdict:
        result = context.run(self.command, self.timeout)
        if result.timed_out:
            raise Unmeasured("timeout", f"`{self.command}` had not ended after {self.timeout:g} s")
        found = f"exit code {result.exit_code}\n{result.output}".strip()
        return Verdict(result.exit_code == 0, f"`{self.command}` succeeds", found)


def json_flaw(data: bytes) -> str | None:
    try:
        json.loads(data.decode("utf-8-sig"), parse_int=str, parse_constant=_refuse)
    except ValueError as error:
        return str(error)
    return None


def _no_file(context: Context, pattern: str) -> str:
    return "only a folder, or a link that leaves the trial" if context.files.find(pattern) else "no such file"


def _listed(changes: Iterable[Change]) -> str:
    return "\n".join(f"{change.kind} {change.path}" for change in changes)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
