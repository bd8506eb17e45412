"""Turn document nodes into typed structs, collecting every problem with its line.

The types drive it, so one class gives validation, messages and the editor's JSON Schema. Two conveniences hold
everywhere: one value may stand for a list of one, and a struct with a `shorthand` may be given as that field alone.
"""

import functools
import math
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from msgspec import Meta, inspect

from skillprobe_schema.checks import Check
from skillprobe_schema.crashes import CRASHES, describe_crash
from skillprobe_schema.documents import Line, Node
from skillprobe_schema.problems import Problem, nearest, suggest
from skillprobe_schema.project_files import ProjectFile

T = TypeVar("T")

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_LISTS = (inspect.VarTupleType, inspect.ListType)
_MAPPINGS = (inspect.StructType, inspect.DictType)

type_info = functools.cache(inspect.type_info)


def _as_boolean(value: bool | str) -> bool | str:
    return _BOOLEANS.get(str(value).lower(), value)


# Unlike a plain `bool | str`, this takes `no`, `on` and a quoted "true" as booleans.
BoolOrText = Annotated[bool | str, Meta(extra={"validate": _as_boolean})]


class _InvalidError(Exception):
    """The problem has been recorded; the enclosing value cannot be built."""


class Decoder:
    def __init__(self, file: str | None, checks: Mapping[str, type[Check]] | None = None) -> None:
        self.problems: list[Problem] = []
        self.reported_keys: set[str] = set()
        """Keys that a problem already covers: invalid, misplaced, or offered for a misspelling."""
        self.locate: Callable[[str, int], Path | None] = self._beside_the_file
        """Finds a file that a check names on some line, or reports that it cannot."""
        self._file = file
        self._checks = checks or {}

    def decode(self, node: Node, target: type[T], label: str) -> T | None:
        """Return the value, or record its problems and return None."""
        return cast(T | None, self.decode_as(node, type_info(cast(Any, target)), label))

    def decode_as(self, node: Node, kind: inspect.Type, label: str) -> Any:
        try:
            return self._value(node, kind, label)
        except _InvalidError:
            return None

    def fields(self, node: Node, target: type[Any], label: str) -> dict[str, Any]:
        """Return the fields of a struct that are given and valid."""
        try:
            return self._fields(node, cast(inspect.StructType, type_info(cast(Any, target))), label)[0]
        except _InvalidError:
            return {}

    def error(self, line: int, message: str) -> Exception:
        self.problems.append(Problem(file=self._file_of(line), line=int(line) or None, message=message))
        return _InvalidError()

    def warn(self, line: int, message: str) -> None:
        problem = Problem(severity="warning", file=self._file_of(line), line=int(line) or None, message=message)
        self.problems.append(problem)

    def _file_of(self, line: int) -> str | None:
        return str(line.file) if isinstance(line, Line) else self._file

    def _value(self, node: Node, kind: inspect.Type, label: str) -> Any:
        if isinstance(kind, inspect.StrType):
            return self._text(node, kind, label)
        if isinstance(kind, inspect.Metadata):
            return self._validated(node, kind, label)
        if isinstance(kind, inspect.StructType):
            return self._check(node) if kind.cls is Check else self._struct(node, kind, label)
        if isinstance(kind, _LISTS):
            return self._list(node, kind, label)
        if isinstance(kind, inspect.DictType):
            return self._dict(node, kind, label)
        if isinstance(kind, inspect.UnionType):
            return self._union(node, kind, label)
        if isinstance(kind, inspect.AnyType):
            return node.plain()
        return self._scalar(node, kind, label)

    def _validated(self, node: Node, kind: inspect.Metadata, label: str) -> Any:
        value, extra = self._value(node, kind.type, label), kind.extra or {}
        if "read" in extra:
            return extra["read"](node)
        if "locate" in extra and isinstance(value, str):
            return self._project_file(value, node.line)
        if value is not None and "advise" in extra and (advice := extra["advise"](value)):
            self.warn(node.line, f"`{label}`: {advice}")
        try:
            return extra["validate"](value) if value is not None and "validate" in extra else value
        except ValueError as error:
            raise self.error(node.line, f"`{label}`: {error}") from None

    def _project_file(self, typed: str, line: int) -> ProjectFile:
        path = self.locate(typed, line)
        if path is None:
            raise _InvalidError
        return ProjectFile.at(typed, path)

    def _beside_the_file(self, typed: str, line: int) -> Path | None:
        path = Path(self._file or "").parent / typed
        if not os.path.exists(path):
            raise self.error(line, f"`{typed}` is not a file or folder. Tried {path}.")
        return path

    def _text(self, node: Node, kind: inspect.StrType, label: str) -> str:
        if not isinstance(node.value, str):
            hint = "Quote text that holds `: ` or starts with `[` or `{`."
            raise self.error(node.line, f"`{label}` must be text, not {_shape(node)}. {hint}")
        if kind.min_length and not node.value:
            raise self.error(node.line, f"`{label}` is empty. If its text starts with `#`, quote it.")
        return node.value

    def _scalar(self, node: Node, kind: inspect.Type, label: str) -> Any:
        try:
            return _parse_scalar(node, kind)
        except ValueError:
            choices = [str(value) for value in kind.values] if isinstance(kind, inspect.LiteralType) else []
            meant = isinstance(node.value, str) and nearest(node.value, choices)
            hint = f" Did you mean `{meant}`?" if meant else ""
            raise self.error(node.line, f"`{label}` must be {_wanted(kind)}, not {_shape(node)}.{hint}") from None

    def _union(self, node: Node, kind: inspect.UnionType, label: str) -> Any:
        if node.is_null and kind.includes_none:
            return None
        options = [option for option in kind.types if not isinstance(option, inspect.NoneType)]
        fitting = [option for option in options if _fits(node, bare(option))]
        if texts := [option for option in fitting if isinstance(bare(option), inspect.StrType)]:
            fitting = _lossless(node, [option for option in fitting if option not in texts]) or texts
        if fitting or len(options) == 1:
            return self._value(node, (fitting or options)[0], label)
        wanted = " or ".join(_wanted(bare(option)) for option in options)
        raise self.error(node.line, f"`{label}` must be {wanted}, not {_shape(node)}.")

    def _list(self, node: Node, kind: inspect.VarTupleType | inspect.ListType, label: str) -> Any:
        # Where the list cannot be empty, `null` is the text that was typed.
        is_empty = node.is_null and (node.value == "" or not kind.min_length)
        items = node.value if isinstance(node.value, list) else [] if is_empty else [node]
        if kind.min_length and not items:
            raise self.error(node.line, f"`{label}` is empty: give at least one. Quote text that starts with `#`.")
        values = self._all([(item, kind.item_type, label) for item in items])
        return values if isinstance(kind, inspect.ListType) else tuple(values)

    def _dict(self, node: Node, kind: inspect.DictType, label: str) -> dict[Any, Any]:
        pairs: list[tuple[Node, inspect.Type, str]] = []
        for key, item in self._mapping(node, label).items():
            pairs += [(Node(key, item.key_line or item.line, True), kind.key_type, label), (item, kind.value_type, key)]
        values = self._all(pairs)
        result = dict(zip(values[::2], values[1::2], strict=True))
        if len(result) * 2 < len(values):
            repeated = next(key for key in result if values[::2].count(key) > 1)
            raise self.error(node.line, f"`{label}` names `{repeated}` twice")
        return result

    def _all(self, wanted: list[tuple[Node, inspect.Type, str]]) -> list[Any]:
        """Decode every item before giving up, so that all their problems are shown at once."""
        values = []
        for node, kind, label in wanted:
            try:
                values.append(self._value(node, kind, label))
            except _InvalidError:
                continue
        if len(values) < len(wanted):
            raise _InvalidError
        return values

    def _mapping(self, node: Node, label: str, keys: Collection[str] = ()) -> dict[str, Node]:
        if node.is_null:
            return {}
        if not isinstance(node.value, dict):
            known = f" Its keys are: {', '.join(sorted(keys))}." if keys else ""
            raise self.error(node.line, f"`{label}` must be a mapping of keys to values, not {_shape(node)}.{known}")
        return node.value

    def _struct(self, node: Node, kind: inspect.StructType, label: str) -> Any:
        values, complete = self._fields(node, kind, label)
        if not complete:
            raise _InvalidError
        try:
            return kind.cls(**values)
        except ValueError as error:
            raise self.error(node.line, f"`{label}`: {error}") from None

    def _fields(self, node: Node, kind: inspect.StructType, label: str) -> tuple[dict[str, Any], bool]:
        if not isinstance(node.value, dict) and (short := shorthand_field(kind)):
            if node.value == "" and node.is_null and not short.required:
                return {}, True
            return {short.name: self._value(node, short.type, label)}, True
        fields = _fields_of(kind.cls)
        given = self._mapping(node, label, fields)
        values, meant = {}, set()
        for key, item in given.items():
            if key not in fields:
                meant.add(nearest(key, fields) or key)
                self.reported_keys |= {key, *meant}
                self.error(item.key_line or item.line, f"unknown key `{key}` in `{label}`. {suggest(key, fields)}")
                continue
            try:
                values[fields[key].name] = self._value(item, fields[key].type, key)
            except _InvalidError:
                self.reported_keys.add(key)
        missing = [key for key in _required_keys(kind.cls) if key not in given]
        for key in missing:
            if key not in meant:
                self.error(node.line, f"`{label}` needs the key `{key}`")
        return values, len(values) == len(given) and not missing

    def _check(self, node: Node) -> Any:
        entries = {node.value: Node("", node.line)} if isinstance(node.value, str) else node.value
        if not isinstance(entries, dict) or len(entries) != 1:
            hint = "Start each with `- `, and indent its arguments under it."
            raise self.error(node.line, f"an assertion is one `type: argument` pair. {hint}")
        [(name, argument)] = entries.items()
        if name not in self._checks:
            self.reported_keys.add(name)
            raise self.error(node.line, f"unknown assertion `{name}`. {suggest(name, self._checks)}")
        try:
            return self._value(argument, type_info(cast(Any, self._checks[name])), name)
        except _InvalidError:
            raise
        except CRASHES as error:
            raise self.error(node.line, f"`{name}` could not be read: {describe_crash(error)}") from None


