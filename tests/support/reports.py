"""Made-up reports, for the tests of each format."""

from collections import Counter

from skillprobe_runner.grade import decide, settle
from skillprobe_schema import Report, TrialResult
from skillprobe_schema.checks import CriterionResult
from skillprobe_schema.evidence import Change, Message, ToolCall, Usage
from skillprobe_schema.findings import BaselineComparison, HistoryPoint
from skillprobe_schema.rates import rate
from skillprobe_schema.results import CheckResult, ScenarioResult, Totals, TriggerScore

AWKWARD = (
    "🎉 日本語 </script><!--<script><img src=//x.invalid/a> \x1b[31m\x00 ]]> &amp; \"' \\| **b** _i_ ~~s~~ `c` "
    "[l](//x.invalid) ![i](//x.invalid/i) https://x.invalid {{ 7 * 7 }}\n::error::boom\n````\n# h"
)
SHOWN = AWKWARD.replace("\x1b", "\\x1b").replace("\x00", "\\x00")
SHOWN_IN_LINE = " ".join(SHOWN.split())


def trial(status="pass", words="ok", **fields):
    check = CheckResult(type="output_contains", status=status, message=words, expected="has done", found=words)
    usual = {
        "reason": {"fail": "checks", "error": "timeout"}.get(status),
        "message": "" if status == "pass" else words,
        "output": words,
        "checks": [check] if status in ("pass", "fail") else [],
        "messages": [Message("user", "do it"), Message("assistant", "looking"), Message("assistant", words, 1)],
        "tool_calls": [ToolCall("Bash", {"command": words, "timeout": 2**60}, result=words)],
        "changes": [
            Change("home:.cache/x", "added", exempt="cache", diff="+cached\n"),
            Change("a.txt", "modified", diff=f"@@ -1 +1 @@\n-old\n+{words}\n"),
        ],
        "usage": Usage(1200, 34, cost_usd=0.0125),
    }
    return TrialResult(id="t.1", status=status, **usual | fields)


def scenario(name, *trials, model="small", skill="notes", **fields):
    first = trials[0]
    given = {"id": name, "name": name, "source": "scenarios/a.yaml", "line": 3, "skill": skill, "agent": "claude"}
    given |= {"model": model, "requested_model": model, "status": first.status, "reason": first.reason}
    return ScenarioResult(trials=list(trials), **given | fields)


def report(*scenarios, **fields):
    seen = Counter(item.status for item in scenarios)
    counts = {"passed": seen["pass"], "failed": seen["fail"], "errors": seen["error"], "skipped": seen["skip"]}
    totals = Totals(**counts, model_calls=9, usage=Usage(5000, 70, cost_usd=0.25))
    given = {"status": "fail", "run_id": "r1", "started_at": "2026-01-05T00:00:00Z", "mode": "live", "totals": totals}
    return Report(scenarios=list(scenarios), **given | fields)


def across_scenarios(skill, words):
    """The fields of a report that hold a regression, trigger scores and a history."""
    who = {"skill": skill, "agent": "claude", "model": "small"}
    counts = {"true_positives": 7, "false_negatives": 2, "false_positives": 1, "true_negatives": 5, "errors": 0}
    rates = dict.fromkeys(["recall", "specificity", "precision", "accuracy"])
    days = [(3, 2), (1, 4), (2, 0)]
    return {
        "baselines": [BaselineComparison(**who, status="regression", message=words, fails_gate=True)],
        "triggers": [TriggerScore(**who, **counts, **rates, rates={"recall": rate(7, 9)})],
        "history": [HistoryPoint(**who, recorded_at=f"2026-01-0{day}", passed=hits, total=4) for day, hits in days],
    }


def mixed():
    skipped = CheckResult(type="judge", status="skip", message="the judge is off")
    partly = trial(origin="replay", checks=[*trial().checks, skipped])
    return report(
        scenario("adds", partly, trial("fail", variant="without"), tags=["smoke"]),
        scenario("adds", trial("fail", "said nothing"), model="large", tags=["smoke"]),
        scenario("hangs", trial("error", "took too long", origin="scripted")),
        scenario("hangs", trial(), model="large"),
        scenario("later", trial("skip", "it has no script"), skill="links"),
        **across_scenarios("notes", "fell from 100% to 50%"),
    )


def awkward():
    failing = trial("fail", AWKWARD, warnings=[AWKWARD])
    finding = CriterionResult(AWKWARD, "fail", AWKWARD, 0, 1)
    failing.checks.append(CheckResult(type="judge", status="fail", message=AWKWARD, criteria=[finding]))
    named = scenario(AWKWARD, failing, model=AWKWARD, skill=AWKWARD, source=AWKWARD, tags=[AWKWARD])
    return report(named, **across_scenarios(AWKWARD, AWKWARD))


def repeated(name, outcomes, each=None, **fields):
    """A scenario with a trial for each letter: P passes, F fails and E is an error."""
    statuses = [{"P": "pass", "F": "fail", "E": "error"}[letter] for letter in outcomes]
    made = scenario(name, *(trial(item, repeat=n, **each or {}) for n, item in enumerate(statuses, 1)), **fields)
    decide(made)
    return made


def two_models():
    """Each passes two scenarios of four, but one passes 11 trials of 20 and the other 18."""
    outcomes = {"small": ["PPPPP", "PPPPP", "PFFFF", "FFFFF"], "large": ["PPPPP", "PPPPF", "PPPPP", "PPPPF"]}
    each = {
        "small": {"usage": Usage(cost_usd=0.01), "duration_s": 2.0},
        "large": {"usage": Usage(cost_usd=0.05), "duration_s": 6.0},
    }
    cells = ((model, n, letters) for model, rows in outcomes.items() for n, letters in enumerate(rows))
    return report(*(repeated(f"case-{n}", letters, each[model], model=model) for model, n, letters in cells))


def lenient():
    """A run that passes with seven failures."""
    eased = {"min_pass_rate": 0.6, "min_score": 0.5}
    rows = [repeated("sum-wobbles", "PFPEP", **eased), *(repeated(f"sum-{n}", "F", **eased) for n in range(7))]
    where = {"project": "shop", "branch": "main", "commit": "0123456789abcdef", "selection": ["-k sum"]}
    return settle(report(*rows, pass_threshold=0.1, collected=30, **where))
