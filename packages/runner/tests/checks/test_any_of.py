"""`any_of` fails only if every part was measured and failed."""

import itertools

from skillprobe_runner.grade.evaluation import run_checks
from skillprobe_schema import Check, Unmeasured, Verdict
from support.checking import after, context_with, decoded, result_of


class Given(Check, frozen=True):
    type = "given"
    shorthand = "status"
    status: str

    def evaluate(self, context):
        if self.status == "error":
            raise Unmeasured("timeout", "no answer")
        return Verdict(self.status == "pass", "it holds")


class Asks(Check, frozen=True):
    type = "asks"
    asks_model = True

    def evaluate(self, context):
        raise AssertionError("the model was asked")


def test_the_truth_table():
    for statuses in itertools.product(["pass", "fail", "error", "skip"], repeat=3):
        first, *rest = ["asks" if status == "skip" else {"given": status} for status in statuses]
        result = result_of({"any_of": [first, {"any_of": rest}]}, context_with(), more=(Given, Asks), judges=False)
        expected = next(status for status in ("pass", "error", "skip", "fail") if status in statuses)
        assert (result.type, result.status) == ("any_of", expected)
        assert result.reason == ("timeout" if expected == "error" else None)


def test_no_model_is_asked_once_a_free_part_holds():
    assert result_of({"any_of": ["asks", {"given": "pass"}]}, context_with(), more=(Given, Asks)).status == "pass"


def test_files_are_read_before_any_command_runs():
    holds = {"file_contains": {"path": "a", "pattern": "old"}}
    given = [
        {"command_succeeds": "echo new > a"},
        {"any_of": [{"command_succeeds": "false"}, holds]},
        {"any_of": [{"file_absent": "a"}, {"command_succeeds": "grep new a"}]},
    ]
    with after("echo old > a") as context:
        results = run_checks([decoded(check)[0] for check in given], [context] * 3, {}, judges=True)
    assert [result.status for result in results] == ["pass"] * 3


def test_a_failure_shows_every_part_and_the_arguments_name_their_types():
    result = result_of({"any_of": [{"file_exists": "a.md"}, {"max_turns_used": 1}]}, context_with(turns=2))
    assert result.expected == "ws:a.md exists, or at most 1 model calls"
    assert result.arguments == {"checks": [{"file_exists": {"path": "ws:a.md"}}, {"max_turns_used": {"limit": 1}}]}
