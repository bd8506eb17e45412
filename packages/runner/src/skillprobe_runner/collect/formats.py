"""Which files are tests, and who reads them, according to the installed loaders."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from skillprobe_schema.documents import Document, read_document
from skillprobe_schema.extensions import Loader

YAML = (".yaml", ".yml")
TEST_SUFFIXES = (*YAML, ".json")


class Formats:
    def __init__(self, loaders: Sequence[Loader]) -> None:
        self._loaders = loaders
        self.own_loader = loaders[-1]
        self.suite_folders = {name for loader in loaders for name in loader.suite_folders}
        self.case_files = {name: loader.case_files for loader in reversed(loaders) for name in loader.case_files}
        self._ignored = {name for loader in loaders for name in loader.ignored_files}
        self._readers = [(pattern, loader) for loader in loaders for pattern in loader.file_patterns]

    def may_be_a_test(self, name: str, suffixes: Sequence[str] = TEST_SUFFIXES) -> bool:
        return name not in self._ignored and (Path(name).suffix.lower() in suffixes or bool(self._reader_of(name)))

    def main_file(self, path: Path) -> Path:
        """Return the file to load for `path`, so that a case made of several files is loaded once."""
        siblings = map(path.with_name, self.case_files.get(path.name, ()))
        return next(filter(os.path.isfile, siblings), path)

    def read(self, path: Path) -> Document:
        reader = self._reader_of(path.name)
        return reader.read(path) if reader else read_document(path)

    def loader_of(self, document: Document) -> Loader | None:
        return next((loader for loader in self._loaders if loader.recognises(document)), None)

    def looks_like_a_test(self, path: Path) -> bool:
        """Tell a broken test, which the user must hear of, from a file that is no test at all."""
        try:
            if not path.is_file():
                return False
            with path.open("rb") as file:
                # Without its zero bytes, UTF-16 shows its keys too.
                start = file.read(100_000).replace(b"\0", b"").lstrip(b"\xff\xfe")
            return any(loader.resembles(path, start.decode(errors="replace")) for loader in self._loaders)
        except OSError:
            return False

    def _reader_of(self, name: str) -> Loader | None:
        return next((loader for pattern, loader in self._readers if fnmatchcase(name, pattern)), None)


def has_key(text: str, *, in_yaml: str = "(?!)", in_json: str = "(?!)") -> bool:
    """Search unparsed text for a top-level YAML key, or a JSON key in straight or curly quotes. Both are regexes."""
    return bool(re.search(rf'^\ufeff?(?:{in_yaml}):|["“](?:{in_json})["”]\s*:', text, re.MULTILINE))
