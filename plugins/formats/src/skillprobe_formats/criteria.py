"""The many keys under which a case says what must hold. None of them may be passed over."""

import json
import re
from collections.abc import Iterator

from skillprobe_formats.reading import Reader, items_of, keys_of
from skillprobe_schema import Node

CHECK_LISTS = ("assertions", "expectations", "expected_behavior")
ACCOUNTS = ("expected_output", "ground_truth")
SENTENCE_KEYS = ("text", "description", "assertion", "criterion", "statement", "expectation")

_FORBIDDING = re.compile(
    r"(must|should)_not(_do)?|anti_\w+|forbidden(_behaviou?rs?|_actions)?|fail(ure)?_(if|conditions)"
)
_GRADING = re.compile(
    r"(\w+_)?(assert\w*|expectations?|criteri\w+|rubrics?|behaviou?rs?|checks|checklist|graders?)|must\w*"
)
_EXPECTING = re.compile(
    r"(\w+_)?(expect|expects|expected|forbidden|required|prohibited|disallowed)(_\w+)?|should_\w+|validat\w+|verif\w+"
)
_READ_ELSEWHERE = {*CHECK_LISTS, *ACCOUNTS, "expected_skill", "expected_script", "should_trigger"}
_NO_CRITERION = re.compile(r"baseline|without|note|reason|rationale|difficulty|duration|trigg|required_(env|tools)")


def is_graded(case: Node) -> bool:
    """Whether it asks for more than that a skill be picked."""
    keys = (key for key in keys_of(case) if _is_given(case.get(key)))
    return any(key in (*CHECK_LISTS, *ACCOUNTS) or _is_grading(key) for key in keys)


def other_criteria_keys(case: Node) -> list[str]:
    """Keys that no format defines, and whose names say that they hold criteria."""
    keys = case.value if isinstance(case.value, dict) else ()
    return [key for key in keys if key not in _READ_ELSEWHERE and (_is_grading(key) or _fits(_EXPECTING, key))]


def other_criteria(reader: Reader, case: Node, keys: list[str]) -> Iterator[str]:
    """As sentences for the judge. Each names its key, on which its meaning depends."""
    for key in keys:
        if (node := case.get(key)) and _is_given(node):
            reader.warn(node, f"`{key}` is no key of this format, so what it holds goes to the judge as it is written")
            # One of a list of files or skills may be enough, so only lists of checks are taken apart.
            for item in (items_of(node) if _is_grading(key) else []) or [node]:
                text = item.value if isinstance(item.value, str) else json.dumps(item.plain(), ensure_ascii=False)
                if _fits(_FORBIDDING, key):
                    yield f"The agent avoids the fault that the test lists under `{key}`: {text}"
                else:
                    yield f"The outcome meets what the test asks under `{key}`: {text}"


def _is_grading(key: str) -> bool:
    return _fits(_GRADING, key) or _fits(_FORBIDDING, key)


def _fits(pattern: re.Pattern[str], key: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", key).lower()
    return bool(pattern.fullmatch(name)) and not _NO_CRITERION.search(name)


def _is_given(node: Node | None) -> bool:
    return bool(node and node.value and not node.is_null)
