"""Which parts of a scenario's stubs a recording depends on."""

import re
from collections.abc import Iterable

from msgspec import structs

from skillprobe_runner.stubs.tools import listing
from skillprobe_schema.storage import digest
from skillprobe_schema.stubs import StubCall, Stubs


def offered(stubs: Stubs) -> dict[str, str]:
    """What is there whether it is called or not."""
    commands = {f"the stub command `{name}`": "on PATH" for name in stubs.commands}
    return commands | {f"the stub tool `{tool.full_name}`": digest(listing(tool)) for tool in stubs.tools}


def answers(stubs: Stubs) -> dict[str, str]:
    """Each with the patterns before it, since one of those could take its calls."""
    marks: dict[str, str] = {}
    for name, given in stubs.commands.items():
        patterns = [structs.replace(answer, stdout="", stderr="", exit_code=0) for answer in given]
        marks |= {_key(name, index + 1): digest([patterns[:index], answer]) for index, answer in enumerate(given)}
    for tool in stubs.tools:
        for index, answer in enumerate(tool.answers):
            before = [other.input_matches for other in tool.answers[:index]]
            marks[_key(tool.full_name, index + 1)] = digest([before, answer, tool.files, tool.expect])
    return marks


def unused_answers(stubs: Stubs, calls: Iterable[StubCall]) -> set[str]:
    """A call that got no answer depends on all of its stub's answers."""
    used = {(call.name, call.answer) for call in calls}
    counts = {name: len(given) for name, given in stubs.commands.items()}
    counts |= {tool.full_name: len(tool.answers) for tool in stubs.tools}
    return {
        _key(name, number)
        for name, count in counts.items()
        for number in range(1, count + 1)
        if used.isdisjoint({(name, number), (name, None)})
    }


def is_answer(name: str) -> bool:
    return re.match(r"answer \d+ of the stub `", name) is not None


def is_about_stubs(change: str) -> bool:
    return change.startswith("the stub ") or is_answer(change)


def _key(name: str, number: int) -> str:
    return f"answer {number} of the stub `{name}`"
