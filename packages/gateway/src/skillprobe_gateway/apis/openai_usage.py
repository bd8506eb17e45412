"""Token counts, which OpenAI's two APIs give in one shape under different names."""

from typing import Any

from skillprobe_gateway.exchange import Tokens


def read_usage(usage: dict[str, Any], into: str, out: str) -> Tokens:
    """Both counts include their details: cached tokens in one, reasoning in the other."""
    details = usage.get(f"{into}_tokens_details") or {}
    given, made = (int(usage.get(f"{side}_tokens") or 0) for side in (into, out))
    return Tokens(
        input=given,
        # Some compatible servers count reasoning only in the total.
        output=max(made, int(usage.get("total_tokens") or 0) - given),
        cache_read=int(details.get("cached_tokens") or 0),
        cache_write=int(details.get("cache_write_tokens") or 0),
    )


def native_usage(tokens: Tokens, into: str, out: str) -> dict[str, Any]:
    return {
        f"{into}_tokens": tokens.input,
        f"{into}_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
        f"{out}_tokens": tokens.output,
        f"{out}_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": tokens.input + tokens.output,
    }
