"""The HTML reports. Each is one file that loads nothing."""

from collections.abc import Sequence

from skillprobe_reporters import headline, text, wording
from skillprobe_reporters.html import answers, comparing, grid, history
from skillprobe_reporters.html.marked import MarkedFile
from skillprobe_reporters.html.page import fill
from skillprobe_reporters.html.previews import Previews
from skillprobe_reporters.sections import coverage, drift, experiments, improvement, triggers
from skillprobe_reporters.sections.section import Section, Tone
from skillprobe_reporters.summary import warnings
from skillprobe_schema import Report
from skillprobe_schema.extensions import FilesOf

_SCRIPTS = ("address.js", "blocks.js", "grid.js", "trial.js", "report.js")


def render(report: Report, files_of: FilesOf = lambda trial: None) -> str:
    """Without `files_of`, what a trial made is shown from its diffs alone."""
    shared = {
        "title": wording.verdict(report),
        "report": report,
        "spending": text.spending(report),
        "footnote": wording.footnote(report),
        "warnings": list(warnings(report)),
    }
    if report.improvement:
        *cases, outcome = improvement.sections(report)
        return fill("improve.html", (), **shared, found=report.improvement, cases=cases, outcome=outcome)
    previews = Previews(files_of)
    index, details = grid.build(report, previews)
    models = comparing.models(report)
    return fill(
        "report.html",
        _SCRIPTS,
        **shared,
        status="error" if wording.is_unverified(report) else report.status,
        rules=headline.rules(report),
        selection=headline.selection(report),
        notices=list(wording.notices(report)),
        counts=answers.counts(report),
        questions=answers.questions(report),
        index=index,
        details=details,
        pictures=previews.pictures,
        models=models,
        caveats=list(comparing.caveats(report)),
        by_skill=comparing.by_skill(report),
        lifts=list(comparing.lifts(report)),
        overall=list(experiments.overall(report)),
        triggers=list(zip(report.triggers, triggers.sections(report), comparing.trigger_columns(report), strict=True)),
        baselines=answers.baselines(report),
        drifted=answers.drifted(report),
        controls=list(drift.controls(report)),
        plots=history.build(report),
        coverage=list(coverage.sections(report, each_file=True)),
    )


def render_page(
    title: str, tone: Tone, notes: Sequence[tuple[Tone, str]], files: Sequence[MarkedFile], others: Sequence[Section]
) -> str:
    """A page of findings about a skill's text."""
    return fill("marked.html", title=title, tone=tone, notes=notes, files=files, sections=others, report=None)