def bare(kind: inspect.Type) -> inspect.Type:
    return kind.type if isinstance(kind, inspect.Metadata) else kind


@functools.cache
def _fields_of(struct: Any) -> dict[str, inspect.Field]:
    return {field.encode_name: field for field in cast(inspect.StructType, type_info(struct)).fields}


@functools.cache
def _required_keys(struct: Any) -> list[str]:
    return [key for key, field in _fields_of(struct).items() if field.required]


def shorthand_field(kind: inspect.StructType) -> inspect.Field | None:
    name = getattr(kind.cls, "shorthand", None)
    return next((field for field in kind.fields if field.name == name), None)


def _fits(node: Node, kind: inspect.Type) -> bool:
    if isinstance(kind, _LISTS):
        return isinstance(node.value, list)
    if isinstance(kind, _MAPPINGS):
        return isinstance(node.value, dict)
    if isinstance(kind, inspect.StrType):
        return isinstance(node.value, str)
    try:
        _parse_scalar(node, kind)
    except ValueError:
        return False
    return True


def _lossless(node: Node, options: list[inspect.Type]) -> list[inspect.Type]:
    """Return the scalar types that read the node as typed, best first. None does for "700", 007 or `no`."""
    typed = node.plain()
    parsed = [(option, _parse_scalar(node, bare(option))) for option in options]
    exact = [option for option, value in parsed if value == typed and type(value) is type(typed)]
    return exact or [option for option, value in parsed if value == typed and isinstance(value, float)]


