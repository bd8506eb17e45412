"""The variables of a command in a container: the image's, and those of a sandbox's that mean something there."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

ROOT = "/skillprobe"
_CERTIFICATES = ("_CERT_FILE", "_CA_BUNDLE", "_CA_CERTS")
_LOCAL_PROXY = re.compile(r"(?:^|[/@])(?:localhost|127\.0\.0\.1):(\d{1,5})\b")


def container_env(of_image: Mapping[str, str], of_sandbox: Mapping[str, str], runtime: Path) -> dict[str, str]:
    """Files of certificates are copied into `runtime`, since a network that needs them needs them there too."""
    env = {"LANG": "C.UTF-8", **of_image}
    for name, value in of_sandbox.items():
        if name.endswith(_CERTIFICATES) and os.path.isfile(value):
            shutil.copyfile(value, runtime / name)
            env[name] = f"{ROOT}/runtime/{name}"
        elif name not in ("PATH", "LANG", "PYENV_VERSION") and not _is_machines_path(value):
            env[name] = value
    return env


def proxy_ports(env: Mapping[str, str]) -> list[int]:
    """Those of the proxies on this machine's loopback."""
    urls = (value for name, value in env.items() if name.lower() in ("http_proxy", "https_proxy", "all_proxy"))
    return [int(found[1]) for url in urls if (found := _LOCAL_PROXY.search(url))]


def _is_machines_path(value: str) -> bool:
    return value.startswith("/") and not f"{value}/".startswith(f"{ROOT}/")
