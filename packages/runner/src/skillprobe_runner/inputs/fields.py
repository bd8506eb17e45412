"""How each field of a scenario bears on a trial. A test fails for a field that is not listed here."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import NODEFAULT, Struct, structs

from skillprobe_schema.scenario import Fixture, Scenario
from skillprobe_schema.stubs import Stubs

Bearing = Literal["shown", "skill", "task", "script", "grading", "options", "none"]
"""
shown: the model is given it, so `shown_to_model` must cover it, in a new version of the cassette.
skill: it says which files make up the skill, and `skill_files` covers them; or it is `requires` or `image`.
task: it changes what happens in the trial in some other way. It is covered as it stands, with any files that it names.
script: as `task`, but only in scripted mode.
grading: it decides only the verdict. It is covered as it stands, with any files that it names.
options: it comes in through the trial's settings.
"""


def _all(bearing: Bearing, names: str) -> dict[str, Bearing]:
    return dict.fromkeys(names.split(), bearing)


BEARINGS: dict[type[Struct], dict[str, Bearing]] = {
    Scenario: {
        **_all("shown", "prompt follow_ups answers user system_prompt reruns should_trigger fixture stubs"),
        **_all("shown", "env pass_env allow_tools deny_tools network"),
        **_all("skill", "requires image skill rivals plugins depends_on linked withhold withheld withheld_unread"),
        **_all("skill", "skill_set"),
        **_all("task", "background_wait max_replies plugin_role keeps_links"),
        **_all("script", "script"),
        **_all("grading", "checks scoring replay_ignore replay_controls"),
        **_all("options", "settings defaults"),
        **_all("none", "name source made_from line format kind tags skip stands_for label aliases rival_globs"),
        **_all("none", "former_name"),
        # Other scenarios are made from these, and have them as their own `prompt` and `fixture`.
        **_all("none", "prompt_without_skill first_fixture"),
    },
    Fixture: _all("shown", "copies files git setup services"),
    Stubs: _all("shown", "commands tools"),
}


def fields_of(scenario: Scenario, *bearings: Bearing) -> dict[str, object]:
    """Those with one of these bearings. A default is left out, so that a new field changes no stored digest."""
    found = {}
    for prefix, holder in (("", scenario), ("fixture.", scenario.fixture), ("stubs.", scenario.stubs)):
        kind = next(kind for kind in BEARINGS if isinstance(holder, kind))
        for name, default in _defaults(kind).items():
            if BEARINGS[kind].get(name, "task") in bearings and (value := getattr(holder, name)) != default:
                found[prefix + name] = value
    return found


@functools.cache
def _defaults(kind: type[Struct]) -> dict[str, object]:
    return {
        field.name: field.default if field.default_factory is NODEFAULT else field.default_factory()
        for field in structs.fields(kind)
    }


def paths_in(value: object) -> Iterator[Path]:
    """Every field is searched, so that no key, check or format has to be listed. A set holds only exclusions."""
    return (leaf for leaf in leaves(value) if isinstance(leaf, Path))


def leaves(value: object) -> Iterator[object]:
    if isinstance(value, Struct):
        yield from leaves(structs.astuple(value))
    elif isinstance(value, dict):
        yield from leaves(tuple(value.values()))
    elif isinstance(value, tuple | list):
        yield from (leaf for item in value for leaf in leaves(item))
    else:
        yield value