def _parse_scalar(node: Node, kind: inspect.Type) -> Any:
    text = node.value
    if not isinstance(text, str):
        raise ValueError
    if isinstance(kind, inspect.BoolType) and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if isinstance(kind, inspect.LiteralType):
        return kind.values[[str(value) for value in kind.values].index(text)]
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        number = int(text.removesuffix(".0")) if isinstance(kind, inspect.IntType) else float(text)
        too_low = (kind.ge is not None and number < kind.ge) or (kind.gt is not None and number <= kind.gt)
        too_high = (kind.le is not None and number > kind.le) or (kind.lt is not None and number >= kind.lt)
        if abs(number) < 1e18 and math.isfinite(number) and not too_low and not too_high:
            return number
    raise ValueError


def _wanted(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        bounds = {"at least": kind.ge, "over": kind.gt, "at most": kind.le, "under": kind.lt}
        limits = " and ".join(f"{word} {bound}" for word, bound in bounds.items() if bound is not None)
        return f"a {'whole ' if isinstance(kind, inspect.IntType) else ''}number{f' ({limits})' if limits else ''}"
    if isinstance(kind, inspect.LiteralType):
        return " or ".join(f"`{value}`" for value in kind.values)
    if isinstance(kind, inspect.BoolType):
        return "true or false"
    return "a list" if isinstance(kind, _LISTS) else "a mapping" if isinstance(kind, _MAPPINGS) else "text"


def _shape(node: Node) -> str:
    if isinstance(node.value, str):
        return f"`{node.value[:60]}`" if node.value else "nothing"
    return "a list" if isinstance(node.value, list) else "a mapping"
