"""Faults that are worded alike for every agent."""

from skillprobe_schema import Fault, Reason

STATUS_REASONS: dict[int | None, Reason] = {401: "auth", 403: "auth", 429: "rate_limit"}


def out_of_turns(calls: int) -> Fault:
    return Fault("max_turns", f"the agent had not finished after {calls} model calls")
