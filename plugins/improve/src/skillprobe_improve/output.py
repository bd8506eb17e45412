"""The diff on stdout, and all else on stderr or in the files that were asked for."""

import sys

from msgspec import structs, to_builtins

from skillprobe_reporters import dump, print_lines, render_html, render_markdown, summary_lines, writable
from skillprobe_runner.store import write_atomically
from skillprobe_schema import Report, Settings


def publish(report: Report, settings: Settings) -> None:
    found = report.improvement
    assert found
    is_piped = not (settings.json or sys.stdout.isatty())
    said = structs.replace(report, improvement=structs.replace(found, patch=None)) if is_piped else report
    print_lines(summary_lines(said), sys.stderr)
    if found.patch and not found.applied and report.exit_code == 0:
        print("To change the skill, run the same command with --apply. That costs nothing more.", file=sys.stderr)
    if settings.json:
        totals = report.totals
        rest = {"exit_code": report.exit_code, "model_calls": totals.model_calls, "usage": totals.usage}
        dump({"schema_version": 1, **to_builtins(found), **rest}, sys.stdout)
    elif is_piped and found.patch:
        sys.stdout.flush()
        sys.stdout.buffer.write(found.patch.encode())  # As bytes, so that no system changes a line's ending.
    if settings.html:
        write_atomically(writable("--html", settings.html), render_html(report).encode())
    if settings.markdown:
        write_atomically(writable("--markdown", settings.markdown), render_markdown(report).encode())
