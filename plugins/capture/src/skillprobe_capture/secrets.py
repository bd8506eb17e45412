"""Recognise what looks like a secret."""

import re
from collections.abc import Iterable, Iterator

_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)[_ -]?key)"
_QUOTED = r"[^\s\"'`$<{(\[/~][^\"'\n]{5,}"
_BARE = r"[\w+][\w+/=!@#$%^*?.-]{5,}+(?![(\[])"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z))",
        r"\b((?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza)(?=[\w-]*[\dA-Z])[\w-]{16,})",
        r"\b((?:npm|hf)_[A-Za-z0-9]{30,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
        r"://[^\s/:@]*:([^\s/@$<{][^\s/@]{5,})@",
        r"(?i)\b(?:bearer|authorization: *(?:basic|token)) +((?=[\w.~+/=-]*[\d=])[\w.~+/=-]{8,})",
        rf"(?i){_NAME}[\"']? *[:=] *[\"']({_QUOTED})[\"']",
        r"(?:SECRET|TOKEN|PASSWORD|PASSWD|_PASS|_KEY)=([\w+][^\s\"'`(),;]{5,}+)(?!\()",
        rf"(?:_PASS|_PWD|_KEY|SECRET_[A-Z_]+)[\"']? *[:=] *[\"']((?=[^\"'\n]*[\d !@#%&*]){_QUOTED})[\"']",
        r"\bcurl\b[^\n|;]* (?:-u|--user)[ =]?[\"']?[^\s:]+:([^\s\"'$<{][^\s\"']{5,})",
        # Without quotes, a digit tells a value from a word or from a variable's name.
        rf"(?i)(?:{_NAME}(?: *[:=] *| is )|--{_NAME} )(?=[^\s\"'`(),;&]*\d)({_BARE})",
    )
]
# In a file of secrets the name need not give a value away. Letters with digits tell it from a setting.
_SETTING = re.compile(r"(?m)[:=] *[\"']?((?=[^\s\"']*\d)(?=[^\s\"']*[A-Za-z])[\w+][\w+/=!@#$%^&*-]{7,})[\"']?\s*$")
_FILE = re.compile(
    r"(^|[/:])(\.env(\.(?!example$|sample$|template$)[^/]+)?|\.(netrc|npmrc|pypirc|pgpass|git-credentials)"
    r"|\.?credentials(\.json)?|id_(rsa|dsa|ecdsa|ed25519)|[^/]+\.(pem|key|p12|pfx|jks)|\.(ssh|aws|gnupg|kube)/.*)$"
)


def is_secret_file(path: str) -> bool:
    return bool(_FILE.search(path))


def secrets_in(texts: Iterable[str], of_secret_files: Iterable[str] = ()) -> dict[str, str]:
    """Each value under a label, so that it can be hidden also where nothing gives it away."""
    values = dict.fromkeys(value for text in texts for value in _values(text))
    for text in of_secret_files:
        values |= dict.fromkeys([*_values(text), *_SETTING.findall(text)])
    return {f"secret-{number}": value for number, value in enumerate(values, 1)}


def _values(text: str) -> Iterator[str]:
    values = (found[1].rstrip(".") for pattern in _PATTERNS for found in pattern.finditer(text))
    # Such as `password: "password"`, or `token=api_token`.
    return (value for value in values if not re.fullmatch(rf"(?i)([a-z]+[_. -]){{0,4}}{_NAME}:? ?", value))
