"""Whose model OpenCode calls, and through which of its clients."""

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


def api_name(trial: Trial) -> str:
    prefix, slash, _ = (trial.model or "").partition("/")
    return prefix if slash and prefix in _CLIENTS else trial.settings.provider


def unsupported(trial: Trial) -> str | None:
    prefix, slash, _ = (trial.model or "").partition("/")
    # On servers that speak OpenAI's API, a slash is often part of the model's name.
    if slash and prefix not in _CLIENTS and trial.settings.provider != "openai":
        return f"the agent `opencode` cannot be given the provider `{prefix}`. It takes {', '.join(_CLIENTS)}."
    return None


def model_name(job: Job) -> str:
    """Return the model's name as the API knows it."""
    api = api_name(job.trial)
    return (job.model or "").removeprefix(f"{api}/") or APIS[api].default_model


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
