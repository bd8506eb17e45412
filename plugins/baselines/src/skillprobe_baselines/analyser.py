"""After a run: compare each skill with its baseline, confirm what fell, and save what can be the next baseline."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from skillprobe_baselines.comparison import BaselineDiff, finding
from skillprobe_baselines.confirmation import rerun
from skillprobe_baselines.lookup import stored_results
from skillprobe_baselines.options import BaselineOptions
from skillprobe_baselines.report_store import ReportStore
from skillprobe_baselines.revision import Revision, find_revision
from skillprobe_baselines.skill_runs import SkillRun, skill_runs
from skillprobe_baselines.sqlite_store import SqliteStore
from skillprobe_runner.project import suggest
from skillprobe_schema import (
    Analyser,
    BaselineComparison,
    BaselineStore,
    FinishedRun,
    InputError,
    SkillResult,
    StoreError,
)

HISTORY_POINTS = 30


class Baselines(Analyser):
    def prepare(self, run: FinishedRun) -> None:
        stores = {store.name: store for store in run.stores}
        self._chosen = _chosen_store(BaselineOptions.of(run.settings).baseline, stores)
        self._stores = [store for store in dict.fromkeys([stores[SqliteStore.name], self._chosen]) if store]
        for store in self._stores if run.settings.mode != "scripted" else ():
            store.open(run.root, run.settings)

    def analyse(self, run: FinishedRun) -> None:
        if run.settings.mode == "scripted" or run.report.interrupted:
            return
        base_branch = BaselineOptions.of(run.settings).base_branch
        revision, skills = find_revision(run.root, base_branch, os.environ), list(skill_runs(run.report))
        try:
            if self._chosen:
                findings = _compare(run, skills, self._chosen, revision)
                run.report.baselines = [] if run.report.shard else findings
        finally:
            for store in self._stores:
                _save(run, [skill for skill in skills if skill.can_be_baseline], store, revision)
        if not run.report.shard:
            run.report.history = [result.point for skill in skills for result in self._recent(skill, run.root)]

    def _recent(self, skill: SkillRun, root: Path) -> list[SkillResult]:
        results: dict[str, SkillResult] = {}
        for store in self._stores:
            with contextlib.suppress(StoreError):  # Comparing or saving has reported it, if it matters.
                results |= {result.key: result for result in stored_results(skill, store, None, HISTORY_POINTS, root)}
        return sorted(results.values(), key=lambda result: result.recorded_at)[-HISTORY_POINTS:]


def _chosen_store(name: str, stores: dict[str, BaselineStore]) -> BaselineStore | None:
    if name.lower().endswith(".json"):
        return ReportStore()
    if name != "none" and name not in stores:
        raise InputError(f"unknown baseline `{name}`. {suggest(name, [*stores, 'none', 'PATH.json'])}")
    return stores.get(name)


def _compare(
    run: FinishedRun, skills: list[SkillRun], store: BaselineStore, revision: Revision
) -> list[BaselineComparison]:
    looked_up = [_look_up(run, skill, store, revision) for skill in skills]
    if BaselineOptions.of(run.settings).confirm:
        # A shard cannot tell whether the whole skill fell, so it reruns whatever `merge` may ask about.
        due = [item for item in looked_up if isinstance(item, BaselineDiff) and (run.report.shard or item.has_fallen())]
        rerun(run, [scenario for comparison in due for scenario in comparison.flipped])
    return [item.finding() if isinstance(item, BaselineDiff) else item for item in looked_up]


def _look_up(
    run: FinishedRun, skill: SkillRun, store: BaselineStore, revision: Revision
) -> BaselineDiff | BaselineComparison:
    try:
        baseline = next(_earlier_results(run, skill, store, revision.base, revision), None)
    except StoreError as error:
        _warn(run, f"the baseline could not be read from {store.name}, so a regression would go unseen: {error}")
        return finding(skill.subject, "unavailable", f"not compared: {store.name} could not be read", store=store.name)
    if baseline:
        return BaselineDiff(skill, baseline, BaselineOptions.of(run.settings))
    where = f"in {store.name}" if isinstance(store, ReportStore) else f"from the branch `{revision.base}` yet"
    return finding(skill.subject, "no_baseline", f"no baseline {where}", store=store.name)


def _earlier_results(
    run: FinishedRun, skill: SkillRun, store: BaselineStore, branch: str, revision: Revision
) -> Iterator[SkillResult]:
    """Yield the stored results but this run's own, which a resumed or re-merged run has already saved."""
    return (
        result
        for result in stored_results(skill, store, branch, 2, run.root)
        if result.key != skill.key(revision.branch)
    )


def _save(run: FinishedRun, skills: list[SkillRun], store: BaselineStore, revision: Revision) -> None:
    for skill in () if isinstance(store, ReportStore) else skills:
        try:
            last = next(_earlier_results(run, skill, store, revision.branch, revision), None)
            if last and (left_out := _file_left_out(run, skill, last)):
                _warn(run, f"`{skill.subject.skill}` was not saved as a baseline, since this run left out {left_out}")
            else:
                store.save(skill.result(revision.branch, revision.commit))
        except StoreError as error:
            _warn(run, f"the results could not be saved to {store.name}: {error}")


def _file_left_out(run: FinishedRun, skill: SkillRun, last: SkillResult) -> str | None:
    """Detect a run that a PATH narrowed: a file of the last result still exists, but did not run."""
    uncapped = {outcome.id: outcome.source for outcome in last.outcomes if outcome.id not in run.report.left_out}
    if run.settings.format and not {scenario.id for scenario in skill.measured} < uncapped.keys():
        return None
    # One that ran for another skill, agent or model has moved there.
    sources = set(uncapped.values()) - {scenario.source for scenario in run.report.scenarios}
    return min((source for source in sources if source and (run.root / source).is_file()), default=None)


def _warn(run: FinishedRun, message: str) -> None:
    if message not in run.report.warnings:
        run.report.warnings.append(message)
