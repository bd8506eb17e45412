"""The user's credentials: which one a run uses, and everything that must be redacted."""

import contextlib
import re
import urllib.parse
from collections.abc import Mapping

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.apis.base import Api
from skillprobe_gateway.exchange import Credential
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.credentials import load_token
from skillprobe_sandbox.environment import PROXY_VARIABLES
from skillprobe_schema.problems import InputError

STORED_LOGIN = "the stored login"

_LOGIN_PREFIX = "sk-ant-oat"
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|HEADERS")


def find_credential(api: Api, environ: Mapping[str, str], *, accepts_login: bool) -> Credential | None:
    for variable in api.key_variables:
        secret = environ.get(variable, "").strip()
        is_login = variable == api.login_variable or secret.startswith(_LOGIN_PREFIX)
        if secret and (accepts_login or not is_login):
            return _checked(Credential(variable, secret, variable))
    if not api.needs_key(environ):
        return Credential(api.key_variables[0], "", "nowhere (no key is sent)")
    if not (accepts_login and api.login_variable):
        return None
    try:
        token = load_token()
    except SandboxError as error:
        raise InputError(str(error)) from None
    return _checked(Credential(api.login_variable, token, STORED_LOGIN)) if token else None


def no_credential(api: Api, *, accepts_login: bool) -> str:
    login = "run `skillprobe login`, or " if accepts_login and api.login_variable else ""
    free = "`--mode scripted` and `--mode replay` need none"
    no_login = " (a subscription login is for Claude Code alone)" if api.login_variable and not accepts_login else ""
    return f"no credential for a live model: {login}set {api.key_variables[0]}{no_login}. {free}."


def no_judge_credential(api: Api) -> str:
    login = "run `skillprobe login`, or " if api.login_variable else ""
    instead = "Or choose another with --grader-model, or skip model-graded checks with --no-judge"
    return f"no credential for the judge: {login}set {api.key_variables[0]}. {instead}."


def known_secrets(environ: Mapping[str, str]) -> dict[str, str]:
    """Used or not: an agent that is not confined may come across any of them."""
    secrets = {name: environ.get(name, "") for api in APIS.values() for name in api.key_variables}
    secrets["SANITY_AUTH_TOKEN"] = environ.get("SANITY_AUTH_TOKEN", "")
    for number, header in enumerate(environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines(), 1):
        secrets[f"ANTHROPIC_CUSTOM_HEADERS_{number}"] = header.partition(":")[2]
    for name in (*PROXY_VARIABLES, *(api.url_variable for api in APIS.values())):
        with contextlib.suppress(ValueError):
            secrets[name] = urllib.parse.urlsplit(environ.get(name, "")).password or ""
    with contextlib.suppress(SandboxError):
        secrets["stored_login"] = load_token() or ""
    return {name: secret.strip() for name, secret in secrets.items() if secret.strip()}


def secrets_among(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if _SECRET_NAME.search(name)}


def _checked(credential: Credential) -> Credential:
    if not re.fullmatch(r"[ -~]+", credential.secret):
        raise InputError(f"the credential in {credential.source} holds a line break or a character that is not ASCII")
    return credential
