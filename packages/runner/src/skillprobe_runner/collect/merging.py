"""Lay one mapping of scenario keys over another. The keys' types say what is a mapping, and so merges."""

import contextlib

from msgspec import inspect

from skillprobe_schema.decoding import bare, shorthand_field
from skillprobe_schema.documents import Node


def merged(under: Node, over: Node, kind: inspect.Type | None) -> Node:
    """A list is replaced whole, though it be one item written as a mapping. So is free-form data."""
    kind = _mapping_type(kind)
    if kind is None or not isinstance(over.value, dict):
        return over
    if isinstance(kind, inspect.StructType):
        entries = _struct_entries(under, over.value, kind)
    else:
        entries = _dict_entries(under, over.value, kind)
    return Node(entries, over.line, key_line=over.key_line)


def _mapping_type(kind: inspect.Type | None) -> inspect.StructType | inspect.DictType | None:
    kind = kind and bare(kind)
    options = map(bare, kind.types) if isinstance(kind, inspect.UnionType) else [kind]
    return next((option for option in options if isinstance(option, inspect.StructType | inspect.DictType)), None)


def _struct_entries(under: Node, over: dict[str, Node], kind: inspect.StructType) -> dict[str, Node]:
    if isinstance(under.value, dict):
        entries = under.value
    else:
        short = shorthand_field(kind)
        entries = {short.encode_name: under} if short and not under.is_null else {}
    exclusive = getattr(kind.cls, "exclusive_keys", ())
    if over.keys() & exclusive:
        entries = {key: node for key, node in entries.items() if key not in exclusive}
    types = {field.encode_name: field.type for field in kind.fields}
    return entries | {
        key: merged(entries[key], node, types.get(key)) if key in entries else node for key, node in over.items()
    }


def _dict_entries(under: Node, over: dict[str, Node], kind: inspect.DictType) -> dict[str, Node]:
    entries = dict(under.value) if isinstance(under.value, dict) else {}
    spelling = {_meaning(key, kind.key_type): key for key in entries}
    for key, node in over.items():
        same = spelling.pop(_meaning(key, kind.key_type), None)
        entries[same or key] = merged(entries[same], node, kind.value_type) if same else node
    return entries


def _meaning(key: str, kind: inspect.Type) -> object:
    """`a.md`, `./a.md` and `ws:a.md` are one key."""
    if isinstance(kind, inspect.Metadata) and "validate" in (extra := kind.extra or {}):
        with contextlib.suppress(ValueError):  # The decoder reports it.
            return extra["validate"](key)
    return key
