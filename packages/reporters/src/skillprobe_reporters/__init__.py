"""Ways of showing a report.

The names listed here are for skillprobe's own CLI and plugins. They are not promised to third parties.
"""

from functools import partial
from typing import TYPE_CHECKING

from skillprobe_schema.lazy import lazy_export

if TYPE_CHECKING:
    from skillprobe_reporters.artifacts import ArtifactSink
    from skillprobe_reporters.files import verify_outputs, writable
    from skillprobe_reporters.html import render as render_html
    from skillprobe_reporters.html import render_page
    from skillprobe_reporters.html.marked import MarkedFile, Passage
    from skillprobe_reporters.json_report import dump
    from skillprobe_reporters.markdown import render as render_markdown
    from skillprobe_reporters.markdown import render_sections
    from skillprobe_reporters.options import ReportOptions
    from skillprobe_reporters.sections.section import Section, Tone
    from skillprobe_reporters.summary import explain, section_lines
    from skillprobe_reporters.summary import summary as summary_lines
    from skillprobe_reporters.terminal import print_lines
    from skillprobe_reporters.text import (
        cost,
        count,
        one_line,
        printable,
        strip_control_chars,
        tally,
        title,
        untested_note,
    )
    from skillprobe_reporters.whole_trial import trial_lines
    from skillprobe_reporters.wording import representative_trial, skipped_checks
    from skillprobe_schema.summing import is_matrix
else:
    __getattr__ = partial(lazy_export, __name__)

__all__ = [
    "ArtifactSink",
    "MarkedFile",
    "Passage",
    "ReportOptions",
    "Section",
    "Tone",
    "cost",
    "count",
    "dump",
    "explain",
    "is_matrix",
    "one_line",
    "print_lines",
    "printable",
    "render_html",
    "render_markdown",
    "render_page",
    "render_sections",
    "representative_trial",
    "section_lines",
    "skipped_checks",
    "strip_control_chars",
    "summary_lines",
    "tally",
    "title",
    "trial_lines",
    "untested_note",
    "verify_outputs",
    "writable",
]
