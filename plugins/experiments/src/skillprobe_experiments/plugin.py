from typing import Any

from skillprobe_schema import Analyser, Settings, Variants, hookimpl


@hookimpl
def skillprobe_variants(settings: Settings) -> list[Variants]:
    if not (settings.ablate or settings.against):
        return []
    from skillprobe_experiments.variants import AtRevision, WithoutSkill

    return [
        *([WithoutSkill()] if settings.ablate else []),
        *([AtRevision(settings.against)] if settings.against else []),
    ]


@hookimpl
def skillprobe_analysers() -> list[Analyser]:
    from skillprobe_experiments.comparison import Comparer
    from skillprobe_experiments.coverage import CoverageCounter

    return [Comparer(), CoverageCounter()]


@hookimpl
def skillprobe_commands() -> list[Any]:
    from skillprobe_experiments.command import mutate

    return [mutate]
