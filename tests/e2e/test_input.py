"""Bad input through the real command: exit 2, a message that says where, and no model call."""

import pytest

TYPO = "skill: skills/notes\nprompt: hi\nasserts:\n  - output_contains: ok\n"


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("scenarios/typo.yaml", TYPO, "typo.yaml:3: error: unknown key `asserts`"),
        ("scenarios/wide.yaml", TYPO.encode("utf-16"), "wide.yaml:1: error: the file is not UTF-8"),
        ("skillprobe.config.json", '{"timeout": "soon"}', "config.json:1: error: `timeout` must be a number"),
    ],
    ids=["typo", "encoding", "config"],
)
def test_one_bad_file_stops_the_run_before_any_model_call(project, model, name, content, said):
    project.scenario()
    project.write(name, content)
    outcome = project.cli("run")
    assert (outcome.code, model.requests) == (2, [])
    assert said in outcome.err


def test_a_glob_that_matches_nothing_is_not_a_pass(project, model):
    project.scenario()
    outcome = project.cli("run", "scenarios/case.yaml", "tests/*.yaml")
    assert (outcome.code, model.requests) == (2, [])
    assert "`tests/*.yaml` matches no test file" in outcome.err


def test_validate_as_json_exits_0_on_warnings_and_2_on_errors(project):
    project.scenario(name="日本語", kind="happy")
    outcome = project.cli("validate", "--json", cwd=project.root)
    source = "scenarios/日本語.yaml"
    assert outcome.code == 0
    assert outcome.report["scenarios"] == [
        {"name": "日本語", "source": source, "format": "skillprobe", "should_trigger": None}
    ]
    [warning] = outcome.report["problems"]
    assert "only happy-path" in warning.pop("message")
    assert warning == {"severity": "warning", "file": source, "line": 1}

    project.write("scenarios/typo.yaml", TYPO)
    outcome = project.cli("validate", "--json")
    errors = [(item["file"], item["line"]) for item in outcome.report["problems"] if item["severity"] == "error"]
    assert (outcome.code, errors) == (2, [("scenarios/typo.yaml", 3)])
