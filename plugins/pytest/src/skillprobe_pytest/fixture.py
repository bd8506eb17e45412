"""Scenarios written in Python."""

import json
import os
from pathlib import Path
from typing import Any

import pytest
from msgspec import structs

from skillprobe_pytest.harness import Harness, describe
from skillprobe_runner.collect import ScenarioLoader, parse_json_document, with_tests_withheld
from skillprobe_runner.grade import context_for
from skillprobe_runner.plan import plan
from skillprobe_schema import Check, Context, InputError, LoadContext, Scenario, Verdict


class _MadeModelCall(Check, frozen=True):
    """Stands in where the test's own `assert` statements are the only checks."""

    type = "made_model_call"

    def evaluate(self, context: Context) -> Verdict:
        return Verdict(context.turns > 0, "the agent calls its model", "no call")


class Prober:
    def __init__(self, harness: Harness, source: Path, test_name: str) -> None:
        self._harness, self._source, self._test_name = harness, source.resolve(), test_name
        self._runs = 0

    def run(self, *, checks: list[Any] | None = None, **keys: Any) -> Context:
        """Run one trial of a scenario, given by the keys of a scenario file, with `checks` for `assert`.

        Fails the test if a check does. Returns the finished trial, as a check would see it.
        """
        __tracebackhide__ = True
        harness, self._runs = self._harness, self._runs + 1
        name = self._test_name if self._runs == 1 else f"{self._test_name} #{self._runs}"
        scenario = self._load({"name": name, "assert": checks or [_MadeModelCall.type], **keys})
        trials = plan([scenario], harness.project, {**harness.flags, "repeat": 1}, harness.registry)
        if len(trials) > 1:
            raise InputError("the `skillprobe` fixture runs one agent and model: parametrize the test for more")
        results = harness.decide(trials)
        stored = harness.run.engine.stored_run.trial(trials[0].id)
        if results[0].status == "fail":
            pytest.fail(describe(results), pytrace=False)
        if stored is None or stored.files is None:
            raise InputError(f"the trial could not be stored in {harness.run.engine.stored_run.folder}")
        files, agent = harness.run.engine.stored_run.files(stored.files), harness.registry.agent(trials[0].agent)
        return context_for(scenario, stored.result, files, has_tools=agent.has_tools)

    def _load(self, keys: dict[str, Any]) -> Scenario:
        project, registry = self._harness.project, self._harness.registry
        context = LoadContext(root=project.root, checks={**registry.checks, _MadeModelCall.type: _MadeModelCall})
        document = parse_json_document(json.dumps(keys, default=os.fspath), self._source)
        scenarios = ScenarioLoader().load(document, context)
        if len(scenarios) > 1:
            raise InputError("the `skillprobe` fixture runs one scenario: parametrize the test in place of `each`")
        if not scenarios:
            raise InputError(*(problem.message for problem in context.problems))
        # The test's own file holds the answers.
        own = structs.replace(scenarios[0], withheld=scenarios[0].withheld | {self._source})
        return with_tests_withheld([own], project, registry)[0]
