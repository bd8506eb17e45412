"""Which model judges a trial, or plays its user."""

import re

from msgspec import Struct

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.apis.base import Api
from skillprobe_schema.agents import Agent
from skillprobe_schema.problems import ErrorReason, InputError

_WELL_KNOWN = {
    "anthropic": r"claude-|(haiku|sonnet|opus)$",
    "openai": r"(chat)?gpt-(?!oss)|o\d(-|$)",
    "google": r"gemini-",
}


class Role(Struct, frozen=True):
    """What a model does beside the agent, for messages."""

    name: str
    flag: str
    reason: ErrorReason
    """That of a trial in which it fails."""
    way_out: str = ""
    may_talk: bool = False
    """Whether its JSON counts amid prose. A verdict never does."""


JUDGE = Role("the judge", "--grader-model", "judge", ", or skip model-graded checks with --no-judge")
USER = Role("the user's model", "--user-model", "provider", may_talk=True)


class JudgeModel(Struct, frozen=True):
    api: Api
    model: str | None
    """None for the model that the trial's agent calls."""
    agent: Agent | None = None
    """Set if the question must go through an agent, rather than straight to the API."""
    role: Role = JUDGE


def named_judge(typed: str | None, trials_api: Api, role: Role = JUDGE) -> JudgeModel:
    """From the role's flag. A colon may also belong to a model's name, as in `llama3:8b`."""
    if typed is None:
        return JudgeModel(trials_api, None, role=role)
    provider, colon, model = typed.strip().partition(":")
    if colon and provider.lower() in _WELL_KNOWN:
        if not model.strip():
            raise InputError(f"{role.flag} `{typed}` names a provider, but no model after the colon")
        return JudgeModel(APIS[provider.lower()], model.strip(), role=role)
    known = next((name for name, pattern in _WELL_KNOWN.items() if re.match(pattern, typed.strip())), None)
    return JudgeModel(APIS[known] if known else trials_api, typed.strip(), role=role)
