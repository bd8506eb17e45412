"""Which of a skill's files its tests used."""

from collections.abc import Iterator

from skillprobe_reporters.sections.section import Section
from skillprobe_schema import Report
from skillprobe_schema.findings import CoveredFile

_MAX_NAMED = 3


def sections(report: Report, *, each_file: bool) -> Iterator[Section]:
    by_skill: dict[str, list[CoveredFile]] = {}
    for file in report.coverage:
        by_skill.setdefault(file.skill, []).append(file)
    counted = {
        f"Coverage of {skill}: {sum(bool(file.scenarios) for file in files)} of {len(files)} files": files
        for skill, files in by_skill.items()
    }
    if each_file:
        for title, files in counted.items():
            rows = [[file.path, _users(file)] for file in sorted(files, key=lambda file: bool(file.scenarios))]
            yield Section(title=title, columns=["File", "Used"], rows=rows)
    elif counted:
        yield Section(title="Files used (--coverage lists them)", notes=[("plain", line) for line in counted])


def _users(file: CoveredFile) -> str:
    verb, more = "run" if file.kind == "script" else "read", len(file.scenarios) - _MAX_NAMED
    if not file.scenarios:
        return f"never {verb}"
    return f"{verb} by {', '.join(file.scenarios[:_MAX_NAMED])}{f' and {more} more' if more > 0 else ''}"
