"""A search piece by piece gives what a search of the whole text does."""

import tracemalloc
from unittest import mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from skillprobe_runner.checks import scanning
from skillprobe_runner.checks.scanning import can_stream, first_hit
from skillprobe_schema.patterns import compile_typed

ATOMS = st.sampled_from(["a", "b", "ab", " ", ".", r"\n", r"\s", r"\w", "[^a]", "[^]"])
ANCHORS = st.sampled_from(["^", "$", r"\b", r"\B"])
REPEATS = st.sampled_from(["", "", "*", "+", "?", "*?", "+?", "{2}"])
BODIES = st.recursive(
    st.tuples(ATOMS, REPEATS).map("".join) | ANCHORS,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=4).map("".join)
        | st.tuples(inner, inner, REPEATS).map(lambda parts: "(?:{}|{}){}".format(*parts))
    ),
    max_leaves=6,
)
PATTERNS = st.tuples(BODIES, st.sampled_from(["g", "m", "s", "im"])).map(lambda parts: "/{}/{}".format(*parts))


@settings(max_examples=500)
@given(PATTERNS, st.lists(st.text("abA \n", min_size=1, max_size=5), max_size=6), st.sampled_from([1, 3, 100]))
@example(r"(a+)b\1$", ["aa", "b", "a", "a"], 1)
@example(r" \bb", ["a ", "b"], 1)
def test_pieces_give_what_the_whole_gives(pattern, pieces, longest_line):
    text = "".join(pieces)
    with mock.patch.object(scanning, "_MAX_LINE", longest_line):
        hit = first_hit(pattern, pieces)
    assert (hit is None) == (compile_typed(pattern).search(text) is None)
    assert hit is None or hit.line in (None, text.split("\n")[hit.number - 1])


@pytest.mark.parametrize("pattern", ["a(?=b)", "^(?![^]*b)", "(?<=a)b", "(?>a|ab)c", "a++"])
def test_a_pattern_that_looks_around_needs_the_whole_text(pattern):
    assert not can_stream(pattern)
    assert can_stream(r"\(?=\++(?<name>a)")


@pytest.mark.parametrize("piece", ["some words\n" * 10_000, "x" * 110_000], ids=["lines", "one line"])
def test_only_a_window_is_held(piece):
    first_hit(r"KEY=\w+", ["warm", "up"])
    tracemalloc.start()
    try:
        hit = first_hit(r"KEY=\w+", [*[piece] * 100, "KE", "Y=1"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert hit.number == 100 * piece.count("\n") + 1
    assert peak < 10 * len(piece)
