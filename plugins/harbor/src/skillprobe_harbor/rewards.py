"""Read the reward that a verifier wrote."""

import json
import math

from skillprobe_schema import Unmeasured

REWARD_JSON = "/logs/verifier/reward.json"
REWARD_TEXT = "/logs/verifier/reward.txt"


def parse_reward(as_json: str | None, as_text: str | None) -> float | None:
    """Given what the two files hold, or None for one that is not there. The JSON wins if it has one reward."""
    if as_json is not None:
        rewards = _loaded(as_json)
        if not isinstance(rewards, dict):
            return _number(rewards, REWARD_JSON)
        if "reward" in rewards or (len(rewards) == 1 and as_text is None):
            return _number(rewards.get("reward", next(iter(rewards.values()))), REWARD_JSON)
        if as_text is None:
            names = ", ".join(rewards) or "nothing"
            raise Unmeasured("unsupported", f"{REWARD_JSON} gives {names}, but no `reward` to take the verdict from")
    if as_text is None:
        return None
    try:
        return _number(float(as_text), REWARD_TEXT)
    except ValueError:
        raise _no_number(as_text.strip(), REWARD_TEXT) from None


def _loaded(text: str) -> object:
    try:
        return json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        raise Unmeasured("check_crashed", f"the verifier's {REWARD_JSON} is not JSON: {text[:200]!r}") from None


def _number(value: object, file: str) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise _no_number(value, file)
    if value > 1:  # It may be 40 of 100.
        raise Unmeasured("unsupported", f"the reward in {file} is {value:g}, and only a scale that ends at 1 is known")
    return float(value)


def _no_number(value: object, file: str) -> Unmeasured:
    return Unmeasured("check_crashed", f"the verifier's reward in {file} is not a number: {value!r:.200}")
