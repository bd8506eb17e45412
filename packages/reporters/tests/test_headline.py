"""What every format says beside the verdict."""

import json

import msgspec
import pytest

from skillprobe_reporters import junit, markdown, text, wording
from skillprobe_reporters.summary import summary
from skillprobe_runner.grade import settle
from skillprobe_schema import CheckResult
from support import reports


def terminal(report):
    return "\n".join(line for _, line in summary(report))


@pytest.fixture(params=[terminal, markdown.render, junit.render])
def render(request):
    return lambda report: request.param(report).replace("\\", "")


def test_models_stand_side_by_side(render):
    shown = render(reports.two_models())
    small, large = (next(line for line in shown.splitlines() if f"{hits} of 20;" in line) for hits in (11, 18))
    assert all(words in small for words in ("claude, small", "55%", "$0.0100", "2.0 s"))
    assert all(words in large for words in ("claude, large", "90%", "$0.0500", "6.0 s"))


def test_the_rule_the_selection_and_the_trials_are_given(render):
    shown = render(reports.lenient())
    for words in (
        "At least 10% of scenarios must pass (--pass-threshold 0.1), and 1 of 8 did.",
        "A scenario passes if 60% of its trials do (--min-pass-rate).",
        "A trial passes if 50% of its checks hold, by weight (--min-score).",
        "Selected by `-k sum`: 8 of 30 scenarios.",
        "12 trials: 3 passed, 8 failed, 1 not measured.",
    ):
        assert words in shown


def test_the_json_has_the_same():
    found = json.loads(msgspec.json.encode(settle(reports.two_models())))
    figures = [
        (item["model"], item["trials"]["hits"], item["usage"]["cost_usd"], item["mean_s"]) for item in found["models"]
    ]
    assert figures == [("small", 11, 0.2, 2.0), ("large", 18, 1.0, 6.0)]
    assert found["gate"] == ["Every scenario must pass on each model, and 4 of 8 results did."]


@pytest.mark.parametrize(
    ("statuses", "terms", "code", "rules"),
    [
        ("pass error", {}, 3, ["No scenario may go unmeasured, and 1 did."]),
        ("pass error error", {"allow_errors": 1}, 3, ["At most 1 may go unmeasured (--allow-errors 1), and 2 did."]),
        (
            "pass error",
            {"allow_errors": 1},
            0,
            [
                "Every measured scenario must pass, and 1 of 1 did.",
                "Up to 1 may go unmeasured (--allow-errors), and 1 did.",
            ],
        ),
        ("skip", {}, 3, ["At least one scenario must be measured, and none was."]),
        ("fail", {"interrupted": True}, 130, ["An interrupted run cannot pass."]),
        ("pass", reports.across_scenarios("notes", ""), 1, ["No skill may fall below its baseline, and notes did."]),
    ],
)
def test_the_rule_is_the_one_that_gave_the_exit_code(statuses, terms, code, rules):
    report = settle(reports.report(*(reports.scenario(s, reports.trial(s)) for s in statuses.split()), **terms))
    assert (report.exit_code, report.gate) == (code, rules)


def test_a_cause_names_the_check_that_failed():
    check = CheckResult(type="file_exists", status="fail", message="", expected="ws:a.md exists", found="no such path")
    failed = reports.trial("fail", message="2 of 3 checks failed", checks=[check, check])
    assert wording.trial_cause(failed) == "Expected: a.md exists (and 1 more check). Found: no such path"


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("added ws:a.md\nadded home:.cache/b", "added a.md\nadded ~/.cache/b"),
        ("no writes outside ws:, home:", "no writes outside the workdir, ~/"),
        ("ws:a.yaml holds:\nhome:x ws:y", "a.yaml holds:\nhome:x ws:y"),
        ("ws:a matches `go home:now`", "a matches `go home:now`"),
        ("news:today ws://host home: x", "news:today ws://host home: x"),
    ],
)
def test_paths_are_shown_as_people_write_them(stored, shown):
    assert text.plain_paths(stored) == shown
