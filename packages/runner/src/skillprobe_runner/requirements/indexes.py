"""The user's settings for package indexes, as uv and npm need them in a sandbox that has none of the user's files."""

import configparser
import contextlib
import netrc
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote
from urllib.request import url2pathname

from msgspec import Struct

from skillprobe_sandbox.environment import PROXY_VARIABLES, find_program
from skillprobe_sandbox.redaction import OutputRedactor

_MACHINE_PIP_FILES = (Path("/etc/xdg/pip/pip.conf"), Path("/etc/pip.conf"))
_UV_FOR_PIP = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "constraint": "UV_CONSTRAINT",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}
# Not all of UV_*: the rest would move the environment, pick another Python, or hand over a token for publishing.
_UV_VARIABLES = re.compile(
    r"UV_(INDEX\w*|DEFAULT_INDEX|EXTRA_INDEX_URL|FIND_LINKS|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS|HTTP_\w+|OFFLINE"
    r"|(BUILD_)?CONSTRAINT|OVERRIDE|EXCLUDE_NEWER|PRERELEASE|RESOLUTION|NO_(BUILD|BINARY)(_PACKAGE)?|NO_CONFIG"
    r"|CONCURRENT_\w+|TORCH_BACKEND)|SSL_CLIENT_CERT"
)
_UV_PATH_LISTS = {"UV_FIND_LINKS": ",", "UV_CONSTRAINT": " ", "UV_OVERRIDE": " ", "UV_BUILD_CONSTRAINT": " "}
_NPM_KEYS = re.compile(
    r"(@.+:)?registry|//.+|_auth(token)?|(https?[-_])?proxy|no[-_]?proxy|ca(file|\[\])?|cert|key|strict[-_]ssl"
    r"|fetch[-_].+|before|min[-_]release[-_]age|offline|ignore[-_]scripts|legacy[-_]peer[-_]deps",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(r"password|token|_auth|^key$|_key$", re.IGNORECASE)
_URL = re.compile(r"https?://(?:(?P<login>[^/\s\"']+)@)?(?P<host>[^/\s\"',:]+)[^\s\"',]*")


class IndexSettings(Struct):
    env: dict[str, str]
    files: dict[str, str]
    """By their `home:` path."""
    readable: list[Path]
    """The files and folders of this machine that they name."""
    secrets: list[str]
    arguments: tuple[str, ...] = ()

    def hidden_in(self, output: str) -> str:
        """An installer's output with no address or login, since a report may be public."""
        texts = [*self.env.values(), *self.files.values(), *(os.environ.get(name, "") for name in PROXY_VARIABLES)]
        for host in {found["host"] for text in texts for found in _URL.finditer(text)}:
            output = re.sub(rf"(\w+://([^/\s]*@)?)?{re.escape(host)}[^\s`'\")]*", "[your index or proxy]", output)
        for secret in (*self.secrets, *_logins(texts)):
            output = OutputRedactor({"index login": secret}).text(output)
        return output


def python_settings() -> IndexSettings:
    """uv reads nothing of pip's, so that is translated. Where both have a setting, uv's wins."""
    pip = _pip_options()
    own = {name: value for name, value in os.environ.items() if value and _UV_VARIABLES.fullmatch(name)}
    uv_file = "" if "UV_NO_CONFIG" in own else _read(os.environ.get("UV_CONFIG_FILE") or _config_home() / "uv/uv.toml")
    has_index = own.keys() & {"UV_INDEX_URL", "UV_DEFAULT_INDEX"}
    if has_index or re.search(r"(?m)^\s*(index-url\s*=|default\s*=\s*true)", uv_file):
        pip.pop("index-url", None)
        pip.pop("no-index", None)
    # pip passes over a folder that is not there, where uv would fail.
    links = pip.get("find-links", "").split()
    pip["find-links"] = " ".join(link for link in links if "://" in link or os.path.exists(_absolute(link)))
    env = {"UV_SYSTEM_CERTS": "1"} if "UV_NATIVE_TLS" not in own else {}  # As pip does.
    for option, name in _UV_FOR_PIP.items():
        if value := pip.get(option):
            env[name] = value if option.endswith("cert") else _UV_PATH_LISTS.get(name, " ").join(value.split())
    if "UV_EXTRA_INDEX_URL" in env:  # pip goes on to the next index if the first lacks the version.
        env["UV_INDEX_STRATEGY"] = "unsafe-first-match"
    if bundle := os.environ.get("REQUESTS_CA_BUNDLE"):
        env.setdefault("SSL_CERT_FILE", os.environ.get("SSL_CERT_FILE") or bundle)
    if "ALL_PROXY" in env:
        env["HTTP_PROXY"] = env["HTTPS_PROXY"] = env["ALL_PROXY"]
    env |= own
    readable = list(_local_paths(re.findall(r"""["']([^"'\n]+)["']""", uv_file)))
    for name, value in env.items():
        if not _SECRET_NAME.search(name):
            separator = _UV_PATH_LISTS.get(name, "\0" if name.startswith("SSL") else " ")
            is_path = name in _UV_PATH_LISTS or name.startswith("SSL") or name.endswith(("INDEX", "INDEX_URL"))
            parts = [_absolute(part) if is_path else part for part in value.split(separator)]
            env[name], readable = separator.join(parts), [*readable, *_local_paths(parts)]
    texts = [*env.values(), uv_file]
    logins = _netrc_logins({found["host"] for text in texts for found in _URL.finditer(text)})
    files = {
        "home:.config/uv/uv.toml": uv_file,
        "home:.netrc": "".join(f"machine {host} login {user} password {word}\n" for host, user, word in logins),
    }
    secrets = [value for name, value in env.items() if _SECRET_NAME.search(name)]
    no_index = os.environ.get("UV_NO_INDEX", pip.get("no-index", "")).lower() in ("1", "true", "yes", "on")
    return IndexSettings(
        env,
        {name: text for name, text in files.items() if text},
        readable,
        [*secrets, *_logins(texts), *(word for _, _, word in logins)],
        ("--no-index",) if no_index else (),
    )


def npm_settings(project: Path | None) -> IndexSettings:
    """From the machine's, the user's and the project's npmrc, and then from variables."""
    given = {name[11:]: value for name, value in os.environ.items() if name.lower().startswith("npm_config_")}
    named = {name.lower(): value for name, value in given.items()}
    prefix = named.get("prefix") or Path(find_program("node") or "").resolve().parent.parent
    machine = [named["globalconfig"]] if "globalconfig" in named else [Path("/etc/npmrc"), Path(prefix, "etc/npmrc")]
    files = [*machine, named.get("userconfig") or Path.home() / ".npmrc", *([project / ".npmrc"] if project else [])]
    pairs = [(key, _expanded(value)) for file in files for key, value in _npmrc(file)]
    pairs += [(name if name.startswith("//") else name.lower(), value) for name, value in given.items()]
    pairs = [(key, value) for key, value in pairs if value and _NPM_KEYS.fullmatch(key)]
    pairs = [(key, _absolute(value) if key.endswith("file") else value) for key, value in pairs]
    text = "".join(f"{key if key[0] in '/_@' else key.replace('_', '-')}={value}\n" for key, value in pairs)
    secrets = [value.strip("\"'") for key, value in pairs if _SECRET_NAME.search(key)]
    readable = _local_paths(value for key, value in pairs if key.endswith("file"))
    return IndexSettings({}, {"home:.npmrc": text}, list(readable), [*secrets, *_logins([text])])


def _pip_options() -> dict[str, str]:
    home, named = Path.home(), os.environ.get("PIP_CONFIG_FILE")
    files = [
        *(*_MACHINE_PIP_FILES, home / ".pip/pip.conf"),
        *(home / "Library/Application Support/pip/pip.conf", _config_home() / "pip/pip.conf"),
        *([Path(os.environ["APPDATA"], "pip/pip.ini")] if "APPDATA" in os.environ else []),
        *([Path(named)] if named else []),
    ]
    parser = configparser.RawConfigParser(strict=False)
    for file in files if named != os.devnull else ():
        try:
            parser.read_string(_read(file))
        except configparser.Error:
            raise OSError(f"pip's settings in {file} cannot be read") from None
    options = [item for section in ("global", "install") if section in parser for item in parser.items(section)]
    options += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_") and value]
    return {name.lower().replace("_", "-"): value.strip() for name, value in options}


def _npmrc(file: str | Path) -> list[tuple[str, str]]:
    lines = (line.strip().partition("=") for line in _read(file).splitlines())
    return [(key.strip(), value.strip()) for key, _, value in lines if key[:1] not in ("", "#", ";")]


def _expanded(value: str) -> str:
    return re.sub(r"\$\{(\w+)\??\}", lambda found: os.environ.get(found[1], ""), value)


def _netrc_logins(hosts: set[str]) -> list[tuple[str, str, str]]:
    """Only those for an index: the file holds others too."""
    with contextlib.suppress(OSError, netrc.NetrcParseError, UnicodeError):
        known = netrc.netrc(os.environ.get("NETRC") or Path.home() / ".netrc").hosts if hosts else {}
        return [(host, known[host][0], known[host][2] or "") for host in sorted(hosts & known.keys())]
    return []


def _logins(texts: Iterable[str]) -> list[str]:
    words = [found["login"].rpartition(":")[2] for text in texts for found in _URL.finditer(text) if found["login"]]
    return [*words, *map(unquote, words)]


def _absolute(value: str) -> str:
    """The installer starts in another folder, and has another HOME."""
    path = os.path.expanduser(value)
    return os.path.abspath(path) if os.path.exists(path) else value


def _local_paths(values: Iterable[str]) -> Iterator[Path]:
    for value in values:
        is_url = "file://" in value
        path = Path(url2pathname(value.partition("file://")[2]) if is_url else value)
        if path.is_absolute() and os.path.exists(path):
            yield path
            if path.name == "simple" or path.suffix == ".html":  # Its pages link to files beside it.
                yield path.parent


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _read(file: str | Path) -> str:
    return Path(file).read_text("utf-8-sig", "replace") if os.path.isfile(file) else ""
