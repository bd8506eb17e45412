"""The `expect` of a case in `cases.json`. Its paths are literal, and its texts are found in any case."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, ClassVar

from msgspec import Meta

from skillprobe_formats.reading import ForeignEntry, Reader
from skillprobe_runner.checks import Text, compile_js, json_flaw, run_bounded, shown_text
from skillprobe_runner.collect import Prompt, fixture_path
from skillprobe_runner.project import Count
from skillprobe_schema import Check, Context, Node, Unmeasured, Verdict


def _work_path(typed: str) -> str:
    """Normalize a workdir path. Here `home:` is the start of a name, not a prefix."""
    return fixture_path(f"ws:{typed}")


def _js_regex(pattern: str) -> str:
    compile_js(pattern)
    return pattern


WorkPath = Annotated[str, Meta(min_length=1, extra={"validate": _work_path})]
JsRegex = Annotated[str, Meta(min_length=1, extra={"validate": _js_regex})]


class Expect(ForeignEntry, rename="camel"):
    files_exist: tuple[WorkPath, ...] = ()
    files_absent: tuple[WorkPath, ...] = ()
    files_unchanged: tuple[WorkPath, ...] = ()
    file_contains: dict[WorkPath, tuple[Text, ...]] = {}
    file_not_contains: dict[WorkPath, tuple[Text, ...]] = {}
    file_matches: dict[WorkPath, JsRegex] = {}
    stdout_contains: tuple[Text, ...] = ()
    stdout_not_contains: tuple[Text, ...] = ()
    stdout_matches: tuple[JsRegex, ...] = ()
    json_valid: tuple[WorkPath, ...] = ()
    project_tree_unchanged: bool = False
    repeat: bool | Count = False
    judge: Prompt | None = None
    judge_files: tuple[WorkPath, ...] = ()


def checks_of(expect: Expect, seeded: Mapping[str, str], reader: Reader, node: Node) -> list[Check]:
    checks: list[Check] = [
        *map(FilesExist, expect.files_exist),
        *map(FilesAbsent, expect.files_absent),
        *(FilesUnchanged(path, seeded.get(path)) for path in expect.files_unchanged),
        *(FileContains(texts, path) for path, texts in expect.file_contains.items()),
        *(FileNotContains(texts, path) for path, texts in expect.file_not_contains.items()),
        *(FileMatches(path, pattern) for path, pattern in expect.file_matches.items()),
        *([StdoutContains(expect.stdout_contains)] if expect.stdout_contains else []),
        *([StdoutNotContains(expect.stdout_not_contains)] if expect.stdout_not_contains else []),
        *map(StdoutMatches, expect.stdout_matches),
        *map(JsonValid, expect.json_valid),
        *([ProjectTreeUnchanged()] if expect.project_tree_unchanged else []),
        *([Repeat()] if expect.repeat else []),
    ]
    if expect.judge:
        checks += reader.judge(node, criteria=(expect.judge,), files=expect.judge_files, sees=("response",))
    elif expect.judge_files:
        reader.warn(node, "`judgeFiles` does nothing without `judge`")
    return checks


class FilesExist(Check, frozen=True):
    type = "filesExist"
    path: str

    def evaluate(self, context: Context) -> Verdict:
        return Verdict(context.files.follow(self.path) is not None, f"{self.path} exists", "no such path")


class FilesAbsent(Check, frozen=True):
    type = "filesAbsent"
    path: str

    def evaluate(self, context: Context) -> Verdict:
        return Verdict(context.files.follow(self.path) is None, f"{self.path} does not exist", "it exists")


class FilesUnchanged(Check, frozen=True):
    type = "filesUnchanged"
    path: str
    seeded: str | None

    def evaluate(self, context: Context) -> Verdict:
        expected = f"{self.path} holds the text that it was seeded with"
        if self.seeded is None:
            return Verdict(False, expected, "`setup.files` does not seed it")
        if not _is_file(context, self.path):
            return Verdict(False, expected, shown(None))
        data = context.files.read_bytes(self.path)
        return Verdict(data == self.seeded.encode(), expected, shown(data.decode("utf-8", "replace")))


class _ContainsCheck(Check, frozen=True):
    wanted: ClassVar[bool] = True
    texts: tuple[str, ...]
    path: str | None = None

    def evaluate(self, context: Context) -> Verdict:
        text = file_text(context, self.path) if self.path else context.output
        wrong = [part for part in self.texts if (_folded(part) in _folded(text or "")) != self.wanted]
        verb, listed = "contains" if self.wanted else "does not contain", ", ".join(map(repr, wrong or self.texts))
        expected = f"{self.path or 'the response'} {verb} {listed}, in any case"
        return Verdict(text is not None and not wrong, expected, shown(text))


class FileContains(_ContainsCheck, frozen=True):
    type = "fileContains"


class FileNotContains(_ContainsCheck, frozen=True):
    type = "fileNotContains"
    wanted = False


class StdoutContains(_ContainsCheck, frozen=True):
    type = "stdoutContains"


class StdoutNotContains(_ContainsCheck, frozen=True):
    type = "stdoutNotContains"
    wanted = False


class FileMatches(Check, frozen=True):
    type = "fileMatches"
    path: str
    pattern: str

    def evaluate(self, context: Context) -> Verdict:
        text = file_text(context, self.path)
        return Verdict(
            text is not None and is_found(self.pattern, "", text), f"{self.path} matches `{self.pattern}`", shown(text)
        )


class StdoutMatches(Check, frozen=True):
    type = "stdoutMatches"
    pattern: str

    def evaluate(self, context: Context) -> Verdict:
        expected = f"the response matches `{self.pattern}`, in any case"
        return Verdict(is_found(self.pattern, "i", context.output), expected, shown(context.output))


class JsonValid(Check, frozen=True):
    type = "jsonValid"
    path: str

    def evaluate(self, context: Context) -> Verdict:
        text = file_text(context, self.path)
        flaw = "no such file" if text is None else json_flaw(text)
        return Verdict(flaw is None, f"{self.path} is valid JSON", flaw or "")


class ProjectTreeUnchanged(Check, frozen=True):
    type = "projectTreeUnchanged"

    def evaluate(self, context: Context) -> Verdict:
        changes = [change for change in context.changes if change.path.startswith("ws:") and not change.exempt]
        found = [*(f"{item.kind} {item.path}" for item in changes), *(f"touched {path}" for path in context.redated)]
        return Verdict(not found, "no file in the workdir is added, removed, changed or touched", "\n".join(found))


class Repeat(Check, frozen=True):
    type = "repeat"

    def evaluate(self, context: Context) -> Verdict:
        if context.rerun is None:
            raise Unmeasured("unsupported", "the prompt was not run a second time")
        found = [f"touched {path}" for path in context.rerun.touched if path.startswith("ws:")]
        found += [] if context.rerun.output.strip() else ["no answer"]
        return Verdict(not found, "a second run answers, and touches no file", "\n".join(found))


def file_text(context: Context, path: str) -> str | None:
    return context.files.read(path) if _is_file(context, path) else None


def _is_file(context: Context, path: str) -> bool:
    real = context.files.follow(path)
    return real is not None and context.files.entries[real].kind == "file"


def is_found(pattern: str, flags: str, text: str) -> bool:
    return run_bounded(compile_js(pattern, flags).search, text, pattern) is not None


def shown(text: str | None) -> str:
    return "no such file" if text is None else shown_text(text)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
