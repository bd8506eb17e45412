"""What calls cost, and the run's budget. An unknown price is unknown, never zero."""

import threading
from collections.abc import Mapping
from pathlib import Path

from msgspec import structs

from skillprobe_gateway.exchange import StopTrial, Tokens
from skillprobe_gateway.price_table import Rates, cost, listed_rates
from skillprobe_schema.evidence import Usage
from skillprobe_schema.problems import Fault
from skillprobe_schema.settings import Price


class Ledger:
    """Shared by all of a run's trials."""

    def __init__(self, prices: Mapping[str, Price], limit: float | None = None, cache: Path | None = None) -> None:
        self._cache = cache
        self.prices = dict(prices)
        self.limit = limit
        self._spent = 0.0
        self._expected: set[tuple[str, str]] = set()
        self._lock = threading.Lock()

    def refusal(self) -> Fault | None:
        """Why no further call may start, once that is so."""
        if self.limit is None or self._spent < self.limit:
            return None
        return Fault("budget", f"the run has spent ${self._spent:.4f}, and --max-cost is ${self.limit:g}")

    def carry_over(self, spent: float) -> None:
        """Count what an earlier step of the same command has spent."""
        self._spent += spent

    def expect(self, provider: str, model: str) -> None:
        """Start to look the price up, so that no reply has to wait for it."""
        if model not in self.prices and (provider, model) not in self._expected:
            self._expected.add((provider, model))
            threading.Thread(target=listed_rates, args=(provider, model, self._cache), daemon=True).start()

    def knows(self, provider: str, model: str) -> bool:
        return self._cost(provider, model, Tokens(input=1)) is not None

    def admit(self, provider: str, model: str) -> None:
        """Raise `StopTrial` unless one more call may start."""
        self.expect(provider, model)
        if refusal := self.refusal():
            raise StopTrial("budget", refusal.message)
        if self.limit is not None and not self.knows(provider, model):
            raise StopTrial("budget", unknown_price(model))

    def charge(self, provider: str, model: str, tokens: Tokens) -> Usage:
        dollars = self._cost(provider, model, tokens) if tokens != Tokens() else 0.0
        with self._lock:
            self._spent = round(self._spent + (dollars or 0), 10)
        return Usage(tokens.input, tokens.output, tokens.cache_read, tokens.cache_write, dollars)

    def _cost(self, provider: str, model: str, tokens: Tokens) -> float | None:
        if price := self.prices.get(model):
            rates: Rates | None = {
                kind: [(-1, rate)] for kind, rate in structs.asdict(price).items() if rate is not None
            }
        else:
            rates = listed_rates(provider, model, self._cache)
        is_consistent = 0 <= tokens.cache_read + tokens.cache_write <= tokens.input and tokens.output >= 0
        return cost(rates, tokens) if rates and is_consistent else None


def unknown_price(model: str) -> str:
    example = f'"prices": {{"{model}": {{"input": 3, "output": 15}}}}'
    return (
        f"--max-cost cannot be kept, because the price of `{model}` is unknown. "
        f"Give it in skillprobe.config.json, in dollars for a million tokens: {example}"
    )
