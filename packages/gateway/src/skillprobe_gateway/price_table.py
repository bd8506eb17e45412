"""List prices, from genai-prices. A short-lived process looks each model up, since that table would otherwise
take a third of our memory for the whole run, and hold up every streaming call while it loads."""

import contextlib
import functools
import subprocess
import sys
import threading
from datetime import date
from importlib import metadata
from pathlib import Path

import msgspec

from skillprobe_gateway.exchange import Tokens
from skillprobe_schema.storage import write_atomically

Rates = dict[str, list[tuple[int, float]]]
"""For each kind of token, dollars a million, by the number of input tokens past which that rate applies."""

_LOOKUP = """
import json, sys, genai_prices
try:
    prices = genai_prices.calc_price(genai_prices.Usage(), sys.argv[2], provider_id=sys.argv[1]).model_price
except LookupError:
    sys.exit()
rates = {}
for kind in ("input", "output", "cache_read", "cache_write", "cache_write_1h"):
    if (price := getattr(prices, kind + "_mtok")) is not None:
        tiers = [(tier.start, float(tier.price)) for tier in getattr(price, "tiers", ())]
        rates[kind] = [(-1, float(getattr(price, "base", price))), *tiers]
print(json.dumps(rates))
"""
_one_at_a_time = threading.Lock()


def listed_rates(provider: str, model: str, cache: Path | None = None) -> Rates | None:
    """`cache` is a file that keeps today's answers, if its folder exists."""
    with _one_at_a_time:
        return _remembered(provider, model, cache)


def cost(rates: Rates, tokens: Tokens) -> float:
    now = {kind: [rate for start, rate in tiers if tokens.input > start][-1] for kind, tiers in rates.items()}
    ordinary = now.get("input", 0)
    written = now.get("cache_write", ordinary)
    parts = (
        (tokens.input - tokens.cache_read - tokens.cache_write, ordinary),
        (tokens.output, now.get("output", 0)),
        (tokens.cache_read, now.get("cache_read", ordinary)),
        (tokens.cache_write - tokens.cache_write_long, written),
        (tokens.cache_write_long, now.get("cache_write_1h", written)),
    )
    return sum(count * rate for count, rate in parts) / 1e6


@functools.cache
def _remembered(provider: str, model: str, cache: Path | None) -> Rates | None:
    # A price may have a starting date, so an answer holds for one day.
    edition, key = f"1 {metadata.version('genai-prices')} {date.today()}", f"{provider} {model}"
    known: dict[str, Rates] = {}
    with contextlib.suppress(OSError, ValueError):
        known = (
            msgspec.json.decode(cache.read_bytes(), type=dict[str, dict[str, Rates]]).get(edition, {}) if cache else {}
        )
    with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
        if key not in known:
            known[key] = _look_up(provider, model)
            if cache and cache.parent.is_dir():
                write_atomically(cache, msgspec.json.encode({edition: known}))
    return known[key] if "input" in known.get(key, ()) else None


def _look_up(provider: str, model: str) -> Rates:
    argv = [sys.executable, "-P", "-c", _LOOKUP, provider, model]
    found = subprocess.check_output(
        argv, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=60, start_new_session=True
    )
    return msgspec.json.decode(found or b"{}", type=Rates)
