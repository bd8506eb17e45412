"""Read YAML and JSON into nodes that keep their line and their text as typed, within stated limits."""

import contextlib
import json
import re
from pathlib import Path
from typing import Any, Self

import yaml
from msgspec import Struct

from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.storage import parse_json

MAX_BYTES = 5_000_000
MAX_NODES = 1_000_000
MAX_DEPTH = 100
# Aliases can repeat one long text without adding many nodes.
MAX_EXPANDED_CHARACTERS = 50_000_000

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_WORDS |= {"True": True, "TRUE": True, "False": False, "FALSE": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?")
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}\n]|[^\s\[\]{},:"]+')
_LINE_BREAK = re.compile(r"\r\n|[\n\r\x85\u2028\u2029]")
_CUT_OFF = re.compile(r"[ \t]+(#\w+)")
_IN_CURLY_QUOTES = re.compile("“[^“”]*”|‘[^‘’]*’")
_SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_HINTS = {
    "invalid Unicode character escape": "It is half of a pair, or no character. Type the character itself.",
    "mapping values are not allowed": "Quote text that holds `: `.",
    "nesting depth": f"It is nested deeper than the limit of {MAX_DEPTH}.",
    "unknown escape character": "Inside double quotes a backslash starts an escape: use single quotes.",
    "hexdecimal number": "Inside double quotes a backslash starts an escape: use single quotes.",
    "tab character": "Indent with spaces; if a text block starts with a tab, open it with `|2`.",
    "cannot start any token": "Indent with spaces, not tabs, and quote text that starts with `@`, `%` or a backtick.",
    "did not find expected": "Check the indentation, and quote text that starts with `[`, `{`, `*` or a quote.",
}


class Line(int):
    """A line that names its file, for a node that is merged into another file's document."""

    file: Path

    def __new__(cls, number: int, file: Path) -> Self:
        line = super().__new__(cls, number)
        line.file = file
        return line


class Node(Struct, gc=False):
    """A YAML or JSON value that keeps its line. A scalar stays text, as typed, until `plain` reads it."""

    value: "str | list[Node] | dict[str, Node]"
    line: int
    quoted: bool = False
    key_line: int = 0

    @property
    def is_null(self) -> bool:
        return not self.quoted and self.value in ("", "~", "null")

    def get(self, key: str) -> "Node | None":
        return self.value.get(key) if isinstance(self.value, dict) else None

    def plain(self) -> Any:
        """Ordinary Python data. A scalar stays text unless it reads back exactly as typed: `no` and `1.10` do."""
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        if self.quoted:
            return self.value
        if _NUMBER.fullmatch(self.value) and str(number := json.loads(self.value)) == self.value:
            return number
        return _WORDS.get(self.value, self.value)


class Document(Struct):
    """A parsed YAML or JSON file."""

    path: Path
    root: Node
    problems: list[Problem]
    """Faults that did not stop the reading, such as a duplicate key."""


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise _refusal(path, None, "not a file")
        if path.stat().st_size > MAX_BYTES:
            raise _refusal(path, None, f"the file is over the limit of {MAX_BYTES // 1_000_000} MB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _refusal(path, line, "the file is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except OSError as error:
        raise _refusal(path, None, f"cannot read the file: {error.strerror}") from None


def read_document(path: Path) -> Document:
    parse = parse_json_document if path.suffix.lower() == ".json" else parse_yaml_document
    return parse(read_text(path), path)


def parse_yaml_document(text: str, path: Path, *, lenient: bool = False) -> Document:
    """If `lenient`, tags and keys that are not text are passed over, and the last of two equal keys wins."""
    text = _with_pairs_joined(text)
    tree, lines = _Tree(path, merge_keys=True, lenient=lenient), _LINE_BREAK.split(text) if "#" in text else None
    has_curly_quotes = "“" in text or "‘" in text
    try:
        # Events, because the C composer recurses without bound and `load` expands aliases without bound.
        for event in iter(yaml.CSafeLoader(text).get_event, None):
            line = event.start_mark.line + 1  # type: ignore[union-attr]
            if isinstance(event, yaml.ScalarEvent):
                if event.tag and event.tag.startswith("!") and not lenient:
                    raise _refusal(path, line, f"`{event.tag}` is read as a YAML tag. Quote the text.")
                tree.scalar(Node(event.value, line, bool(event.style or event.tag)), event.anchor)
                if lines and event.value and not event.style and (end := event.end_mark):
                    tree.note_comment(lines[end.line], end.column, end.line + 1)
                if has_curly_quotes and not event.style:
                    tree.note_curly_quotes(event.value, line)
            elif isinstance(event, yaml.CollectionStartEvent):
                tree.open(Node({} if isinstance(event, yaml.MappingStartEvent) else [], line), event.anchor)
            elif isinstance(event, yaml.CollectionEndEvent):
                tree.close()
            elif isinstance(event, yaml.AliasEvent):
                tree.alias(event.anchor or "", line)
    except yaml.MarkedYAMLError as error:
        hint = next((hint for sign, hint in _HINTS.items() if sign in str(error.problem)), "")
        mark = error.context_mark if "end of stream" in str(error.problem) else error.problem_mark
        hint = _pasting_hint(text, mark.line + 1 if mark else 1) or hint
        raise _refusal(path, mark.line + 1 if mark else None, f"not valid YAML: {error.problem}. {hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise _refusal(path, line, f"not valid YAML: {error.reason}. Save the file as plain UTF-8 text.") from None
    return tree.document()


def _with_pairs_joined(text: str) -> str:
    """JSON escapes an emoji as two surrogates, which libyaml refuses. Only in double quotes are they escapes."""
    if not re.search(_SURROGATE_PAIR, text):
        return text

    def joined(escape: re.Match[str]) -> str:
        return "\\U" + format(ord(json.loads(f'"{escape[1]}"')), "08x") if escape[1] else escape[0]

    text, parts, done = text.removeprefix("\ufeff"), [], 0
    same_length = re.sub(_SURROGATE_PAIR, r"\\u0020\\u0020", text)
    with contextlib.suppress(yaml.YAMLError):  # The parse that follows reports it.
        for token in iter(yaml.CSafeLoader(same_length).get_token, None):
            if isinstance(token, yaml.ScalarToken) and token.style == '"':
                start, end = token.start_mark.index, token.end_mark.index
                parts += [text[done:start], re.sub(rf"({_SURROGATE_PAIR})|\\.", joined, text[start:end])]
                done = end
    return "".join(parts) + text[done:]


def parse_json_document(text: str, path: Path) -> Document:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        hint = _pasting_hint(text, error.lineno) or "JSON allows no comments, single quotes or trailing commas."
        raise _refusal(path, error.lineno, f"not valid JSON: {error.msg}. {hint}") from None
    except RecursionError:
        raise _refusal(path, None, f"nested deeper than the limit of {MAX_DEPTH}") from None
    tree, line = _Tree(path, merge_keys=False), 1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token in ("{", "["):
            tree.open(Node({} if token == "{" else [], line))
        elif token in ("}", "]"):
            tree.close()
        elif token[0] == '"':
            tree.scalar(Node(parse_json(token.encode()), line, quoted=True))
        else:
            tree.scalar(Node(token, line))
    return tree.document()


def _pasting_hint(text: str, line: int) -> str | None:
    """Causes that the parser's own message hides, in text copied from a page or a chat."""
    if not text.strip():
        return "The file is empty."
    if text.lstrip().startswith("```"):
        return "Remove the Markdown code fence around it."
    for number, content in list(enumerate(_LINE_BREAK.split(text), 1))[max(line - 2, 0) : line]:
        if re.search(r"(^ *-?|:)[\xa0\u3000]", content):
            return f"Line {number} has a no-break or full-width space where a plain one is needed."
        if re.search(r"(^|[{\[,:])\s*“", content):
            return f"Line {number} has curly quotes where straight ones are needed."
    return None


def _refusal(path: Path, line: int | None, message: str) -> InputError:
    return InputError(Problem(file=str(path), line=line, message=message.strip()))


class _Part(Struct):
    """A node with its weight once aliases are expanded."""

    node: Node
    anchor: str | None = None
    nodes: int = 1
    characters: int = 0
    height: int = 0
    pending_key: Node | None = None


class _Tree:
    def __init__(self, path: Path, *, merge_keys: bool, lenient: bool = False) -> None:
        self._path = path
        self._merge_keys, self._lenient = merge_keys, lenient
        self._documents: list[Node] = []
        self._open = [_Part(Node(self._documents, 1))]
        self._anchors: dict[str, _Part] = {}
        self._problems: list[Problem] = []

    def scalar(self, node: Node, anchor: str | None = None) -> None:
        self._add(_Part(node, anchor, 1, len(node.value)))

    def open(self, node: Node, anchor: str | None = None) -> None:
        self._check_depth(1, node.line)
        self._open.append(_Part(node, anchor, height=1))

    def close(self) -> None:
        self._add(self._open.pop())

    def alias(self, anchor: str, line: int) -> None:
        part = self._anchors.get(anchor)
        if part is None:
            raise _refusal(self._path, line, f"`*{anchor}` names no anchor. Quote text that starts with `*`.")
        self._check_depth(part.height, line)
        self._add(_Part(Node(part.node.value, line, part.node.quoted), None, part.nodes, part.characters, part.height))

    def note_comment(self, content: str, column: int, line: int) -> None:
        """`prompt: Review PR #12` is valid, and silently loses its number."""
        if cut := _CUT_OFF.match(content, column):
            message = f"`{cut[1]}` starts a comment. Quote the text if it belongs there, or put a space after `#`."
            self._problems.append(Problem(severity="warning", file=str(self._path), line=line, message=message))

    def note_curly_quotes(self, value: str, line: int) -> None:
        """`output_not_contains: “TODO”` is valid, and holds whatever the response says."""
        if _IN_CURLY_QUOTES.fullmatch(value):
            message = f"the curly quotes of {value} are part of the text. Use straight ones, or put those around it."
            self._problems.append(Problem(severity="warning", file=str(self._path), line=line, message=message))

    def document(self) -> Document:
        filled = [node for node in self._documents if not node.is_null]
        if len(filled) > 1:
            advice = "Give it its own file, or list several scenarios under `each`."
            raise _refusal(self._path, filled[1].line, f"a second YAML document starts here. {advice}")
        return Document(self._path, filled[0] if filled else Node("", 1), self._problems)

    def _check_depth(self, height: int, line: int) -> None:
        if len(self._open) - 1 + height > MAX_DEPTH:
            raise _refusal(self._path, line, f"nested deeper than the limit of {MAX_DEPTH}")

    def _add(self, part: _Part) -> None:
        parent, node = self._open[-1], part.node
        if part.anchor:
            self._anchors[part.anchor] = part
        parent.nodes += part.nodes
        parent.characters += part.characters
        if part.height >= parent.height:
            parent.height = part.height + 1
        if parent.nodes > MAX_NODES or parent.characters > MAX_EXPANDED_CHARACTERS:
            limits = f"{MAX_NODES:,} nodes or {MAX_EXPANDED_CHARACTERS:,} characters"
            raise _refusal(self._path, node.line, f"over the limit of {limits} once aliases are expanded")
        siblings = parent.node.value
        if isinstance(siblings, list):
            siblings.append(node)
        elif parent.pending_key is None:
            parent.pending_key = node
        elif isinstance(siblings, dict):
            self._set(siblings, parent.pending_key, node)
            parent.pending_key = None

    def _set(self, mapping: dict[str, Node], key: Node, node: Node) -> None:
        if self._lenient and not (key.value == "<<" and isinstance(node.value, dict)):
            mapping[str(key.value)] = node
            return
        if not isinstance(key.value, str):
            raise _refusal(self._path, key.line, "a key must be text. Quote a value that starts with `{` or `[`.")
        if key.value == "<<" and self._merge_keys and not key.quoted:
            self._merge(mapping, node)
        elif (first := mapping.get(key.value)) and first.key_line:
            message = f"duplicate key `{key.value}`, first given on line {first.key_line}"
            self._problems.append(Problem(file=str(self._path), line=key.line, message=message))
        else:
            node.key_line = key.line
            mapping[key.value] = node

    def _merge(self, mapping: dict[str, Node], node: Node) -> None:
        for source in node.value if isinstance(node.value, list) else [node]:
            if not isinstance(source.value, dict):
                raise _refusal(self._path, source.line, "`<<` merges mappings only")
            for name, item in source.value.items():
                # With no key line, a merged entry may be overridden without counting as a duplicate.
                mapping.setdefault(name, Node(item.value, item.line, item.quoted))
