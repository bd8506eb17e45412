"""Find a skill's stored results, under today's ids, whatever it and its scenarios were called when they were saved."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from skillprobe_baselines.skill_runs import SkillRun
from skillprobe_runner.collect import nearest_skill
from skillprobe_runner.project import possible_ids
from skillprobe_schema import BaselineStore, ScenarioOutcome, SkillResult

_SEARCHED = 50
"""Under a name that was shared, the newest results may all be the other skill's."""


def stored_results(
    skill: SkillRun, store: BaselineStore, branch: str | None, limit: int, root: Path
) -> list[SkillResult]:
    """Newest first. Those under the skill's other labels make up the number. Raises `StoreError`."""
    own = store.newest(skill.subject, branch, limit)
    results = [_renamed(result, skill, skill.subject.skill, root) or result for result in own]
    if len(results) < limit:
        results += _under_aliases(skill, store, branch, root)
        results.sort(key=lambda result: result.recorded_at, reverse=True)
    return results[:limit]


def _under_aliases(skill: SkillRun, store: BaselineStore, branch: str | None, root: Path) -> Iterator[SkillResult]:
    for alias in dict.fromkeys(alias for scenario in skill.scenarios for alias in scenario.skill_aliases):
        for result in store.newest(structs.replace(skill.subject, skill=alias), branch, _SEARCHED):
            if ours := _renamed(result, skill, alias, root):
                yield ours


def _renamed(result: SkillResult, skill: SkillRun, label: str, root: Path) -> SkillResult | None:
    """The result without any other skill's outcomes, or None if it has none of this one's scenarios."""
    ids = {
        (then, scenario.source): scenario.id
        for scenario in skill.scenarios
        if label in (scenario.skill, *scenario.skill_aliases)
        for then in possible_ids(label, scenario.name, scenario.source)
    }
    if not any((outcome.id, outcome.source) in ids for outcome in result.outcomes):
        return None

    def is_namesakes(outcome: ScenarioOutcome) -> bool:
        if label == skill.subject.skill or not outcome.source:
            return False
        around = nearest_skill(root / outcome.source, root)
        return bool(around) and all(around != nearest_skill(root / item.source, root) for item in skill.scenarios)

    # One that this run lacks stays, to show that the run left a file out.
    outcomes = [
        structs.replace(outcome, id=ids.get((outcome.id, outcome.source or ""), outcome.id))
        for outcome in result.outcomes
        if (outcome.id, outcome.source) in ids or not is_namesakes(outcome)
    ]
    return structs.replace(result, subject=skill.subject, outcomes=outcomes)
