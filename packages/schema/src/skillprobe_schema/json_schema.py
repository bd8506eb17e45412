"""JSON Schema for editors, from the same types that the decoder reads, with the same conveniences."""

import inspect as python_inspect
from collections.abc import Mapping
from typing import Any, cast

from msgspec import inspect

from skillprobe_schema.checks import Check
from skillprobe_schema.decoding import shorthand_field, type_info
from skillprobe_schema.descriptions import description_of

Schema = dict[str, Any]


def json_schema(target: type[Any], checks: Mapping[str, type[Check]]) -> Schema:
    writer = _Writer(checks)
    root = writer.describe(type_info(cast(Any, target)))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": writer.definitions}


class _Writer:
    def __init__(self, checks: Mapping[str, type[Check]]) -> None:
        self._checks = checks
        self._names: dict[type, str] = {}
        self.definitions: dict[str, Schema] = {}

    def describe(self, kind: inspect.Type) -> Schema:
        if isinstance(kind, inspect.Metadata):
            return self.describe(kind.type) | (kind.extra_json_schema or {})
        if isinstance(kind, inspect.StructType):
            return self._reference(kind)
        if isinstance(kind, inspect.UnionType):
            return {"anyOf": [self.describe(option) for option in kind.types]}
        if isinstance(kind, inspect.VarTupleType | inspect.ListType):
            item = self.describe(kind.item_type)
            return {"anyOf": [{"type": "array", "items": item, "minItems": kind.min_length or 0}, item]}
        if isinstance(kind, inspect.DictType):
            return {"type": "object", "additionalProperties": self.describe(kind.value_type)}
        return _scalar(kind)

    def _reference(self, kind: inspect.StructType) -> Schema:
        if kind.cls not in self._names:
            name = kind.cls.__name__
            self._names[kind.cls] = name = name if name not in self.definitions else f"{name}{len(self._names)}"
            self.definitions[name] = {}
            self.definitions[name] = self._any_check() if kind.cls is Check else self._struct(kind)
        return {"$ref": f"#/$defs/{self._names[kind.cls]}"}

    def _any_check(self) -> Schema:
        kinds = {name: cast(inspect.StructType, type_info(cast(Any, cls))) for name, cls in self._checks.items()}
        pair = {
            "type": "object",
            "properties": {name: self.describe(kind) for name, kind in kinds.items()},
            "additionalProperties": False,
            "minProperties": 1,
            "maxProperties": 1,
        }
        alone = [name for name, kind in kinds.items() if not any(field.required for field in kind.fields)]
        return {"anyOf": [pair, {"enum": alone}]} if alone else pair

    def _field(self, kind: inspect.StructType, field: inspect.Field) -> Schema:
        description = description_of(kind.cls, field)
        return self.describe(field.type) | ({"description": description} if description else {})

    def _struct(self, kind: inspect.StructType) -> Schema:
        schema: Schema = {
            "type": "object",
            "properties": {field.encode_name: self._field(kind, field) for field in kind.fields},
            "required": [field.encode_name for field in kind.fields if field.required],
            "additionalProperties": False,
        }
        # What a loader demands of several keys together, which their types cannot say.
        schema |= getattr(kind.cls, "json_schema_rules", {})
        if short := shorthand_field(kind):
            schema = {"anyOf": [schema, self.describe(short.type), *([] if short.required else [{"type": "null"}])]}
        return schema | ({"description": python_inspect.cleandoc(kind.cls.__doc__)} if kind.cls.__doc__ else {})


def _scalar(kind: inspect.Type) -> Schema:
    if isinstance(kind, inspect.StrType):
        # An editor reads unquoted `1.10` or `true` as a number or a boolean; we take the text as typed.
        return {"type": ["string", "number", "boolean"], "minLength": kind.min_length or 0}
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        bounds = {"minimum": kind.ge, "exclusiveMinimum": kind.gt, "maximum": kind.le, "exclusiveMaximum": kind.lt}
        name = "integer" if isinstance(kind, inspect.IntType) else "number"
        return {"type": name} | {key: bound for key, bound in bounds.items() if bound is not None}
    if isinstance(kind, inspect.LiteralType):
        return {"enum": list(kind.values)}
    if isinstance(kind, inspect.BoolType):
        return {"type": "boolean"}
    return {"type": "null"} if isinstance(kind, inspect.NoneType) else {}
