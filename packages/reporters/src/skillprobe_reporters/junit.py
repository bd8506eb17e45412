"""The report as JUnit XML: a suite for each skill, a case for each scenario, and failures apart from errors."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skillprobe_reporters import headline, text, wording
from skillprobe_reporters.sections import models
from skillprobe_schema import Report
from skillprobe_schema.findings import BaselineComparison
from skillprobe_schema.results import ScenarioResult
from skillprobe_schema.summing import by_model, is_matrix

_OUTCOMES = {"fail": "failure", "error": "error", "skip": "skipped"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    root, matrix = Element("testsuites", name="skillprobe"), is_matrix(report)
    skills = dict.fromkeys([*(item.skill for item in report.scenarios), *(item.skill for item in report.baselines)])
    properties = _properties(report)
    suites = {skill: _suite(root, skill, report, properties) for skill in skills}
    for scenario in report.scenarios:
        _scenario(suites[scenario.skill], scenario, text.title(scenario, matrix=matrix))
    for comparison in report.baselines:
        _baseline(suites[comparison.skill], comparison)
    for group in (root, *suites.values()):
        group.attrib |= {name: str(len(list(group.iter(tag)))) for name, tag in _COUNTS.items()}
        group.set("time", f"{sum(float(case.get('time', 0)) for case in group.iter('testcase')):.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add(parent: Element, tag: str, body: str | None = None, **attributes: object) -> Element:
    """XML cannot hold most control characters, not even escaped."""
    element = SubElement(
        parent, tag, {name: text.strip_control_chars(str(value)) for name, value in attributes.items()}
    )
    element.text = body and text.strip_control_chars(body)
    return element


def _properties(report: Report) -> dict[str, object]:
    """Of the whole run. Only a suite can hold properties, so each has them all."""
    known = {name: getattr(report, name) for name in ("project", "branch", "commit")}
    known |= {"gate": " ".join(headline.rules(report)), "selection": headline.selection(report)}
    known["trials"] = headline.trials(report)
    for item in by_model(report.scenarios):
        figures = (f"{name.lower()}: {value}" for name, value in models.figures(item).items())
        known[f"model [{models.name(item)}]"] = ", ".join(figures)
    always = {name: getattr(report, name) for name in ("run_id", "mode", "confined", "interrupted")}
    return always | {name: value for name, value in known.items() if value}


def _suite(root: Element, skill: str, report: Report, values: dict[str, object]) -> Element:
    suite = _add(root, "testsuite", name=skill, timestamp=report.started_at)
    properties = _add(suite, "properties")
    for name, value in values.items():
        _add(properties, "property", name=name, value=value)
    return suite


def _scenario(suite: Element, scenario: ScenarioResult, name: str) -> None:
    seconds = f"{sum(trial.duration_s for trial in scenario.own_trials):.3f}"
    case = _add(
        suite, "testcase", name=name, classname=scenario.skill, file=scenario.source, line=scenario.line, time=seconds
    )
    labels, trial = wording.labels(scenario), wording.representative_trial(scenario)
    if scenario.status == "skip":
        _add(case, "skipped", message=wording.cause(scenario))
    elif scenario.status != "pass":
        message = f"{wording.cause(scenario)} ({', '.join(labels)})" if labels else wording.cause(scenario)
        _add(
            case,
            _OUTCOMES[scenario.status],
            wording.trial_text(trial) if trial else None,
            message=message,
            type=scenario.reason,
        )
    lines = [", ".join([scenario.status, *labels]), *wording.comparisons(scenario)]
    _add(case, "system-out", "\n".join([*lines, *map(wording.trial_text, scenario.trials)]))


def _baseline(suite: Element, comparison: BaselineComparison) -> None:
    if comparison.status == "no_baseline":
        return
    column = ", ".join(filter(None, [comparison.agent, comparison.model]))
    case = _add(suite, "testcase", name=f"no regression [{column}]", classname=comparison.skill, time="0.000")
    if comparison.fails_gate:
        _add(case, "failure", comparison.message, message=comparison.message, type=comparison.status)
    elif comparison.status != "held":
        # It does not fail the build, but it is no pass either.
        _add(case, "skipped", message=f"{comparison.status}: {comparison.message}")
    _add(case, "system-out", comparison.message)
