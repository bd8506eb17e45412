"""A struct's fields in words: what each holds, and what it means."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import inspect

from skillprobe_schema.decoding import bare, type_info
from skillprobe_schema.descriptions import description_of

from .markdown import described, link

_WORDS = {
    inspect.StrType: "text",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
    inspect.TupleType: "list",
    inspect.StructType: "list",  # One that has no section is `array_like`.
}


def struct_info(holder: Any) -> inspect.StructType:
    kind = type_info(holder)
    assert isinstance(kind, inspect.StructType)
    return kind


def meaning(kind: inspect.StructType, field: inspect.Field) -> str:
    what = f"the field `{field.name}` of {kind.cls.__module__}.{kind.cls.__name__}"
    return described(description_of(kind.cls, field), what, "a docstring on the line below it")


def structs_in(kind: inspect.Type) -> Iterator[inspect.StructType]:
    """Yield the structs that a value of this type may be, or may hold in its lists and mappings."""
    match bare(kind):
        case inspect.StructType(array_like=False) as struct:
            yield struct
        case inspect.UnionType(types=options):
            for option in options:
                yield from structs_in(option)
        case inspect.CollectionType(item_type=inner) | inspect.DictType(value_type=inner):
            yield from structs_in(inner)


def type_in_words(kind: inspect.Type, headings: Mapping[type, str]) -> str:
    """A struct is a link to the section that `headings` gives it."""
    match bare(kind):
        case inspect.StructType(cls=holder) if holder in headings:
            return link(headings[holder])
        case inspect.UnionType(types=options):
            return " or ".join(dict.fromkeys(type_in_words(option, headings) for option in options))
        case inspect.LiteralType(values=values):
            return ", ".join(f"`{value}`" for value in values)
        case inspect.DictType(value_type=inner):
            return f"mapping of {_item(inner, headings)}".removesuffix(" of any")
        case inspect.CollectionType(item_type=inner):
            return f"list of {_item(inner, headings)}"
        case other:
            return _WORDS.get(type(other), "any")


def _item(kind: inspect.Type, headings: Mapping[type, str]) -> str:
    words = type_in_words(kind, headings)
    return f"({words})" if isinstance(bare(kind), inspect.UnionType) else words
