from pathlib import Path
from typing import Literal

import pytest

from skillprobe_schema.decoding import BoolOrText, Decoder
from skillprobe_schema.documents import Node, parse_yaml_document


def decode(typed, target):
    decoder = Decoder(None)
    value = decoder.decode(parse_yaml_document(f"key: {typed}", Path("a.yaml")).root.get("key"), target, "key")
    assert not decoder.problems
    return value


@pytest.mark.parametrize("target", [str | int | float | bool, bool | float | int | str | None])
@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *[("700", 700), ("-3", -3), ("1.5", 1.5), ("2.0", 2.0), ("true", True), ("False", False), ("'700'", "700")],
        *[('"true"', "true"), *((text, text) for text in ("1.10", "007", "1e3", "1_000", "no", "nan", "word"))],
    ],
)
def test_a_union_with_text_reads_a_value_as_it_was_typed(target, typed, value):
    assert repr(decode(typed, target)) == repr(value)


@pytest.mark.parametrize(
    ("typed", "target", "value"),
    [
        ("700", str | float, 700.0),
        ("2.0", int | str, "2.0"),
        ("2", str | Literal[1, 2], 2),
        ("'2'", Literal[1, 2] | str, "2"),
        ("3", Literal[1, 2] | str, "3"),
        ("no", BoolOrText, False),
        ("'true'", BoolOrText, True),
        ("not yet", BoolOrText, "not yet"),
    ],
)
def test_other_unions(typed, target, value):
    assert repr(decode(typed, target)) == repr(value)


def test_quoted_text_is_a_number_where_no_text_is_allowed():
    assert Decoder(None).decode(Node("3", 0, quoted=True), int | Literal["auto"], "--repeat") == 3
