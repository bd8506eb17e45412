"""The environment of a sandboxed command: built from nothing, with a short allowlist."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path, PurePath

from skillprobe_sandbox.copying import FIXED_TIME

CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
# Version managers look under HOME unless told otherwise, and HOME is about to move.
TOOLCHAIN_HOMES = {"RUSTUP_HOME": ".rustup", "ASDF_DATA_DIR": ".asdf", "VOLTA_HOME": ".volta"}
TOOLCHAIN_ROOTS = ("JAVA_HOME", "GOROOT", "DOTNET_ROOT")

_INHERITED = ("TZ", "PYENV_VERSION", *TOOLCHAIN_ROOTS, *CERTIFICATE_VARIABLES, *PROXY_VARIABLES)
_INHERITED_ON_WINDOWS = (
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMDATA"),
    *("APPDATA", "LOCALAPPDATA"),
)


def build_environment(
    outer: Mapping[str, str], home: PurePath, tmp: PurePath, platform: str = sys.platform
) -> dict[str, str]:
    inherited = _INHERITED + (_INHERITED_ON_WINDOWS if platform == "win32" else ())
    env = {name: outer[name] for name in inherited if name in outer}
    env |= toolchain_homes(outer)
    if any(name in env for name in PROXY_VARIABLES):
        direct = outer.get("no_proxy") or outer.get("NO_PROXY")
        env["NO_PROXY"] = env["no_proxy"] = ",".join(filter(None, [direct, "127.0.0.1", "localhost"]))
    env |= {
        "PATH": os.pathsep.join(search_path(outer)),
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "TMPDIR": str(tmp),
        "LANG": "en_US.UTF-8" if platform == "darwin" else "C.UTF-8",
        "TERM": "dumb",
        # git must find neither the machine's settings nor a repository above the temp folder.
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(home.parent),
        "GIT_AUTHOR_NAME": "skillprobe",
        "GIT_AUTHOR_EMAIL": "skillprobe@example.invalid",
        "GIT_COMMITTER_NAME": "skillprobe",
        "GIT_COMMITTER_EMAIL": "skillprobe@example.invalid",
        # With a fixed author and date, the same work gives the same commit hash on any day.
        "GIT_AUTHOR_DATE": f"{FIXED_TIME} +0000",
        "GIT_COMMITTER_DATE": f"{FIXED_TIME} +0000",
    }
    if platform == "win32":
        env |= {"USERPROFILE": str(home), "TEMP": str(tmp), "TMP": str(tmp), "PYTHONUTF8": "1"}
    return env


def search_path(outer: Mapping[str, str]) -> list[str]:
    """PATH without its relative entries, which would name other folders once the command starts in the workdir."""
    return [entry for entry in outer.get("PATH", os.defpath).split(os.pathsep) if Path(entry).is_absolute()]


def find_program(name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join(search_path(os.environ)))


def toolchain_homes(outer: Mapping[str, str]) -> dict[str, str]:
    homes = {name: outer.get(name) or str(Path.home() / folder) for name, folder in TOOLCHAIN_HOMES.items()}
    return {name: folder for name, folder in homes.items() if os.path.isdir(folder)}  # never raises
