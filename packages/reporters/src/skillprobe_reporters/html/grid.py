"""The data of the grid: a row for each scenario, and in it a cell for each agent and model."""

from collections.abc import Iterator
from typing import Any

from skillprobe_reporters import text, wording
from skillprobe_reporters.html import trial as trial_data
from skillprobe_reporters.html.page import address
from skillprobe_reporters.html.previews import Previews
from skillprobe_reporters.sections.repeats import chances, column_name, share
from skillprobe_schema import Report, ScenarioResult, TrialResult

WORDS = {"pass": "Passed", "fail": "Failed", "error": "Not measured", "skip": "Skipped"}
_TRIGGER_STATES = {
    (True, "pass"): "fired",
    (True, "fail"): "missed",
    (False, "pass"): "quiet",
    (False, "fail"): "false-alarm",
}
_TRIGGER_WORDS = {"fired": "Fired", "missed": "Missed", "quiet": "Stayed quiet", "false-alarm": "False alarm"}


def build(report: Report, previews: Previews) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The rows, worst first, and each cell's details, which the page parses only when it needs them."""
    rows: dict[str, dict[str, Any]] = {}
    details: list[dict[str, Any]] = []
    revision = next((item.revision for item in report.comparisons if item.revision), "the other revision")
    flipped = {(item.skill, item.agent, item.model, name) for item in report.baselines for name in item.flipped}
    for scenario in sorted(report.scenarios, key=_urgency):
        row = rows.setdefault(scenario.id, _row(scenario))
        row["cells"].append(
            _cell(scenario, revision, is_new=(scenario.skill, scenario.agent, scenario.model, scenario.name) in flipped)
            | {"details": len(details)}
        )
        details.append({"trials": [trial_data.build(scenario, trial, previews) for trial in scenario.trials]})
    return {"columns": list(dict.fromkeys(map(column_name, report.scenarios))), "rows": list(rows.values())}, details


def link(view: str, scenario: ScenarioResult, trial: TrialResult) -> str:
    return address(view, scenario=scenario.id, on=column_name(scenario), trial=_key(trial))


def name(scenario: ScenarioResult) -> str:
    """A trigger query goes by its whole text."""
    prompts = (item.text for trial in scenario.trials for item in trial.messages if item.role == "user")
    return scenario.name if scenario.should_trigger is None else next(prompts, scenario.name)


def _key(trial: TrialResult) -> str:
    return str(trial.repeat) if trial.variant == "default" else f"{trial.variant}-{trial.repeat}"


def _urgency(scenario: ScenarioResult) -> int:
    wobbles = any(trial.status in ("fail", "error") for trial in scenario.own_trials)
    return {"fail": 0, "error": 1, "pass": 2 if wobbles else 3, "skip": 4}[scenario.status]


def _row(scenario: ScenarioResult) -> dict[str, Any]:
    kind = {True: "should fire", False: "should not fire", None: "trap" * (scenario.kind == "trap")}
    return {
        "id": scenario.id,
        "name": name(scenario),
        "skill": scenario.skill,
        "source": f"{scenario.source}:{scenario.line}",
        "kind": kind[scenario.should_trigger],
        "tags": scenario.tags,
        "cells": [],
    }


def _cell(scenario: ScenarioResult, revision: str, *, is_new: bool) -> dict[str, Any]:
    own, repeats = scenario.own_trials, scenario.repeats
    shown = wording.representative_trial(scenario) if scenario.status != "pass" else None
    shown = shown or next((trial for trial in own if trial.status in ("fail", "error")), None)
    arms = _arms({trial.variant for trial in scenario.trials}, revision)
    return {
        "column": column_name(scenario),
        "status": scenario.status,
        "word": _word(scenario, scenario.status, scenario.reason),
        "states": [*_states(scenario), *["new"] * is_new],
        "labels": [*_labels(scenario), *["passed in the baseline"] * is_new],
        "undecided": "Its trials do not settle it either way." * (scenario.reason == "inconclusive"),
        "repeats": [share(repeats.pass_rate), chances(repeats)] if repeats and repeats.pass_rate.total else None,
        "first": _key(shown or next(iter(own or scenario.trials))) if scenario.trials else None,
        "trials": [
            {
                "key": _key(trial),
                "repeat": trial.repeat,
                "own": trial.variant == "default",
                "arm": arms.get(trial.variant, f"Variant {trial.variant}"),
                "status": trial.status,
                "word": _word(scenario, trial.status, trial.reason),
                **dict(zip(("cause", "found"), _cause(scenario, trial), strict=True)),
                "error": _last_error(trial),
            }
            for trial in scenario.trials
        ],
    }


def _arms(variants: set[str], revision: str) -> dict[str, str]:
    own = "Now" if "against" in variants else "With the skill" if "without" in variants else "Trials"
    return {"default": own, "without": "Without the skill", "against": f"At {revision}", "confirm": "Reruns"}


def _trigger_state(scenario: ScenarioResult, status: str, reason: str | None) -> str | None:
    """A replay that diverged is a failure too, but no miss."""
    if scenario.should_trigger is None or reason not in (None, "checks"):
        return None
    return _TRIGGER_STATES.get((scenario.should_trigger, status))


def _word(scenario: ScenarioResult, status: str, reason: str | None) -> str:
    return _TRIGGER_WORDS.get(_trigger_state(scenario, status, reason) or "") or WORDS[status]


def _states(scenario: ScenarioResult) -> Iterator[str]:
    """What the filters look for."""
    yield scenario.status
    yield from filter(None, [_trigger_state(scenario, scenario.status, None)])
    yield from dict.fromkeys(f"{trial.status}-trial" for trial in scenario.own_trials)
    yield from ["flaky"] * bool(scenario.repeats and scenario.repeats.flaky)
    yield from ["drift"] * any(map(trial_data.departures, scenario.own_trials))


def _labels(scenario: ScenarioResult) -> Iterator[str]:
    said = [label for label in wording.labels(scenario) if label != scenario.reason]
    has_arms = len(scenario.own_trials) < len(scenario.trials)  # Each arm then has its own count.
    yield from (label for label in said if not (has_arms and label.endswith(" passed")))
    errors = sum(trial.status == "error" for trial in scenario.own_trials)
    yield from [f"{errors} not measured"] * bool(errors and len(scenario.own_trials) > 1)
    yield from ["drifted"] * any(trial.drift for trial in scenario.own_trials)
    yield from [f"on {scenario.skill_model}"] * bool(scenario.skill_model)


def _cause(scenario: ScenarioResult, trial: TrialResult) -> tuple[str, str]:
    state = _trigger_state(scenario, trial.status, trial.reason)
    if state == "missed":
        others = ", ".join(trial.skills_used)
        return f"{scenario.skill} should have fired, but {others or 'no skill'} did.", ""
    if state == "false-alarm":
        return f"{scenario.skill} fired, and should not have.", ""
    return ("", "") if trial.status == "pass" else wording.cause_and_found(trial)


def _last_error(trial: TrialResult) -> str:
    """The last line of the last call that failed, which is where a program says what went wrong."""
    call = next((call for call in reversed(trial.tool_calls) if call.failed or call.refused), None)
    if call is None or trial.status == "pass" or (call.refused and not trial.checks):
        return ""
    said = text.without_colour(call.result or "").strip().rpartition("\n")[2]
    return (
        f"{call.name} {'was refused' if call.refused else 'failed'}: {text.one_line(said or text.call_subject(call))}"
    )
