"""Rates in words."""

from skillprobe_schema.rates import Rate


def share(rate: Rate) -> str:
    if rate.value is None:
        return "not measured"
    return f"{rate.value:.0%} ({rate.hits} of {rate.total}; 95% interval {rate.low:.0%} to {rate.high:.0%})"
