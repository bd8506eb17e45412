"""What calls cost, and the run's budget. An unknown price is unknown, never zero."""

import threading
from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING

from msgspec import structs

from skillprobe_gateway.exchange import Reply, StopTrial, Tokens
from skillprobe_schema.problems import Fault
from skillprobe_schema.settings import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

LOWEST_TIER_START = 100_000
"""Past this many input tokens a call may cost more a token, which Claude Code leaves out for some models."""

_SEARCH_FEES = {"anthropic": 10, "openai": 10, "google": 14}
"""Dollars for a thousand web searches, where a model's price leaves them out."""

_library_lock = threading.Lock()
"""genai-prices imports its own parts as it goes, which two threads must not do at once."""


class Ledger:
    """Shared by all of a run's trials. The price table is slow to load, so only a budget makes a call wait for it."""

    def __init__(self, prices: Mapping[str, Price], limit: float | None = None) -> None:
        self.prices = dict(prices)
        self.limit = limit
        self.uncounted: str | None = None
        """Why the budget can no longer be kept, once a call's cost could not be told."""
        self._spent = 0.0
        self._is_preloaded = False
        self._lock = threading.Lock()

    def refusal(self) -> Fault | None:
        """Why no further call may start, or None while the budget lasts."""
        if self.uncounted:
            return Fault("budget", self.uncounted)
        if self.limit is None or self._spent < self.limit:
            return None
        return Fault("budget", f"the run has spent ${self._spent:.4f}, and --max-cost is ${self.limit:g}")

    def carry_over(self, spent: float) -> None:
        """Count what an earlier step of the same command has spent."""
        self._spent += spent

    def preload(self, provider: str, model: str) -> None:
        """Load the price table in the background, for a cost that will be asked for later."""
        if not self._is_preloaded:
            self._is_preloaded = True
            threading.Thread(target=self.knows, args=(provider, model), daemon=True, name="prices").start()

    def knows(self, provider: str, model: str) -> bool:
        return model in self.prices or self.cost(provider, model, Tokens(input=1)) is not None

    def is_at_base_rate(self, model: str, tokens: Tokens) -> bool:
        """Whether neither the user's `prices` nor a tier for long prompts applies to this call."""
        return model not in self.prices and tokens.input <= LOWEST_TIER_START

    def admit(self, provider: str, model: str) -> None:
        """Raise `StopTrial` unless one more call may start."""
        if refusal := self.refusal():
            raise StopTrial("budget", refusal.message)
        if self.limit is not None and not self.knows(provider, model):
            raise StopTrial("budget", unknown_price(model))

    def charge(self, provider: str, model: str, tokens: Tokens) -> None:
        """Count one call against the budget, if there is one."""
        if self.limit is not None:
            dollars = self.cost(provider, model, tokens)
            if dollars is None:
                self._lose_count(provider, model, tokens)
            with self._lock:
                self._spent = round(self._spent + max(dollars or 0, 0), 10)

    def require_counts(self, provider: str, model: str, tokens: Tokens, reply: Reply) -> None:
        """A whole reply that claims to have used nothing must not pass for a free one."""
        if self.limit is not None and (tokens.input <= 0 or (tokens.output <= 0 and reply.blocks)):
            self._lose_count(provider, model, tokens)

    def _lose_count(self, provider: str, model: str, tokens: Tokens) -> None:
        sample = self.cost(provider, model, Tokens(input=1000, output=1000))
        if sample is None:
            self.uncounted = unknown_price(model)
        elif sample:
            self.uncounted = (
                f"--max-cost cannot be kept, because the endpoint gave no usable token counts for a call to `{model}` "
                f"({tokens.input} in, {tokens.output} out). Use one that reports its usage, or drop --max-cost."
            )

    def cost(self, provider: str, model: str, tokens: Tokens) -> float | None:
        """Dollars for one call. None if the model has no price, or the counts contradict each other."""
        if tokens.cache_read + tokens.cache_write > tokens.input:
            return None
        with _library_lock:
            try:
                return _calculate(provider, model, tokens, self.prices.get(model))
            except (LookupError, ValueError):
                return None


def _calculate(provider: str, model: str, tokens: Tokens, given: Price | None) -> float | None:
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cache_write_1h_tokens=tokens.cache_write_long,
    )
    if given:
        dollars, fee = _model_price(given).calc_price(usage)["total_price"], given.web_search
    else:
        listed = genai_prices.calc_price(usage, model, provider_id=provider)
        if listed.model_price.input_mtok is None:
            return None  # The table lists some models with no price for tokens, which it would work out as free.
        dollars, fee = listed.total_price, getattr(listed.model_price, "web_searches_kcount", None)
    return float(dollars) + tokens.web_searches * float(_SEARCH_FEES[provider] if fee is None else fee) / 1000


def _model_price(given: Price) -> "ModelPrice":
    from genai_prices.types import ModelPrice

    rates = structs.asdict(given)
    del rates["web_search"]
    if given.cache_write_1h is None and given.cache_write is not None:
        rates["cache_write_1h"] = max(given.cache_write, 2 * given.input)
    elif given.cache_write_1h is not None and given.cache_write is None:
        rates["cache_write"] = given.input
    return ModelPrice(**{f"{kind}_mtok": Decimal(str(rate)) for kind, rate in rates.items() if rate is not None})


def unknown_price(model: str) -> str:
    example = f'"prices": {{"{model}": {{"input": 3, "output": 15}}}}'
    return (
        f"--max-cost cannot be kept, because the price of `{model}` is unknown. "
        f"Give it in skillprobe.config.json, in dollars for a million tokens: {example}"
    )
