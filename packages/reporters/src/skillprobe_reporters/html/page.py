"""Fill a template. The page's policy allows no request, and lets only its own style and script run."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import msgspec

from skillprobe_reporters import text
from skillprobe_reporters.sections.improvement import points
from skillprobe_schema.storage import map_text

_STYLES = ("base.css", "overview.css", "trial.css")


def fill(template: str, scripts: Sequence[str] = (), **values: Any) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"address": address, "count": text.count}
    environment.filters |= {
        "when": when,
        "points": points,
        "readable": readable,
        "percent": lambda share: f"{share * 100:.4g}%",
        "embedded": _embedded,
    }
    style, script = "".join(map(_asset, _STYLES)), "".join(map(_asset, ("theme.js", *scripts)))
    policy = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; require-trusted-types-for 'script'; "
        f"style-src {_source(style)}; script-src {_source(script)}"
    )
    return text.printable(environment.get_template(template).render(values, style=style, script=script, policy=policy))


def address(view: str, **values: str) -> str:
    """As address.js reads it."""
    given = urlencode({name: readable(value) for name, value in values.items() if value})
    return f"#{view}?{given}" if given else f"#{view}"


def readable(content: str) -> str:
    return text.printable(text.without_binary(content))


def when(stamp: str, *, with_year: bool = True, with_time: bool = True) -> str:
    """`5 Jan 2026, 14:30 UTC`."""
    try:
        time = datetime.fromisoformat(stamp)
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError):
        return stamp
    return f"{time.day} {time:%b}{f' {time.year}' * with_year}{f', {time:%H:%M}' * with_time}{' UTC' * with_year}"


def _embedded(data: Any) -> str:
    """JSON with no `<` in it, so that it cannot end its script element."""
    return msgspec.json.encode(map_text(data, readable)).decode().replace("<", "\\u003c")


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _source(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
