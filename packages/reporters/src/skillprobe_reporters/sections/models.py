"""Pass rate, cost and time of each agent and model, side by side."""

from collections.abc import Iterator, Sequence

from skillprobe_reporters.sections.repeats import share
from skillprobe_reporters.sections.section import Section
from skillprobe_schema import ModelSummary, Report
from skillprobe_schema.summing import by_model


def sections(report: Report) -> Iterator[Section]:
    if len(models := by_model(report.scenarios)) > 1:
        rows = [[name(item), *figures(item).values()] for item in models]
        yield Section(title="Models", columns=["Model", *figures(models[0])], rows=rows)


def name(item: ModelSummary) -> str:
    return ", ".join(filter(None, [item.agent, item.model]))


def figures(item: ModelSummary) -> dict[str, str]:
    return {
        "Trials passed": share(item.trials),
        "Not measured": str(item.errors),
        "Cost a trial": cost_of_a_trial(item),
        "Time a trial": "unknown" if item.mean_s is None else f"{item.mean_s:.1f} s",
    }


def cost_of_a_trial(item: ModelSummary) -> str:
    """A replay is free, so models are compared by what their recordings cost."""
    if item.mean_cost_usd is None:
        return "unknown"
    return f"${item.mean_cost_usd:.4f}{' as recorded' * bool(item.saved_usage.cost_usd)}"


def trial_counts(models: Sequence[ModelSummary]) -> dict[str, int]:
    """By status, of the trials that decide scenarios."""
    return {
        "pass": sum(item.trials.hits for item in models),
        "fail": sum(item.trials.total - item.trials.hits for item in models),
        "error": sum(item.errors for item in models),
    }
