"""The result of `mutate`, and its reports."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from skillprobe_experiments.plans import MutantResult
from skillprobe_reporters import (
    MarkedFile,
    Section,
    Tone,
    cost,
    count,
    dump,
    render_page,
    render_sections,
    section_lines,
    strip_control_chars,
    writable,
)
from skillprobe_runner.store import write_atomically
from skillprobe_schema import Mode, Settings, Usage

_TITLES = {"survived": "Survivors: no scenario protects these", "error": "Not measured", "caught": "Caught"}


class MutationReport(Struct, kw_only=True):
    schema_version: int = 1
    mode: Mode
    exit_code: int = 0
    stopped: str | None = None
    """Why no mutant was tried."""
    model_calls: int = 0
    usage: Usage = Usage()
    mutants: list[MutantResult] = []
    not_run: list[str] = []
    """Scenarios of the mutated skills that were skipped or not selected."""
    planned: list[dict[str, Any]] = []
    """With --dry-run, the mutants that would be tried."""


def publish(report: MutationReport, settings: Settings, marked: Sequence[MarkedFile] = ()) -> None:
    found = _sections(report)
    for _, line in (line for section in found for line in section_lines(section)):
        print(strip_control_chars(line), file=sys.stderr if settings.json else sys.stdout)
    if settings.json:
        dump(report, sys.stdout)
    if settings.html:
        write_atomically(writable("--html", settings.html), _page(report, marked).encode())
    if settings.markdown:
        write_atomically(writable("--markdown", settings.markdown), render_sections(found).encode())


def _page(report: MutationReport, marked: Sequence[MarkedFile]) -> str:
    if report.planned:
        return render_page("nothing was tried", "plain", [], [], _sections(report))
    counts = Counter(mutant.status for mutant in report.mutants)
    title = f"{counts['survived']} of {count(counts.total(), 'change')} to the skill went unnoticed"
    tone: Tone = "bad" if counts["survived"] else "good" if counts["caught"] and not counts["error"] else "unsure"
    paths = {file.path for file in marked}
    tables = _tables([mutant for mutant in report.mutants if mutant.file not in paths])
    return render_page(title if report.mutants else "nothing was tried", tone, _totals(report), marked, tables)


def _sections(report: MutationReport) -> list[Section]:
    if report.planned:
        rows = [[f"{item['file']}:{item['line']}", item["description"]] for item in report.planned]
        return [Section(title="Mutants that would be tried", columns=["Where", "Damage"], rows=rows)]
    return [*_tables(report.mutants), Section(title="Mutation", notes=_totals(report))]


def _tables(mutants: list[MutantResult]) -> list[Section]:
    return [
        Section(title=title, columns=["Where", "Damage", "Result"], rows=rows)
        for status, title in _TITLES.items()
        if (rows := [[f"{m.file}:{m.line}", m.description, m.message] for m in mutants if m.status == status])
    ]


def _totals(report: MutationReport) -> list[tuple[Tone, str]]:
    counts = Counter(mutant.status for mutant in report.mutants)
    tally = f"{counts['caught']} caught, {counts['survived']} survived, {counts['error']} not measured."
    notes: list[tuple[Tone, str]] = [
        ("bad", f"No mutant was tried: {report.stopped}.") if report.stopped else ("plain", tally)
    ]
    if report.not_run and counts["survived"]:
        notes.append(("unsure", f"These were not run, and may protect a survivor: {', '.join(report.not_run)}"))
    if report.mode == "scripted":
        notes.append(("unsure", "Scripted: only scripts were mutated, since a scripted model does not read the skill."))
    return [*notes, ("plain", f"{count(report.model_calls, 'model call')}, {cost(report.usage)}.")]
