"""Hypothesis strategies for data that is nearly right, which gets further into a reader than random data does."""

import copy

from hypothesis import strategies as st

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 10**6) | st.floats(-1e9, 1e9) | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=4,
)
EXTREME = st.sampled_from([0, -1, 10**30, 10**400, 1e308, float("inf"), float("nan"), "", "\ud83d", [], {}]) | JSON


@st.composite
def damaged(draw, original, replacements=JSON):
    """A copy of a list or dict in which up to three values, at any depth, are replaced or removed."""
    value = copy.deepcopy(original)
    for _ in range(draw(st.integers(1, 3))):
        if not (slots := list(_slots(value))):
            break
        holder, key = slots[draw(st.integers(0, len(slots) - 1))]
        if draw(st.booleans()):
            holder[key] = copy.deepcopy(draw(replacements))
        else:
            del holder[key]
    return value


def _slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _slots(value[key])
