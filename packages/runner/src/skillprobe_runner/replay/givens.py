"""The text of a trial's own inputs. What stands there is as true today as when it was recorded."""

import functools
from collections.abc import Callable, Iterable

from skillprobe_runner.grade import arguments_of
from skillprobe_runner.inputs import copied_files, skill_files
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import compact_json

_MAX_FILE, _MAX_IN_ALL = 200_000, 20_000_000


def given_test(scenario: Scenario, staged_paths: Callable[[], Iterable[str]]) -> Callable[[str], bool]:
    """A test of whether a text stands in the prompts, the checks, the fixture or the skill. It is lazy."""

    @functools.cache
    def everything() -> str:
        texts = [*scenario.prompts, *scenario.fixture.files.values(), *scenario.fixture.setup, *staged_paths()]
        texts += [*scenario.env.values(), *(compact_json(arguments_of(check)) for check in scenario.checks)]
        texts += [f"{service.run} {service.port}" for service in scenario.fixture.services]
        texts += [scenario.user.goal, *scenario.user.knows] if scenario.user else []
        room = _MAX_IN_ALL
        for file in (*copied_files(scenario).values(), *skill_files(scenario).values()):
            if (size := file.path.stat().st_size) <= min(room, _MAX_FILE):
                room -= size
                texts.append(file.path.read_text("utf-8", "replace"))
        return "\n".join(texts)

    return functools.cache(lambda text: _stands_in(text, everything()))


def _stands_in(text: str, whole: str) -> bool:
    """As words of their own, and not as part of a longer number."""
    start = whole.find(text)
    while start >= 0 and (whole[start - 1 : start].isalnum() or whole[start + len(text) :][:1].isalnum()):
        start = whole.find(text, start + 1)
    return start >= 0
