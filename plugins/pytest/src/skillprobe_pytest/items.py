"""Scenario files as pytest collects them: one test for each scenario, agent and model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from skillprobe_pytest.harness import Harness, describe
from skillprobe_schema import ScenarioResult, Trial


class ScenarioCollector(pytest.File):
    def __init__(self, *, harness: Harness, **node: Any) -> None:
        super().__init__(**node)
        self._harness = harness

    def collect(self) -> Iterator[pytest.Item]:
        if problems := self._harness.problems_in(self.path):
            raise self.CollectError("\n".join(map(str, problems)))
        cases: dict[tuple[str, str, str | None], list[Trial]] = {}
        for trial in self._harness.trials_in(self.path):
            cases.setdefault(trial.case, []).append(trial)
        for trials in cases.values():
            first = trials[0]
            is_matrix = len(first.settings.agent) > 1 or len(first.settings.model) > 1
            column = f"[{'-'.join(filter(None, [first.agent, first.model]))}]" if is_matrix else ""
            yield ScenarioItem.from_parent(
                self, name=first.scenario.name + column, harness=self._harness, trials=trials
            )


class ScenarioItem(pytest.Item):
    def __init__(self, *, harness: Harness, trials: list[Trial], **node: Any) -> None:
        super().__init__(**node)
        self._harness, self._trials = harness, trials
        self._results: list[ScenarioResult] = []
        self.extra_keyword_matches |= {*trials[0].scenario.tags, trials[0].scenario.subject}

    def setup(self) -> None:
        """The trials run here, since what goes wrong in set-up is an error to pytest, and not a failure."""
        self._results = self._harness.decide(self._trials)

    def runtest(self) -> None:
        self.user_properties.append(("origin", self._results[0].trials[0].origin))
        if self._results[0].status == "fail":
            pytest.fail(describe(self._results), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._trials[0].scenario.line - 1, self.name
