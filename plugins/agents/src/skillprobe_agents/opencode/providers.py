"""Whose model OpenCode calls, and through which of its clients."""

import re
from typing import Any

from msgspec import Struct

from skillprobe_gateway import APIS
from skillprobe_schema import Job, Trial


class _Client(Struct, frozen=True):
    id: str
    """OpenCode's name for the provider. One that it knows brings its settings for each model."""
    package: str
    version: str


# By the name of the API. OpenCode's own `openai` speaks the Responses API, which few other servers do.
_CLIENTS = {
    "anthropic": _Client("anthropic", "@ai-sdk/anthropic", "/v1"),
    "google": _Client("google", "@ai-sdk/google", "/v1beta"),
    "openai": _Client("openai-compatible", "@ai-sdk/openai-compatible", "/v1"),
    "openai-responses": _Client("openai", "@ai-sdk/openai", "/v1"),
}
_PREFIXES = {name: name for name in _CLIENTS} | {"openai-chat": "openai"}
"""The API that a prefix to the model's name asks for."""
_OPENAI_REASONING = re.compile(r"gpt-([5-9]|[1-9][0-9])(?![0-9])(?!-turbo)|o[1-9](-|$)|codex-")
"""Over chat completions these refuse OpenCode's `max_tokens`, and some are not served there at all."""


def api_name(trial: Trial) -> str:
    prefix, model = _prefix_and_model(trial)
    return "openai-responses" if prefix == "openai" and _OPENAI_REASONING.match(model) else _PREFIXES[prefix]


def api_asked_for(trial: Trial) -> str:
    """Whichever API the model needs. A cassette that was recorded over chat completions replays over Responses too."""
    return _PREFIXES[_prefix_and_model(trial)[0]]


def _prefix_and_model(trial: Trial) -> tuple[str, str]:
    prefix, slash, model = (trial.model or "").partition("/")
    if not (slash and prefix in _PREFIXES):
        prefix, model = trial.settings.provider, trial.model or ""
    return prefix, model or APIS[_PREFIXES[prefix]].default_model


def unsupported(trial: Trial) -> str | None:
    prefix, slash, _ = (trial.model or "").partition("/")
    # On servers that speak OpenAI's API, a slash is often part of the model's name.
    if slash and prefix not in _PREFIXES and trial.settings.provider != "openai":
        return f"the agent `opencode` cannot be given the provider `{prefix}`. It takes {', '.join(_PREFIXES)}."
    return None


def model_name(job: Job) -> str:
    """Return the model's name as the API knows it."""
    prefix, _ = _prefix_and_model(job.trial)
    return (job.model or "").removeprefix(f"{prefix}/") or APIS[_PREFIXES[prefix]].default_model


def settings(job: Job) -> dict[str, Any]:
    client, model = _CLIENTS[api_name(job.trial)], model_name(job)
    provider = {"npm": client.package, "options": _options(job, client), "models": {model: {}}}
    return {"provider": {client.id: provider}, "enabled_providers": [client.id], "model": f"{client.id}/{model}"}


def _options(job: Job, client: _Client) -> dict[str, str]:
    if job.endpoint:
        return {"baseURL": job.endpoint.url + client.version, "apiKey": job.endpoint.token}
    api = APIS[api_name(job.trial)]
    url = job.direct_env.get(api.url_variable, api.default_url).rstrip("/")
    variable = next(name for name in api.key_variables if name in job.direct_env)
    return {
        "baseURL": url.removesuffix(client.version) + client.version,
        "authToken" if variable == "ANTHROPIC_AUTH_TOKEN" else "apiKey": job.direct_env[variable],
    }
