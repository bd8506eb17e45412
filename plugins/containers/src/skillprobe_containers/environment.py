"""The variables of the engine, and of a command in a container."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

ROOT = "/skillprobe"
_CERTIFICATES = ("_CERT_FILE", "_CA_BUNDLE", "_CA_CERTS")
_LOCAL_PROXY = re.compile(r"(?:^|[/@])(?:localhost|127\.0\.0\.1):(\d{1,5})\b")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|HEADERS", re.IGNORECASE)
_URL_WITH_USER = re.compile(r"://[^/\s]*@")
_OF_ENGINES = re.compile(r"(?:CONTAINERS?|DOCKER|PODMAN|BUILDAH|BUILDKIT|BUILDX|SSH)_")
_OF_REGISTRIES = re.compile(r"(?:AWS|AZURE|CLOUDSDK|GOOGLE_APPLICATION|REGISTRY)_|(?i:\w+_proxy$)")


def engine_env(outer: Mapping[str, str], *, may_pull: bool = False) -> dict[str, str]:
    """Without secrets that are not the engine's own, since podman can be set to give a container all its variables.

    A list of what to keep would break wrappers, and the many ways to point a client at its engine.
    """
    return {
        name: value
        for name, value in outer.items()
        if not (_SECRET_NAME.search(name) or _URL_WITH_USER.search(value))
        or _OF_ENGINES.match(name)
        or (may_pull and _OF_REGISTRIES.match(name))
    }


def container_env(of_image: Mapping[str, str], of_sandbox: Mapping[str, str], runtime: Path) -> dict[str, str]:
    """The image's, and those of a sandbox's that mean something there.

    Files of certificates are copied into `runtime`, since a network that needs them needs them there too.
    """
    env = {"LANG": "C.UTF-8", **of_image}
    for name, value in of_sandbox.items():
        if name.endswith(_CERTIFICATES) and os.path.isfile(value):
            shutil.copyfile(value, runtime / name)
            env[name] = f"{ROOT}/runtime/{name}"
        elif name not in ("PATH", "LANG", "PYENV_VERSION") and not _is_machines_path(value):
            env[name] = value
    if any(name.lower() in _PROXIES for name in of_image):
        # Or the image's proxy would be asked for the gateway.
        direct = (variables.get(name, "") for variables in (of_image, env) for name in ("no_proxy", "NO_PROXY"))
        hosts = ",".join([*direct, "127.0.0.1", "localhost"]).split(",")
        env["NO_PROXY"] = env["no_proxy"] = ",".join(dict.fromkeys(filter(None, hosts)))
    return env


def proxy_ports(env: Mapping[str, str]) -> list[int]:
    """Those of the proxies on this machine's loopback."""
    urls = (value for name, value in env.items() if name.lower() in _PROXIES)
    return [int(found[1]) for url in urls if (found := _LOCAL_PROXY.search(url))]


def _is_machines_path(value: str) -> bool:
    return value.startswith("/") and not f"{value}/".startswith(f"{ROOT}/")
