"""Try against a real model what the tests can try only against a stand-in, and print a result for a bug report.

    python ci/live_check.py [FLAGS OF `skillprobe run`]

It uses your credential as `skillprobe run` does. It exits with 0 if every step holds, and 2 if it could not start.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

BUDGET_USD = 0.75
"""For all steps together. The one call that is in flight when it runs out may add to it."""

SKILL = """---
name: pantry
description: Adds items to the user's pantry list. Use whenever the user wants something put on the pantry list.
---
Write the item to `pantry.txt` in the working directory. Then reply with exactly: Stocked, captain.
"""
SAVES = """skill: skills/pantry
prompt: Use the pantry skill to put lentils on my pantry list.
assert:
  - skill_used
  - file_contains: {path: pantry.txt, pattern: /lentils/i}
  - output_contains: Stocked
"""
JUDGED = """skill: skills/pantry
prompt: Use the pantry skill to put rice on my pantry list.
assert:
  - judge: ["The response addresses a captain", "The response gives a recipe for a chocolate cake"]
"""
QUERIES = [
    {"query": "Put oats on my pantry list.", "should_trigger": True},
    {"query": "What is 17 + 25?", "should_trigger": False},
]
FILES = {
    "skillprobe.config.json": '{"version": 1}',
    "skills/pantry/SKILL.md": SKILL,
    "checks/saves.yaml": SAVES,
    "checks/judged.yaml": JUDGED,
    "checks/queries.json": json.dumps(QUERIES),
}
_CREDENTIALS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "OPENAI_API_KEY",
    "GEMINI_API_KEY",
)
_ROUTING = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "HTTPS_PROXY", "ALL_PROXY")
_ENDS_THE_CHECK = ("auth", "rate_limit", "budget", "interrupted")

Trials = list[dict[str, Any]]


def passed_live(trials: Trials) -> bool:
    return all(trial["status"] == "pass" and trial["usage"]["output_tokens"] for trial in trials)


def was_recorded(trials: Trials) -> bool:
    return passed_live(trials) and all(trial["cassette"] for trial in trials)


def replayed_for_free(trials: Trials) -> bool:
    return all(trial["status"] == "pass" and trial["saved_calls"] and not trial["model_calls"] for trial in trials)


def told_true_from_false(trials: Trials) -> bool:
    verdicts = [item["status"] for trial in trials for check in trial["checks"] for item in check["criteria"]]
    return verdicts == ["pass", "fail"]


class Step(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    holds: Callable[[Trials], bool]
    needs: str | None = None


STEPS = (
    Step("run", ("checks/saves.yaml",), passed_live),
    Step("record", ("checks/saves.yaml", "--mode=record"), was_recorded),
    Step("replay", ("checks/saves.yaml", "--mode=replay"), replayed_for_free, needs="record"),
    Step("trigger", ("checks/queries.json", "--skill=skills/pantry"), passed_live),
    Step("judge", ("checks/judged.yaml",), told_true_from_false),
)


class LiveCheck:
    def __init__(self, root: Path, flags: list[str]) -> None:
        self._root, self._flags = root, flags
        self.held: set[str] = set()
        self.spent = 0.0
        self.why_over: str | None = None
        self.facts: set[str] = set()
        self.details: list[str] = []

    def take(self, step: Step) -> str:
        """Carry out the step, and say how it went."""
        if self.why_over or (step.needs and step.needs not in self.held):
            return f"not tried: {self.why_over or f'it needs `{step.needs}`'}"
        limits = [f"--max-cost={BUDGET_USD - self.spent:.4f}", "--concurrency=1", "--baseline=none", "--json"]
        argv = [sys.executable, "-m", "skillprobe_cli", "run", *self._flags, *step.arguments, *limits]
        done = subprocess.run(argv, cwd=self._root, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
        if not done.stdout.startswith("{"):
            self.why_over = f"`{step.name}` gave no report"
            self.details.append(done.stderr)
            return f"FAILED with exit code {done.returncode}"
        report = json.loads(done.stdout)
        trials = [trial for scenario in report["scenarios"] for trial in scenario["trials"]]
        cost = self._note(report, trials)
        if trials and step.holds(trials):
            self.held.add(step.name)
        else:
            self.details.append(f"--- {step.name}\n{done.stderr}")
        figures = f"{report['totals']['model_calls']} model calls, {cost}, {report['duration_s']:.1f} s"
        return f"{'ok' if step.name in self.held else 'FAILED'} ({figures})"

    def _note(self, report: dict[str, Any], trials: Trials) -> str:
        cost = report["totals"]["usage"]["cost_usd"]
        self.spent += cost or 0
        if reason := next((trial["reason"] for trial in trials if trial["reason"] in _ENDS_THE_CHECK), None):
            self.why_over = f"an earlier step ended with `{reason}`"
        elif cost is None or self.spent > BUDGET_USD - 0.001:
            self.why_over = "the budget is spent, or a step's cost is unknown"
        agent, confined = report["scenarios"][0]["agent"], "confined" if report["confined"] else "not confined"
        self.facts |= {f"{agent} {it['agent_version']}, {it['model']}, {confined}" for it in trials if it["model"]}
        return "cost unknown" if cost is None else f"${cost:.4f}"


def main(flags: list[str]) -> int:
    chooses = any(flag.startswith(("--model", "--agent", "--provider")) for flag in flags)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, content in FILES.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(content, "utf-8")
        check, results = LiveCheck(root, flags if chooses else ["--model=haiku", *flags]), []
        for step in STEPS:
            print(f"Trying: {step.name}", file=sys.stderr, flush=True)
            results.append(f"{step.name:8} {check.take(step)}")
    named = [name for name in (*_CREDENTIALS, *_ROUTING) if os.environ.get(name) or os.environ.get(name.lower())]
    lines = [
        f"skillprobe {version('skillprobe-harness')}, Python {platform.python_version()}, {platform.platform()}",
        *sorted(check.facts),
        f"Variables set: {', '.join(named) or 'none'}",
        *results,
        f"{len(check.held)} of {len(STEPS)} steps held, for ${check.spent:.4f}",
        *(f"\n{detail.strip()}" for detail in check.details),
    ]
    result = "\n".join(lines).replace(str(root), ".").replace(f"{Path.home()}{os.sep}", f"~{os.sep}")
    print(f"Paste this into a bug report. Credentials are redacted, but read it first.\n\n````text\n{result}\n````")
    return 0 if len(check.held) == len(STEPS) else 1 if check.facts or check.spent else 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
