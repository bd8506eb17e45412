"""Does the skill help? The paired difference between each trial and its counterpart."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable

from skillprobe_experiments.options import ExperimentOptions
from skillprobe_experiments.variants import AGAINST, WITHOUT, compared_checks, why_not_compared
from skillprobe_runner.grade import Z_95, rate, with_verdict
from skillprobe_runner.trial import installed_folder
from skillprobe_schema import Analyser, FinishedRun, Rate, Scenario, ScenarioResult, TrialResult, VariantComparison

Pair = tuple[TrialResult, TrialResult]
"""A trial with the skill as it is, and its counterpart."""


class Comparer(Analyser):
    def analyse(self, run: FinishedRun) -> None:
        """Add the comparisons, from the report alone, so that merged shards are compared as one run."""
        report, options = run.report, ExperimentOptions.of(run.settings)
        _mark_compared(run)
        asked = {WITHOUT: options.ablate, AGAINST: options.against}
        present = {trial.variant for scenario in report.scenarios for trial in scenario.trials}
        present |= {item.variant for item in report.comparisons}
        revision = options.against or next((item.revision for item in report.comparisons if item.revision), None)
        planned = {trial.scenario.id: trial.scenario for trial, _ in run.finished if trial.variant == "default"}
        earlier = report.comparisons
        report.comparisons = [
            _compare(scenarios, variant, revision if variant == AGAINST else None, planned, earlier)
            for variant in (WITHOUT, AGAINST)
            if asked[variant] or variant in present
            for scenarios in _columns(report.scenarios, variant)
        ]


def _columns(scenarios: list[ScenarioResult], variant: str) -> list[list[ScenarioResult]]:
    """Whether a skill is picked and whether it works are two questions, so its trigger queries are compared apart."""
    columns: dict[tuple[str, str, str | None, bool], list[ScenarioResult]] = {}
    for item in (scenario for scenario in scenarios if scenario.status != "skip"):
        is_query = variant == AGAINST and item.should_trigger is not None
        columns.setdefault((item.skill, item.agent, item.requested_model, is_query), []).append(item)
    return list(columns.values())


def _trigger_rates(queries: list[ScenarioResult], side: int) -> dict[str, Rate]:
    """Over the paired trials of one side: 0 is the skill as it is, and 1 its counterpart."""
    counts = Counter((query.should_trigger, pair[side].status) for query in queries for pair in _pairs(query, AGAINST))
    hits, quiet = counts[True, "pass"], counts[False, "pass"]
    return {
        "recall": rate(hits, hits + counts[True, "fail"]),
        "specificity": rate(quiet, quiet + counts[False, "fail"]),
        "precision": rate(hits, hits + counts[False, "fail"]),
    }


def paired_interval(wins: int, losses: int, pairs: int) -> tuple[float, float]:
    """Bonett and Price's 95% interval for a difference of paired proportions, which holds up in small samples."""
    won, lost = (wins + 1) / (pairs + 2), (losses + 1) / (pairs + 2)
    spread = Z_95 * math.sqrt((won + lost - (won - lost) ** 2) / (pairs + 2))
    return round(max(won - lost - spread, -1), 6), round(min(won - lost + spread, 1), 6)


def _mark_compared(run: FinishedRun) -> None:
    options = ExperimentOptions.of(run.settings)
    if options.ablate or options.against:
        for trial, result in run.finished:
            kept = compared_checks(trial.scenario) if trial.variant == "default" else range(len(result.checks))
            for index, check in enumerate(result.checks):
                check.compared = index in kept


