"""Each SKILL.md, with what `mutate` found beside the parts that it damaged."""

from collections.abc import Callable, Iterator, Sequence

from skillprobe_experiments.plans import MutantPlan
from skillprobe_reporters import MarkedFile, Passage, Tone

_MARKS: dict[str, tuple[Tone, str]] = {
    "survived": ("bad", "Unprotected"),
    "caught": ("good", "Protected"),
    "error": ("unsure", "Not measured"),
}


def marked_files(plans: Sequence[MutantPlan], redact: Callable[[str], str]) -> list[MarkedFile]:
    by_file: dict[str, list[MutantPlan]] = {}
    for plan in sorted((plan for plan in plans if plan.mutant.last_line), key=lambda plan: plan.mutant.line):
        by_file.setdefault(plan.result.file, []).append(plan)
    return [
        MarkedFile(path, [item for item in _passages(own, redact) if any(item.lines)]) for path, own in by_file.items()
    ]


def _passages(plans: Sequence[MutantPlan], redact: Callable[[str], str]) -> Iterator[Passage]:
    lines, done = plans[0].mutant.original.split("\n"), 0

    def shown(start: int, end: int | None = None) -> list[str]:
        return redact("\n".join(lines[start:end])).split("\n")

    for plan in plans:
        start, end = plan.mutant.line - 1, plan.mutant.last_line
        yield Passage(done + 1, shown(done, start))
        yield Passage(start + 1, shown(start, end), *_MARKS[plan.result.status], plan.result.message)
        done = end
    yield Passage(done + 1, shown(done))
