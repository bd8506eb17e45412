import re
from pathlib import Path

import pytest

from skillprobe_runner.grade.evaluation import context_for, run_check
from skillprobe_schema import Check, Scenario, Verdict
from skillprobe_schema.evidence import Evidence


class Quiet(Check, frozen=True):
    type = "quiet"

    def evaluate(self, context):
        return Verdict(not re.search("!", context.output), "no shouting")


class Brief(Check, frozen=True):
    type = "brief"

    def evaluate(self, context):
        return Verdict(context.turns < 3, "few turns")


@pytest.mark.parametrize(("output", "status"), [("", "error"), (" \n", "error"), ("Hello.", "pass")])
def test_an_empty_response_is_an_error_only_for_a_check_that_reads_it(output, status):
    scenario = Scenario(name="a", source=Path(), skill=None, prompt="Hi.", checks=())
    context = context_for(scenario, Evidence(output=output), None)
    assert [run_check(check, context, {}).status for check in (Quiet(), Brief())] == [status, "pass"]
