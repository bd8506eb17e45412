"""Comparisons with and without a skill."""

from collections.abc import Iterator

from skillprobe_reporters.sections.repeats import share
from skillprobe_reporters.sections.section import Section, Tone
from skillprobe_schema import Report
from skillprobe_schema.findings import VariantComparison

_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "inconclusive": "unsure"}


def sections(report: Report) -> Iterator[Section]:
    yield from (comparison(item, scripted=report.mode == "scripted") for item in report.comparisons)
    yield from overall(report)


def overall(report: Report) -> Iterator[Section]:
    columns: dict[tuple[str, str | None], list[VariantComparison]] = {}
    for item in report.comparisons:
        if item.variant == "without":
            columns.setdefault((item.agent, item.model), []).append(item)
    yield from (_overall(items) for items in columns.values() if sum(bool(item.rate.total) for item in items) > 1)


def _overall(items: list[VariantComparison]) -> Section:
    """A benchmark's lift. It has no interval, since pairs of one skill are more alike than those of two."""
    pairs, left_out = sum(item.rate.total for item in items), sum(len(item.left_out) for item in items)
    passed, others = sum(item.rate.hits for item in items), sum(item.other_rate.hits for item in items)
    rows = [
        ["pass rate with skills", f"{passed / pairs:.0%} ({passed} of {pairs})"],
        ["pass rate without them", f"{others / pairs:.0%} ({others} of {pairs})"],
        ["difference", f"{(passed - others) / pairs * 100:+.0f} points"],
    ]
    notes: list[tuple[Tone, str]] = [("unsure", f"Scenarios left out, as listed above: {left_out}.")] * bool(left_out)
    title = f"All skills together, with and without ({items[0].model or items[0].agent})"
    return Section(title=title, columns=["Measure", "Result"], rows=rows, notes=notes)


def sides(item: VariantComparison) -> tuple[str, str]:
    return ("now", f"at {item.revision}") if item.revision else ("with the skill", "without the skill")


def lift(item: VariantComparison) -> str:
    if item.difference is None or item.low is None or item.high is None:
        return "not measured"
    return f"{item.difference * 100:+.0f} points (95% interval {item.low * 100:+.0f} to {item.high * 100:+.0f})"


def comparison(item: VariantComparison, *, scripted: bool) -> Section:
    """Its first three rows are the two rates and their difference, and its first note is the verdict."""
    (own, other), measure = sides(item), "accuracy" if item.trigger_rates else "pass rate"
    rows = [[f"{measure} {own}", share(item.rate)], [f"{measure} {other}", share(item.other_rate)]]
    rows += [["difference", lift(item)]]
    for name, now in item.trigger_rates.items():
        if (then := item.other_trigger_rates[name]).total or now.total:
            rows += [[f"{name} {own}", share(now)], [f"{name} {other}", share(then)]]
    each = {
        "tokens": (item.tokens, "{:+,.0f}"),
        "time": (item.seconds, "{:+.1f} s"),
        "cost": (item.cost_usd, "{:+.4f} USD"),
    }
    rows += [[f"{name} a trial", form.format(value)] for name, (value, form) in each.items() if value is not None]
    compared = f"now and at {item.revision}" if item.revision else "with and without the skill"
    title = f"{item.skill}, {compared} ({', '.join(item.models) or item.model or item.agent})"
    title = f"Triggers of {title}" if item.trigger_rates else title
    return Section(title=title, columns=["Measure", "Result"], rows=rows, notes=_notes(item, scripted))


def _notes(item: VariantComparison, scripted: bool) -> list[tuple[Tone, str]]:
    own, other = sides(item)
    verdicts = {
        "better": f"The skill does better now than {other}." if item.revision else "The skill helps.",
        "worse": f"The skill does worse now than {other}." if item.revision else "The skill does harm.",
        "inconclusive": "Inconclusive: the data cannot tell." + (" More repeats may." if item.rate.total else ""),
    }
    notes: list[tuple[Tone, str]] = [(_TONES[item.verdict], verdicts[item.verdict])]
    notes += [("unsure", "Scripted: this compares the skill's scripts, not what a model makes of it.")] * scripted
    if item.models != item.other_models:
        both = f"{', '.join(item.models)} {own}, and {', '.join(item.other_models)} {other}"
        notes.append(("unsure", f"The two sides ran on different models: {both}. That may make the difference."))
    for name in item.removed_plugins:
        notes.append(("unsure", f"The whole plugin {name} was removed, so any part of it may make the difference."))
    if item.pass_anyway and not item.revision:
        notes.append(("unsure", f"These pass without the skill: {', '.join(item.pass_anyway)}"))
    return notes + [("plain", line) for line in _left_out(item)]


def _left_out(item: VariantComparison) -> Iterator[str]:
    """A line for each cause, since a whole set of trigger queries shares one."""
    for cause in dict.fromkeys(item.left_out.values()):
        names = [name for name, why in item.left_out.items() if why == cause]
        yield f"Left out: {'; '.join(names)}, {'each ' * (len(names) > 1)}since {cause}."
