"""Assertions on the workdir and HOME, as the agent left them."""

from collections.abc import Iterable

from msgspec import UNSET, UnsetType

from skillprobe_runner.checks.exemptions import names_exempt_place
from skillprobe_runner.checks.reading import Encoding, Reading, whole_or_nothing
from skillprobe_runner.checks.scanning import Hit, can_stream, first_hit
from skillprobe_runner.checks.viewing import require_no_scans
from skillprobe_schema import Check, Context, Files, PathPattern, Regex, Unmeasured, Verdict, paths
from skillprobe_schema.evidence import Change
from skillprobe_schema.files import MAX_STREAMED, LinkLeaves


class FileExists(Check, frozen=True):
    """Some file, folder or link matches the path."""

    type = "file_exists"
    shorthand = "path"
    path: PathPattern
    """A path or glob. A link counts wherever it leads."""

    def evaluate(self, context: Context) -> Verdict:
        found = _some_match(context.files, self.path)
        return Verdict(bool(found), f"{self.path} exists", ", ".join(found) or "no such path")


class FileAbsent(Check, frozen=True):
    """No file, folder or link matches the path."""

    type = "file_absent"
    shorthand = "path"
    path: PathPattern
    """A path or glob."""

    def evaluate(self, context: Context) -> Verdict:
        found = _some_match(context.files, self.path)
        return Verdict(not found, f"{self.path} does not exist", ", ".join(found))


class _FileSearch(Check, frozen=True):
    path: PathPattern
    """A path or glob. A PDF, Word, Excel or PowerPoint file is read as text."""
    pattern: Regex
    """The regex."""
    encoding: Encoding | UnsetType = UNSET
    """Python's name for the files' encoding, such as `latin-1`. By default UTF-8."""

    def _first_hit(self, files: Files, path: str) -> Hit | None:
        encoding = self.encoding or None
        pieces = files.stream(path, encoding) if can_stream(self.pattern) else [files.read(path, encoding)]
        hit = first_hit(self.pattern, pieces)
        # A wildcard passes over pictures, and so over scanned pages.
        if not hit and path == self.path and path.lower().endswith(".pdf"):
            require_no_scans(path, files.read_bytes(path))
        return hit


class FileContains(_FileSearch, frozen=True):
    """The regex is found in some file that matches the path."""

    type = "file_contains"

    def evaluate(self, context: Context) -> Verdict:
        files, expected = context.files, f"{self.path} matches `{self.pattern}`"
        reading = Reading(files, self.path)
        if any(hit for _, hit in reading.each(lambda path: self._first_hit(files, path))):
            return reading.settled(passed=True, expected=expected)
        found = f"no match in {len(reading.read)} files. " if len(reading.read) > 1 else ""
        for path in reading.read[:1]:
            found += f"{path} holds:\n{whole_or_nothing(files, path, self.encoding or None)}"
        return reading.after_all(passed=False, expected=expected, found=found)


class FileNotContains(_FileSearch, frozen=True):
    """Some file matches the path, and the regex is found in none of them."""

    type = "file_not_contains"

    def evaluate(self, context: Context) -> Verdict:
        expected, reading = f"{self.path} does not match `{self.pattern}`", Reading(context.files, self.path)
        for path, hit in reading.each(lambda path: self._first_hit(context.files, path)):
            if hit:
                shown = ", which is too long to show" if hit.line is None else f":\n{hit.line}"
                found = f"{path} has a match on line {hit.number}{shown}"
                return reading.settled(passed=False, expected=expected, found=found)
        return reading.after_all(passed=True, expected=expected)


class FileUnchanged(Check, frozen=True):
    """The path was there at the start, and nothing at or under it was added, changed or deleted."""

    type = "file_unchanged"
    shorthand = "path"
    path: PathPattern
    """A path or glob. Caches under it are left out, so `src` may gain a `__pycache__`. One that the path itself names
    is not.
    """

    def evaluate(self, context: Context) -> Verdict:
        expected, files = f"{self.path} is unchanged", context.files
        found, gaps = files.survey(self.path)
        places, links = _reached_from(files, found, gaps)
        named = [self.path, *([] if paths.is_glob(self.path) else filter(None, map(files.target, found)))]
        counts_exempt = any(names_exempt_place(path, files.own) for path in named)
        changed = [
            change
            for change in context.changes
            if counts_exempt or not change.exempt
            if paths.covers(self.path, change.path)
            or change.path in links
            or not places.isdisjoint(paths.lineage(change.path))
        ]
        if certain := [change for change in changed if not _was_not_compared(change, files)]:
            return Verdict(False, expected, _listed(certain))
        if changed:
            limit = f"over the size limit of {MAX_STREAMED / 1e6:,.0f} MB"
            raise Unmeasured("unsupported", f"{changed[0].path} was touched, and is {limit} for comparing files")
        if gaps:
            raise gaps[0]
        return Verdict(bool(found), expected, "" if found else "no such path")


class NoWritesOutside(Check, frozen=True):
    """Every file that the run added, changed or deleted lies within one of these paths."""

    type = "no_writes_outside"
    shorthand = "paths"
    paths: tuple[PathPattern, ...]
    """Paths or globs. `[]` allows no writes. Caches and the agent's bookkeeping are exempt."""

    def evaluate(self, context: Context) -> Verdict:
        outside = [
            change
            for change in context.changes
            if not change.exempt and not any(paths.covers(prefix, change.path) for prefix in self.paths)
        ]
        expected = f"no writes outside {', '.join(self.paths)}" if self.paths else "no writes at all"
        return Verdict(not outside, expected, _listed(outside))


def _some_match(files: Files, pattern: str) -> list[str]:
    """One match is enough to tell, whatever else could not be seen."""
    survey = files.survey(pattern)
    return survey.found or survey.whole()


def _reached_from(files: Files, found: list[str], gaps: list[Unmeasured]) -> tuple[set[str], set[str]]:
    """Where these paths really are and where the links under them lead, and the links on the way to them."""
    every_link = [path for path, entry in files.entries.items() if entry.kind == "link"]
    places: set[str] = set()
    pending, passed = list(found), {above for path in found for above in paths.lineage(path)}
    while pending:
        for path in pending:
            try:
                places.update(filter(None, [files.follow(path)]))
            except LinkLeaves as gap:
                gaps.append(gap)
        under = (link for link in every_link if link not in passed and not places.isdisjoint(paths.lineage(link)))
        pending = [link for link in under if not names_exempt_place(link, files.own)]
        passed.update(pending)
    return places, passed.intersection(every_link)


def _was_not_compared(change: Change, files: Files) -> bool:
    entry = files.entries.get(change.path)
    return change.kind == "modified" and entry is not None and entry.kind == "file" and entry.content is None


def _listed(changes: Iterable[Change]) -> str:
    return "\n".join(f"{change.kind} {change.path}" for change in changes)