def _compare(
    scenarios: list[ScenarioResult],
    variant: str,
    revision: str | None,
    planned: dict[str, Scenario],
    of_shards: list[VariantComparison],
) -> VariantComparison:
    alike = [item for item in of_shards if (item.skill, item.variant) == (scenarios[0].skill, variant)]
    explained = {name: why for item in alike for name, why in item.left_out.items()}
    removed = {name for item in alike for name in item.removed_plugins}
    of_triggers = variant == AGAINST and scenarios[0].should_trigger is not None
    pairs: list[Pair] = []
    left_out, pass_anyway = {}, []
    for scenario in scenarios:
        own = _pairs(scenario, variant)
        if not own:
            left_out[scenario.name] = _why_no_pair(scenario, variant, planned.get(scenario.id), explained)
            continue
        if variant == WITHOUT and (case := planned.get(scenario.id)):
            removed |= {plugin.name for plugin in case.plugins if plugin.path == installed_folder(case)}
        if all(other.status == "pass" for _, other in own):
            pass_anyway.append(scenario.name)
        if of_triggers or any(_uses_skill(trial, scenario) for trial, _ in own):
            pairs += own
        else:
            left_out[scenario.name] = "the skill was never used in it, so a difference would not be the skill's"
    wins = sum(trial.status == "pass" and other.status == "fail" for trial, other in pairs)
    losses = sum(trial.status == "fail" and other.status == "pass" for trial, other in pairs)
    low, high = paired_interval(wins, losses, len(pairs))
    live = [pair for pair in pairs if pair[0].origin == pair[1].origin == "live"]
    sampled = [pair for pair in pairs if pair[0].origin != "scripted"]
    return VariantComparison(
        skill=scenarios[0].skill,
        agent=scenarios[0].agent,
        model=next((scenario.model for scenario in scenarios if scenario.model), None),
        models=_models(trial for trial, _ in pairs),
        other_models=_models(other for _, other in pairs),
        variant=variant,
        revision=revision,
        removed_plugins=sorted(removed),
        verdict="better" if low > 0 else "worse" if high < 0 else "inconclusive",
        rate=rate(sum(trial.status == "pass" for trial, _ in pairs), len(pairs)),
        other_rate=rate(sum(other.status == "pass" for _, other in pairs), len(pairs)),
        difference=(wins - losses) / len(pairs) if pairs else None,
        low=low if pairs else None,
        high=high if pairs else None,
        tokens=_mean_difference(sampled, _tokens),
        seconds=_mean_difference(live, lambda trial: trial.duration_s),
        cost_usd=_mean_difference(sampled, lambda trial: (trial.usage + trial.saved_usage).cost_usd),
        trigger_rates=_trigger_rates(scenarios, 0) if of_triggers else {},
        other_trigger_rates=_trigger_rates(scenarios, 1) if of_triggers else {},
        pass_anyway=pass_anyway,
        left_out=left_out,
    )


def _models(trials: Iterable[TrialResult]) -> list[str]:
    return sorted({name for trial in trials if (name := trial.skill_model or trial.model)})


def _pairs(scenario: ScenarioResult, variant: str) -> list[Pair]:
    others = {trial.repeat: trial for trial in scenario.trials if trial.variant == variant and trial.measured}
    pairs = []
    for trial in (trial for trial in scenario.own_trials if trial.repeat in others):
        if trial.checks:
            trial = with_verdict(trial, trial.fault, [c for c in trial.checks if c.compared], scenario.min_score)
        pairs.append((trial, others[trial.repeat]))
    # A replay that diverged shows a broken tool, and nothing of what the model would have made of it.
    return [pair for pair in pairs if pair[0].measured and "diverged" not in (pair[0].reason, pair[1].reason)]


def _uses_skill(trial: TrialResult, scenario: ScenarioResult) -> bool:
    return scenario.used_as in trial.skills_used or (scenario.tests_plugin and bool(trial.skills_used))


def _why_no_pair(scenario: ScenarioResult, variant: str, planned: Scenario | None, explained: dict[str, str]) -> str:
    if any(trial.variant == variant for trial in scenario.trials):
        reasons = (trial.reason for trial in scenario.trials if trial.variant in ("default", variant) and trial.fault)
        return f"no pair of its trials was measured ({next(reasons, 'its checks were not')})"
    absent = "the skill did not exist at that revision" if variant == AGAINST else "it has no counterpart"
    return (why_not_compared(planned, variant) or absent) if planned else explained.get(scenario.name, absent)


def _tokens(trial: TrialResult) -> int:
    usage = trial.usage + trial.saved_usage
    return usage.input_tokens + usage.output_tokens


def _mean_difference(pairs: Iterable[Pair], measure: Callable[[TrialResult], float | None]) -> float | None:
    measured = [(measure(trial), measure(other)) for trial, other in pairs]
    known = [first - second for first, second in measured if first is not None and second is not None]
    return round(statistics.mean(known), 6) if known and len(known) == len(measured) else None
