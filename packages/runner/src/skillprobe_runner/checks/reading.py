"""Go through the files that a check names, and keep account of those that could not be read."""

from collections.abc import Callable, Iterator
from typing import Annotated, TypeVar

from msgspec import Meta

from skillprobe_schema import Files, Unmeasured, Verdict
from skillprobe_schema.plain_text import NoText, valid_encoding

T = TypeVar("T")

Encoding = Annotated[str, Meta(min_length=1, extra={"validate": valid_encoding})]

_MAX_SHOWN = 200_000
_MAX_LISTED = 20


class Reading:
    """One file can settle a check. Otherwise it has a verdict only if every file with text in it was read."""

    def __init__(self, files: Files, pattern: str) -> None:
        self._files, self._pattern = files, pattern
        self._paths, self._gaps = files.survey(pattern, only_files=True)
        self._passed_over: list[str] = []
        self.read: list[str] = []

    def each(self, examine: Callable[[str], T]) -> Iterator[tuple[str, T]]:
        for path in self._paths:
            try:
                result = examine(path)
            except Unmeasured as error:
                if error.fault.reason != "unsupported":
                    raise
                if isinstance(error, NoText) and {"*", "?"} & set(self._pattern) and path != self._pattern:
                    self._passed_over.append(path)
                else:
                    self._gaps.append(error)
            else:
                self.read.append(path)
                yield path, result

    def settled(self, *, passed: bool, expected: str, found: str = "") -> Verdict:
        """The verdict that one file has decided."""
        notes = (f"passed over, with no text in them: {_listed(self._passed_over)}",) if self._passed_over else ()
        return Verdict(passed, expected, found, notes=notes)

    def after_all(self, *, passed: bool, expected: str, found: str = "") -> Verdict:
        """The verdict when no file has decided. With no file to read, it is a failure."""
        if self._gaps:
            causes = list(dict.fromkeys(gap.fault.message for gap in self._gaps))
            raise Unmeasured("unsupported", _listed(causes, "\n"))
        if self.read:
            return self.settled(passed=passed, expected=expected, found=found)
        if self._passed_over:
            raise NoText(f"no file that matches {self._pattern} is text: {_listed(self._passed_over)}")
        kinds = {self._files.entries[real].kind for real in map(self._files.target, self._found()) if real}
        if "other" in kinds:
            raise NoText(f"{self._pattern} is not text, but a pipe, a socket or a device")
        return Verdict(False, expected, "only a folder" if kinds else "no such file")

    def _found(self) -> list[str]:
        return self._files.survey(self._pattern).found


def whole_or_nothing(files: Files, path: str, encoding: str | None = None) -> str:
    """A file's text, to be shown. It is never cut, since a secret is redacted only if it is whole."""
    text = ""
    for piece in files.stream(path, encoding):
        text += piece
        if len(text) > _MAX_SHOWN:
            break
    return shown_text(text)


def shown_text(text: str) -> str:
    return f"over {_MAX_SHOWN:,} characters, too many to show" if len(text) > _MAX_SHOWN else text or "no text"


def _listed(items: list[str], separator: str = ", ") -> str:
    more = [f"and {len(items) - _MAX_LISTED} more"] if len(items) > _MAX_LISTED else []
    return separator.join([*items[:_MAX_LISTED], *more])
