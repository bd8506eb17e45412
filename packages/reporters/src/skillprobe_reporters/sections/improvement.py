"""What `improve` found."""

from collections.abc import Iterator

from skillprobe_reporters.sections.section import Section, Tone
from skillprobe_reporters.text import count
from skillprobe_schema import Improvement, Report

_TONES: dict[str | None, Tone] = {"improved": "good", "no_better": "plain"}
_EXPECTED = {True: "should fire", False: "should not fire", None: "scenario"}


def verdict(found: Improvement) -> str:
    return (found.verdict or "not decided").replace("_", " ")


def sections(report: Report) -> Iterator[Section]:
    if not (found := report.improvement):
        return
    rows = [
        [case.name, _EXPECTED[case.should_trigger], f"{case.before}/{case.pairs}", f"{case.after}/{case.pairs}"]
        for case in found.sealed
    ]
    if rows:
        yield Section(title="Passes on the sealed cases", columns=["Case", "Kind", "Original", "Rewrite"], rows=rows)
    notes: list[tuple[Tone, str]] = [("bad" if found.broken else _TONES.get(found.verdict, "unsure"), found.message)]
    notes += [("plain", figure) for figure in _figures(found)]
    notes += [("unsure", note) for note in found.notes]
    if found.patch:
        notes.append(("plain", f"{found.file} was changed." if found.applied else f"{found.file} is untouched."))
    yield Section(title=f"{found.skill}: {verdict(found)}", notes=notes, diff=found.patch or "")


def _figures(found: Improvement) -> Iterator[str]:
    if found.difference is None or found.low is None or found.high is None:
        return
    interval = f"{found.confidence or 0:.1%} interval".replace(".0%", "%")
    yield (
        f"On {count(sum(case.pairs > 0 for case in found.sealed), 'sealed case')}, {found.before:.0%} passed before "
        f"and {found.after:.0%} after: {points(found.difference)} points "
        f"({interval} {points(found.low)} to {points(found.high)})."
    )


def points(share: float) -> str:
    """A bound just above zero must not be shown as zero, which would contradict the verdict."""
    return f"{share * 100:+.{1 if abs(share) < 0.01 else 0}f}" if share else "0"
