"""Self-contained HTML pages. They load nothing, and their policy lets only their own style and script run."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from skillprobe_reporters import text, wording
from skillprobe_reporters.html import grid, plots
from skillprobe_reporters.sections import sections
from skillprobe_reporters.sections.section import Section
from skillprobe_schema import Report


def render(report: Report) -> str:
    findings = [wording.skills(report), *sections(report, each_file=True), wording.warning_section(report)]
    if report.improvement:
        spent = Section(title="This run", notes=[("plain", f"{text.spending(report)}. {wording.footnote(report)}")])
        shown = [section for section in findings if section.rows or section.notes]
        return render_page(f"skillprobe: {wording.verdict(report)}", [*shown, spent])
    return _fill(
        "report.html",
        _asset("grid.js") + _asset("trial.js"),
        title=f"skillprobe: {wording.verdict(report)}",
        report=report,
        notices=list(wording.notices(report)),
        spending=text.spending(report),
        cost=text.cost(report.totals.usage),
        footnote=wording.footnote(report),
        grid=grid.build(report),
        plots=plots.build(report.history),
        sections=[section for section in findings if section.rows or section.notes],
    )


def render_page(title: str, sections: Sequence[Section]) -> str:
    """A plain page, in the report's style."""
    return _fill("page.html", "", title=title, sections=sections)


def _fill(template: str, script: str, **values: Any) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = _asset("style.css"), _asset("theme.js") + script
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; "
        f"style-src {_source(style)}; script-src {_source(script)}"
    )
    return text.printable(environment.get_template(template).render(values, style=style, script=script, policy=policy))


def _asset(name: str) -> str:
    return files(__name__).joinpath("assets", name).read_text(encoding="utf-8")


def _source(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
