"""Assertions on JSON files. The libraries for paths and schemas are imported only by a check that has one."""

import json
import re
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

from msgspec import UNSET, Meta, UnsetType

from skillprobe_runner.checks.reading import Encoding, Reading, shown_text
from skillprobe_schema import Check, Context, InputError, PathPattern, Regex, Unmeasured, Verdict, search
from skillprobe_schema.project_files import ProjectPath, located
from skillprobe_schema.storage import compact_json

if TYPE_CHECKING:
    from skillprobe_schema.documents import Node

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


class JsonValid(Check, frozen=True):
    """Some file matches the path, and each one is strict JSON."""

    type = "json_valid"
    shorthand = "path"
    path: PathPattern
    """A path or glob."""
    encoding: Encoding | UnsetType = UNSET
    """Python's name for the files' encoding, such as `latin-1`. By default UTF-8."""

    def evaluate(self, context: Context) -> Verdict:
        expected, reading = f"{self.path} is valid JSON", Reading(context.files, self.path)
        for path, flaw in reading.each(lambda path: json_flaw(context.files.read(path, self.encoding or None))):
            if flaw:
                return reading.settled(passed=False, expected=expected, found=f"{path}: {flaw}")
        return reading.after_all(passed=True, expected=expected)


def _as_json(node: "Node") -> Any:
    """Elsewhere `19.90` stays the text that was typed. Here it is a number unless it is quoted."""
    if isinstance(node.value, list):
        return [_as_json(item) for item in node.value]
    if isinstance(node.value, dict):
        return {key: _as_json(item) for key, item in node.value.items()}
    return json.loads(node.value) if not node.quoted and _NUMBER.fullmatch(node.value) else node.plain()


def _valid_query(typed: str) -> str:
    import jsonpath_rfc9535 as jsonpath

    try:
        jsonpath.compile(typed)
    except (jsonpath.JSONPathError, RecursionError) as error:
        examples = "Examples: `$.total`, `$.items[0]`, `$['first-name']`."
        raise ValueError(f"`{typed}` is not a JSONPath: {error}. {examples}") from None
    return typed


Query = Annotated[str, Meta(min_length=1, extra={"validate": _valid_query})]
Json = Annotated[Any, Meta(extra={"read": _as_json})]


class JsonMatches(Check, frozen=True):
    """Some file matches the path. In each, `at` selects something, and all that it selects is as stated."""

    type = "json_matches"
    path: PathPattern
    """A path or glob. A file that is missing or is not JSON fails."""
    at: Query = "$"
    """A JSONPath, as in RFC 9535. `$` is the whole file."""
    equals: Json = UNSET
    """The same JSON value. `19.90` is a number and `'19.90'` is text. `1` equals `1.0`, but not `true`."""
    matches: Regex | UnsetType = UNSET
    """A regex that is found in the text, or in any other value's compact JSON."""
    schema: dict[str, Json] | ProjectPath | UnsetType = UNSET
    """A JSON Schema that the value fits, or the path of a file with one. The default draft is 2020-12. `format` is not
    enforced, and a `$ref` to another file or address is an `error`.
    """
    encoding: Encoding | UnsetType = UNSET
    """Python's name for the files' encoding, such as `latin-1`. By default UTF-8."""

    def __post_init__(self) -> None:
        if self.at == "$" and all(given is UNSET for given in (self.equals, self.matches, self.schema)):
            raise ValueError("it needs `at`, `equals`, `matches` or `schema`. To ask for any JSON, use `json_valid`.")
        if self.schema is not UNSET:
            _validator(self.schema)

    def evaluate(self, context: Context) -> Verdict:
        wanted = [f"equals {compact_json(self.equals)}"] if self.equals is not UNSET else []
        wanted += [f"matches `{self.matches}`"] if self.matches else []
        wanted += [] if self.schema is UNSET else ["fits the schema"]
        expected = f"`{self.at}` in {self.path} {' and '.join(wanted) or 'exists'}"
        reading = Reading(context.files, self.path)
        for path, flaw in reading.each(lambda path: self._flaw(context.files.read(path, self.encoding or None))):
            if flaw:
                return reading.settled(passed=False, expected=expected, found=f"{path}: {flaw}")
        return reading.after_all(passed=True, expected=expected)

    def _flaw(self, text: str) -> str | None:
        import jsonpath_rfc9535 as jsonpath

        if flaw := json_flaw(text):
            return f"not JSON: {flaw}"
        validator = None if self.schema is UNSET else _validator(self.schema)
        flaw = f"nothing is at `{self.at}` in:\n{shown_text(text)}"
        try:
            for node in jsonpath.finditer(self.at, json.loads(text)):
                if not self._is_as_stated(node.value):
                    return f"{node.path()} is {shown_text(json.dumps(node.value, ensure_ascii=False))}"
                if flaw := validator and _breach(validator, node.value, node.path()):
                    return flaw
        except (jsonpath.JSONPathRecursionError, RecursionError):
            raise Unmeasured("unsupported", "the JSON is nested too deeply to be searched") from None
        return flaw

    def _is_as_stated(self, value: Any) -> bool:
        if self.equals is not UNSET and not _is_equal(value, self.equals):
            return False
        if not self.matches:
            return True
        return search(self.matches, value if isinstance(value, str) else compact_json(value)) is not None


def _is_equal(one: Any, other: Any) -> bool:
    """As JSON has it: 1 is 1.0, but not `true`."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_equal, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_equal(one[key], other[key]) for key in one)
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def _validator(given: dict[str, Any] | str) -> Any:
    import jsonschema  # type: ignore[import-untyped]
    import referencing

    from skillprobe_schema.documents import read_document

    try:
        schema = _as_json(read_document(located(given)).root) if isinstance(given, str) else given
        is_named = isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
        kind = jsonschema.validators.validator_for(schema if is_named else {}, jsonschema.Draft202012Validator)
        kind.check_schema(schema)
    except InputError as error:
        raise ValueError(f"the schema cannot be read: {error}") from None
    except jsonschema.SchemaError as error:
        raise ValueError(f"the schema is not valid at {error.json_path}: {error.message}") from None
    # With a registry of its own, it fetches nothing that a `$ref` names.
    return kind(schema, registry=referencing.Registry())


def _breach(validator: Any, value: Any, place: str) -> str | None:
    import jsonschema
    import referencing.exceptions

    try:
        error = jsonschema.exceptions.best_match(validator.iter_errors(value))
    except referencing.exceptions.Unresolvable as unknown:
        message = f"the schema refers to `{unknown.ref}`, which is not in it. No other file or address is read."
        raise Unmeasured("check_crashed", message) from None
    return error and f"at {place}{error.json_path[1:]}, {shown_text(error.message)}"


def json_flaw(text: str) -> str | None:
    try:
        # Nothing is kept of what is parsed, which takes ten times the room of its text.
        json.loads(text, parse_int=bool, parse_float=bool, parse_constant=_refuse, object_pairs_hook=bool)
    except ValueError as error:
        return str(error)
    except RecursionError:
        raise Unmeasured("unsupported", "the JSON is nested too deeply to be read") from None
    return None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
