"""Comparisons with and without a skill."""

from collections.abc import Iterator

from skillprobe_reporters.sections.repeats import share
from skillprobe_reporters.sections.section import Section, Tone
from skillprobe_schema import Report
from skillprobe_schema.findings import VariantComparison

_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "inconclusive": "unsure"}


def sections(report: Report) -> Iterator[Section]:
    yield from (_comparison(item, scripted=report.mode == "scripted") for item in report.comparisons)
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
    title = f"All together, against without skills ({items[0].model or items[0].agent})"
    return Section(title=title, columns=["Measure", "Result"], rows=rows, notes=notes)


def _comparison(item: VariantComparison, *, scripted: bool) -> Section:
    other = f"as of {item.revision}" if item.revision else "without it"
    points = "not measured"
    if item.difference is not None and item.low is not None and item.high is not None:
        points = f"{item.difference * 100:+.0f} points (95% interval {item.low * 100:+.0f} to {item.high * 100:+.0f})"
    each = {
        "tokens": (item.tokens, "{:+,.0f}"),
        "time": (item.seconds, "{:+.1f} s"),
        "cost": (item.cost_usd, "{:+.4f} USD"),
    }
    rows = [["pass rate with the skill", share(item.rate)], [f"pass rate {other}", share(item.other_rate)]]
    if item.trigger_rates:
        rows = [["accuracy now", share(item.rate)], [f"accuracy {other}", share(item.other_rate)]]
    rows += [["difference", points]]
    for name, now in item.trigger_rates.items():
        if (then := item.other_trigger_rates[name]).total or now.total:
            rows += [[f"{name} now", share(now)], [f"{name} {other}", share(then)]]
    rows += [[f"{name} a trial", form.format(value)] for name, (value, form) in each.items() if value is not None]
    verdicts = {
        "better": f"It does better than {other}.",
        "worse": f"It does worse than {other}.",
        "inconclusive": "Inconclusive: the data cannot tell." + (" More repeats may." if item.rate.total else ""),
    }
    notes: list[tuple[Tone, str]] = [(_TONES[item.verdict], verdicts[item.verdict])]
    notes += [("unsure", "Scripted: this compares the skill's scripts, not what a model makes of it.")] * scripted
    if item.models != item.other_models:
        sides = f"{', '.join(item.models)} with the skill, and {', '.join(item.other_models)} {other}"
        notes.append(("unsure", f"The two sides ran on different models: {sides}. That may make the difference."))
    for name in item.removed_plugins:
        notes.append(("unsure", f"The whole plugin {name} was removed, so any part of it may make the difference."))
    if item.pass_anyway and not item.revision:
        notes.append(("unsure", f"These pass without the skill: {', '.join(item.pass_anyway)}"))
    notes += [("plain", f"Left out: {name}, since {why}.") for name, why in item.left_out.items()]
    title = f"{item.skill}, against {other} ({', '.join(item.models) or item.model or item.agent})".replace(
        "against as of", "against itself as of"
    )
    title = f"Triggers of {title}" if item.trigger_rates else title
    return Section(title=title, columns=["Measure", "Result"], rows=rows, notes=notes)
