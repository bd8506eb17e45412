"""The step's outputs, in the shapes that the skill-eval action gave them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from skillprobe_reporters import cost, count, one_line, printable, representative_trial, tally
from skillprobe_schema import Report, ScenarioResult, TrialResult, Usage

# A job's outputs may take 1 MB in all, counted as UTF-16.
_JSON_LIMIT = 450_000
_RESPONSE_LIMIT = 2000
NOT_COMPARED = ("unavailable", "inconclusive")


class Origin(Struct, frozen=True):
    """Details of a scenario that the outputs need and the report lacks."""

    prompt: str = ""
    skill_path: str = ""


def outputs(report: Report, origins: Mapping[str, Origin]) -> dict[str, str]:
    if report.nothing_to_run:
        skipped = one_line(printable(f"Skipped: {report.nothing_to_run}"))
        return {"pass-rate": "1.0", "summary": skipped, "results-json": "[]"}
    rate = _rate(report.scenarios)
    return {
        "pass-rate": "" if rate is None else f"{rate:.3f}",
        "summary": _summary(report),
        "results-json": _results_json(report, origins),
    }


def _summary(report: Report) -> str:
    regressions = sum(item.status == "regression" for item in report.baselines)
    parts = [tally(report), count(regressions, "regression") if regressions else ""]
    if unknown := sum(item.status in NOT_COMPARED for item in report.baselines):
        parts.append(f"{count(unknown, 'skill')} not compared")
    parts.append(cost(report.totals.usage))
    return f"{report.status.upper()} ({report.mode}): {', '.join(filter(None, parts))}"


def _results_json(report: Report, origins: Mapping[str, Origin]) -> str:
    """Encode the results. If they are too large, drop the texts, then each test's entry; keep the counts."""
    groups: dict[str, list[ScenarioResult]] = {}
    for scenario in report.scenarios:
        groups.setdefault(scenario.skill, []).append(scenario)
    skills = [_skill(scenarios, origins) for scenarios in groups.values()]
    if len(json.dumps(skills)) > _JSON_LIMIT:
        for skill in skills:
            brief = [result | {"prompt": "", "response": "", "expectations": []} for result in skill["results"]]
            skill |= {"results": brief, "truncated": True}
    if len(json.dumps(skills)) > _JSON_LIMIT:
        skills = [skill | {"results": []} for skill in skills]
    return json.dumps(skills)


def _skill(scenarios: Sequence[ScenarioResult], origins: Mapping[str, Origin]) -> dict[str, Any]:
    statuses = [scenario.status for scenario in scenarios]
    usage = sum((trial.usage for scenario in scenarios for trial in scenario.trials), Usage())
    return {
        "skill": scenarios[0].skill,
        "path": origins.get(scenarios[0].id, Origin()).skill_path,
        "results": [_test(item, origins.get(item.id, Origin())) for item in scenarios if item.status != "skip"],
        "passRate": _rate(scenarios),
        "totalTests": statuses.count("pass") + statuses.count("fail"),
        "passed": statuses.count("pass"),
        "failed": statuses.count("fail"),
        "errors": statuses.count("error"),
        "costEstimate": {
            "inputTokens": usage.input_tokens,
            "outputTokens": usage.output_tokens,
            "estimatedCostUsd": usage.cost_usd,
        },
    }


def _test(scenario: ScenarioResult, origin: Origin) -> dict[str, Any]:
    trial = shown_trial(scenario)
    expectations = list(_expectations(trial))
    held = sum(item["passed"] for item in expectations) / len(expectations) if expectations else trial.status == "pass"
    return {
        "file": scenario.source.rpartition("/")[2],
        "status": scenario.status,
        "prompt": origin.prompt,
        "response": trial.output[:_RESPONSE_LIMIT],
        "passRate": None if scenario.status == "error" else float(held),
        "durationMs": round(trial.duration_s * 1000),
        "expectations": expectations,
    }


def shown_trial(scenario: ScenarioResult) -> TrialResult:
    """Choose the trial to show. The outputs need one even for an inconclusive scenario."""
    return representative_trial(scenario) or scenario.trials[0]


def _expectations(trial: TrialResult) -> Iterator[dict[str, Any]]:
    for check in trial.checks:
        own = [(check.label or check.expected or check.type, check.status, check.found or check.message)]
        for sentence, status, evidence in [(it.criterion, it.status, it.evidence) for it in check.criteria] or own:
            if status in ("pass", "fail"):
                yield {"text": sentence, "passed": status == "pass", "evidence": evidence}


def _rate(scenarios: Sequence[ScenarioResult]) -> float | None:
    passes = [scenario.status == "pass" for scenario in scenarios if scenario.status in ("pass", "fail")]
    return sum(passes) / len(passes) if passes else None
