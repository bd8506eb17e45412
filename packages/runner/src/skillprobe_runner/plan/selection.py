"""Choose the scenarios of a run."""

import shlex
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import Struct

from skillprobe_runner.plan.impact import affected
from skillprobe_runner.plan.trials import why_skipped
from skillprobe_runner.project import Project, changes_since, mode_of
from skillprobe_schema import Settings
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Scenario

_MAX_NAMED = 10


class NothingToRunError(InputError):
    def __init__(self, why: str) -> None:
        super().__init__(f"nothing to run: {why}")
        self.why = why


class Selection(Struct):
    scenarios: list[Scenario] = []
    left_out: list[Scenario] = []
    """Selected, but over their skill's cap."""
    notices: list[str] = []


def select(
    scenarios: Sequence[Scenario], project: Project, settings: Settings, failed_last: Collection[str]
) -> Selection:
    chosen = _filtered(scenarios, settings, failed_last)
    notices: list[str] = []
    if ref := settings.changed_since:
        before = len(chosen)
        changes = changes_since(ref, project.root)
        chosen, notices = affected(chosen, project, changes, replays=mode_of(settings).replays)
        if not chosen:
            raise NothingToRunError(f"no change since {ref} affects any of {before} scenarios")
    selection = _capped(chosen, settings.max_per_skill, settings) if settings.max_per_skill else Selection(chosen)
    selection.notices += notices
    return selection


def as_typed(paths: Sequence[str], settings: Settings) -> list[str]:
    """The paths and the flags that narrow a run."""
    valued = [("--format", name) for name in settings.format] + [("--tag", name) for name in settings.tag]
    valued += [("-k", settings.k or ""), ("--changed-since", settings.changed_since or "")]
    valued += [("--max-per-skill", str(settings.max_per_skill or ""))]
    flags = [shlex.join(pair) for pair in valued if pair[1]] + ["--last-failed"] * settings.last_failed
    # A name on disk need not be valid text, and a report must be.
    return [word.encode(errors="replace").decode() for word in (*map(shlex.quote, paths), *flags)]


def _filtered(scenarios: Sequence[Scenario], settings: Settings, failed_last: Collection[str]) -> list[Scenario]:
    filters = {
        f"--format {' --format '.join(settings.format)}": settings.format
        and (lambda item: item.format in settings.format),
        f"--tag {' --tag '.join(settings.tag)}": settings.tag and (lambda item: set(item.tags) & set(settings.tag)),
        f"-k {settings.k}": settings.k and (lambda item: _is_named(item, settings.k or "")),
        "--last-failed": settings.last_failed and (lambda item: item.id in failed_last),
    }
    chosen = list(scenarios)
    for flag, keeps in filters.items():
        if callable(keeps):
            before, chosen = len(chosen), [scenario for scenario in chosen if keeps(scenario)]
            if not chosen:
                raise NothingToRunError(f"{flag} selects none of {before} scenarios")
    return chosen


def _is_named(scenario: Scenario, text: str) -> bool:
    names = {scenario.name, scenario.subject, *((scenario.skill.path.name,) if scenario.skill else ())}
    names |= scenario.skill.names if scenario.skill else {skill.name for skill in scenario.skill_set}
    return any(text.casefold() in name.casefold() for name in names)


def _capped(scenarios: Sequence[Scenario], cap: int, settings: Settings) -> Selection:
    """Trigger queries have places of their own. A test that will be skipped costs nothing, so it takes none."""
    selection, taken = Selection(), Counter[tuple[str, str]]()
    over: dict[tuple[str, str], list[str]] = {}
    for scenario in scenarios:
        group = (scenario.subject, "scenarios" if scenario.should_trigger is None else "trigger queries")
        runs = not why_skipped(scenario, settings)
        taken[group] += runs
        if runs and taken[group] > cap:
            selection.left_out.append(scenario)
            over.setdefault(group, []).append(scenario.name)
        else:
            selection.scenarios.append(scenario)
    for (skill, kind), names in over.items():
        listed = ", ".join(names[:_MAX_NAMED]) + ", ..." * (len(names) > _MAX_NAMED)
        selection.notices.append(f"the cap of {cap} for each skill left out {len(names)} of {skill}'s {kind}: {listed}")
    return selection
