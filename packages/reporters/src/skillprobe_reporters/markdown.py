"""The report as GitHub-flavoured Markdown, within a size if need be."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from skillprobe_reporters import headline, text, wording
from skillprobe_reporters.sections import sections
from skillprobe_reporters.sections.section import Section
from skillprobe_schema import Report
from skillprobe_schema.results import ScenarioResult
from skillprobe_schema.summing import is_matrix

# Inline markup, what would start a list, and the character on which a bare address becomes a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#@]|^[-+:]|(?<=\d)[.)](?= |$)|:(?=//)|(?<=www)\.", re.IGNORECASE)
_MARKS = {"pass": "✅", "fail": "❌", "error": "⚠️", "skip": "⏭️"}
_TONE_MARKS = {"plain": "", "good": "✅ ", "bad": "❌ ", "unsure": "⚠️ "}
_VITAL, _URGENT, _USEFUL, _EXTRA = range(4)
_FAIR_SHARE = 10
"""Under a limit, each block gets this many items before any gets more."""


class _Block(NamedTuple):
    title: str
    items: list[tuple[int, str]]
    """Each with its rank: the lowest are kept longest."""
    table_head: str = ""

    @property
    def opening(self) -> str:
        return f"\n### {escape(self.title)}\n\n"


def render(report: Report, limit: int | None = None, *, each_file: bool = False) -> str:
    """At most `limit` bytes of UTF-8. What does not fit is left out whole, least important first, and counted."""
    head, blocks = _head(report), [block for block in _blocks(report, each_file) if block.items]
    whole = head + _body(blocks)
    if limit is None or _size(whole) <= limit:
        return whole
    room = limit - _size(head) - _size(_omissions(blocks, [block._replace(items=[]) for block in blocks], most=True))
    if room < 0:
        return _lines_within(head, limit)
    kept = _fitting(blocks, room)
    return head + _body(kept) + _omissions(blocks, kept)


def render_sections(found: Iterable[Section]) -> str:
    return _body([_section(section, _VITAL) for section in found])


def escape(content: str) -> str:
    """One line that shows as the text given, in a paragraph, list item or table cell."""
    return _MARKUP.sub(r"\\\g<0>", text.printable(text.one_line(content, 500)))


def _head(report: Report) -> str:
    mark = "" if report.improvement else f"{_MARKS[report.status]} "
    lines = [
        f"## {mark}skillprobe: {wording.verdict(report)}\n",
        f"**{text.tally(report)}.** {escape(text.spending(report))}.\n",
        *(f"- {escape(line)}" for line in headline.lines(report)),
        *(f"- {_TONE_MARKS[tone]}{escape(note)}" for tone, note in wording.notices(report)),
        f"- {escape(wording.footnote(report))}",
    ]
    return "\n".join(lines) + "\n"


def _blocks(report: Report, each_file: bool) -> Iterator[_Block]:
    matrix = is_matrix(report)
    named = [(escape(text.title(scenario, matrix=matrix)), scenario) for scenario in report.scenarios]
    for title, status in (("Failed", "fail"), ("Not measured", "error")):
        yield _Block(title, [(_URGENT, _problem(name, item)) for name, item in named if item.status == status])
    yield _Block("Evidence", [(_EXTRA, shown) for name, item in named if (shown := _evidence(name, item))])
    yield _section(wording.skills(report), _VITAL)
    yield from (_section(section, _USEFUL) for section in sections(report, each_file=each_file))
    yield _section(wording.warning_section(report), _USEFUL)
    rows = [(_EXTRA, _scenario_row(name, item)) for name, item in named]
    yield _Block("Scenarios", rows, _table_head(["Result", "Scenario", "Skill", "Notes"]))


def _section(section: Section, rank: int) -> _Block:
    rows = [(rank, _row(map(escape, row))) for row in section.rows]
    ranks = {"bad": _VITAL, "unsure": _URGENT}
    notes = [(ranks.get(tone, rank), f"- {_TONE_MARKS[tone]}{escape(note)}\n") for tone, note in section.notes]
    if diff := "\n".join(line for _, line in section.diff_lines):
        notes.append((_URGENT, "\n" + _fenced(diff, "diff")))
    return _Block(section.title, rows + notes, _table_head(section.columns) if rows else "")


def _problem(name: str, scenario: ScenarioResult) -> str:
    where = ", ".join([f"{scenario.source}:{scenario.line}", *wording.labels(scenario)])
    return f"- **{name}** ({escape(where)}): {escape(wording.cause(scenario))}\n"


def _evidence(name: str, scenario: ScenarioResult) -> str:
    trial = wording.representative_trial(scenario)
    if trial is None or scenario.status not in ("fail", "error"):
        return ""
    if scenario.status == "error" and not (trial.checks or trial.tool_calls or trial.drift or "\n" in trial.message):
        return ""  # Its line under "Not measured" says all.
    return f"**{name}**\n\n{_fenced(wording.trial_text(trial), 'text')}\n"


def _fenced(content: str, language: str) -> str:
    body = text.strip_control_chars(content)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))
    return f"{fence}{language}\n{body}\n{fence}\n"


def _scenario_row(name: str, scenario: ScenarioResult) -> str:
    notes = [*wording.labels(scenario), *wording.comparisons(scenario)]
    notes += [wording.cause(scenario)] if scenario.status == "skip" else []
    return _row(
        [f"{_MARKS[scenario.status]} {scenario.status}", name, escape(scenario.skill), escape("; ".join(notes))]
    )


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def _table_head(columns: list[str]) -> str:
    return _row(map(escape, columns)) + _row("---" for _ in columns)


def _body(blocks: list[_Block]) -> str:
    return "".join(
        block.opening + block.table_head + "".join(item for _, item in block.items) for block in blocks if block.items
    )


def _fitting(blocks: list[_Block], room: int) -> list[_Block]:
    queue = []
    for number, block in enumerate(blocks):
        by_rank = sorted((rank, index) for index, (rank, _) in enumerate(block.items))
        queue += [(place >= _FAIR_SHARE, rank, place, number, index) for place, (rank, index) in enumerate(by_rank)]
    chosen: list[list[int]] = [[] for _ in blocks]
    for *_, number, index in sorted(queue):
        block = blocks[number]
        size = _size(block.items[index][1]) + (0 if chosen[number] else _size(block.opening + block.table_head))
        if size <= room:
            room -= size
            chosen[number].append(index)
    return [
        block._replace(items=[block.items[index] for index in sorted(indexes)])
        for block, indexes in zip(blocks, chosen, strict=True)
    ]


def _omissions(blocks: list[_Block], kept: list[_Block], *, most: bool = False) -> str:
    """Word the note of what was left out. With `most`, it is as long as these blocks could ever need."""
    parts = [
        f"{len(block.items) - len(part.items)} of {len(block.items)} under {escape(text.one_line(block.title, 40))}"
        for block, part in zip(blocks, kept, strict=True)
        if len(part.items) < len(block.items)
    ]
    parts = sorted(parts, key=_size, reverse=True) if most else parts
    more = f"; and more under {len(parts) - 8} other headings" if len(parts) > 8 else ""
    return f"\n**Left out for size:** {'; '.join(parts[:8])}{more}. The JSON and HTML reports have everything.\n"


def _lines_within(head: str, limit: int) -> str:
    lines, note = head.splitlines(keepends=True), "\n**Left out for size:** the rest.\n"
    while lines and _size("".join(lines) + note) > limit:
        lines.pop()
    return "".join(lines) + note if _size(note) <= limit else ""


def _size(content: str) -> int:
    return len(content.encode())
