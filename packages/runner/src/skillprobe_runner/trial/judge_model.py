"""Which model judges a trial."""

import re

from msgspec import Struct

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.apis.base import Api
from skillprobe_schema.agents import Agent
from skillprobe_schema.problems import InputError

_WELL_KNOWN = {
    "anthropic": r"claude-|(haiku|sonnet|opus)$",
    "openai": r"(chat)?gpt-(?!oss)|o\d(-|$)",
    "google": r"gemini-",
}


class JudgeModel(Struct, frozen=True):
    api: Api
    model: str | None
    """None for the model that the trial's agent calls."""
    agent: Agent | None = None
    """Set if the question must go through an agent, rather than straight to the API."""


def named_judge(typed: str | None, trials_api: Api) -> JudgeModel:
    """From `--grader-model`. A colon may also belong to a model's name, as in `llama3:8b`."""
    if typed is None:
        return JudgeModel(trials_api, None)
    provider, colon, model = typed.strip().partition(":")
    if colon and provider.lower() in _WELL_KNOWN:
        if not model.strip():
            raise InputError(f"--grader-model `{typed}` names a provider, but no model after the colon")
        return JudgeModel(APIS[provider.lower()], model.strip())
    known = next((name for name, pattern in _WELL_KNOWN.items() if re.match(pattern, typed.strip())), None)
    return JudgeModel(APIS[known] if known else trials_api, typed.strip())
