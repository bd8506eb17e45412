"""From scenarios to the trials of one run."""

from skillprobe_runner.plan.shards import merge
from skillprobe_runner.plan.suite import Suite, load_suite
from skillprobe_runner.plan.trials import asks_live_judge, cases_of, plan, skip_reason, user_calls

__all__ = ["Suite", "asks_live_judge", "cases_of", "load_suite", "merge", "plan", "skip_reason", "user_calls"]
