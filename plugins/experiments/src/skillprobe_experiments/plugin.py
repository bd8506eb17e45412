from typing import Any

from skillprobe_experiments.options import ExperimentOptions
from skillprobe_schema import Analyser, Options, Settings, Variants, hookimpl


@hookimpl
def skillprobe_options() -> list[type[Options]]:
    return [ExperimentOptions]


@hookimpl
def skillprobe_variants(settings: Settings) -> list[Variants]:
    options = ExperimentOptions.of(settings)
    if not (options.ablate or options.against):
        return []
    from skillprobe_experiments.variants import AtRevision, WithoutSkill

    return [
        *([WithoutSkill()] if options.ablate else []),
        *([AtRevision(options.against)] if options.against else []),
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
