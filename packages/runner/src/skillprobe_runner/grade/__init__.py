"""From evidence to verdicts: of a check, a trial, a scenario and a run."""

from skillprobe_runner.grade.aggregate import scenario_results, settle
from skillprobe_runner.grade.evaluation import arguments_of, context_for, run_check, run_checks, skipped
from skillprobe_runner.grade.repeats import Sampler, decide, next_batch, sequential_decision, sequential_test
from skillprobe_runner.grade.shortages import suggest_requires
from skillprobe_runner.grade.triggers import queries_by_column
from skillprobe_runner.grade.turns import context_of_turn, needs_answers, unanswered, without_false_failures
from skillprobe_runner.grade.verdict import conclude, not_run, scored, with_verdict
from skillprobe_schema.rates import Z_95, exact, rate

__all__ = [
    "Z_95",
    "Sampler",
    "arguments_of",
    "conclude",
    "context_for",
    "context_of_turn",
    "decide",
    "exact",
    "needs_answers",
    "next_batch",
    "not_run",
    "queries_by_column",
    "rate",
    "run_check",
    "run_checks",
    "scenario_results",
    "scored",
    "sequential_decision",
    "sequential_test",
    "settle",
    "skipped",
    "suggest_requires",
    "unanswered",
    "with_verdict",
    "without_false_failures",
]
