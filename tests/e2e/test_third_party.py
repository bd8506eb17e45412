"""A third party's command, loader, agent, sandbox, baseline store, variants and analyser, used as a user would."""

import ast
from pathlib import Path

import pytest

import skillprobe_sandbox
import skillprobe_schema
from support.model import bash

SOURCE = (Path(__file__).parent / "third_party/acme.py").read_text(encoding="utf-8")
QUIZ = """quiz: skills/notes
questions:
  - {ask: Capital of France, sample: Paris, expect: Paris}
  - {ask: Capital of Peru, sample: Quito, expect: Lima}
"""


@pytest.fixture(autouse=True)
def acme(project):
    project.write("site/acme.py", SOURCE)
    project.write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    project.write("site/acme-1.dist-info/entry_points.txt", "[skillprobe]\nacme = acme\n")
    project.env["PYTHONPATH"] = str(project.root / "site")


def test_it_imports_only_public_names():
    imports = [node for node in ast.walk(ast.parse(SOURCE)) if isinstance(node, ast.ImportFrom)]
    used = {(node.module, item.name) for node in imports for item in node.names if "skillprobe" in node.module}
    assert used <= {
        (module.__name__, name) for module in (skillprobe_schema, skillprobe_sandbox) for name in module.__all__
    }
    assert "import skillprobe" not in SOURCE


def test_its_loader_gives_scenarios_and_its_command_reads_their_report(project):
    project.skill()
    project.write("scenarios/quiz.yaml", QUIZ)

    outcome = project.scripted("--format", "quiz", "--agent", "api", "--model", "claude-sonnet-4-5")

    assert outcome.statuses == {"Capital of France": "pass", "Capital of Peru": "fail"}
    listed = project.cli("failures", project.write("report.json", outcome.out))
    assert (listed.code, listed.out) == (1, "Capital of Peru\n")
    refused = project.cli("failures", "scenarios/quiz.yaml")
    assert (refused.code, refused.err) == (2, "error: scenarios/quiz.yaml is no report\n")


def test_its_loaders_faults_have_a_file_and_line(project):
    project.skill()
    project.write("scenarios/quiz.yaml", QUIZ.replace("expect: Lima", "expect: {txet: Lima}"))
    outcome = project.cli("validate")
    assert outcome.code == 2
    assert "scenarios/quiz.yaml:4: error:" in outcome.text
    assert "`txet`" in outcome.text


def test_its_agent_records_and_replays(project, model):
    model.play(bash("echo milk > notes.md"), "ok")
    project.scenario({"file_exists": "notes.md"}, {"tool_used": "Bash"}, {"output_contains": "ok"})

    recorded = project.run("--agent", "shell", "--mode", "record")
    replayed = project.run("--agent", "shell", "--mode", "replay")

    assert (recorded.verdict, recorded.trial["model_calls"]) == ("pass", 2), recorded.trial["message"]
    assert (replayed.verdict, replayed.trial["saved_calls"]) == ("pass", 2), replayed.trial["message"]
    assert len(model.requests) == 2


def test_its_sandbox_is_where_the_real_agent_works(project):
    script = [{"tool": "Bash", "input": {"command": "acme > made.txt"}}, "ok"]
    project.scenario({"file_contains": {"path": "made.txt", "pattern": "made by acme"}}, script=script)
    assert project.scripted().verdict == "pass"


def test_its_baseline_store_catches_a_regression(project, model):
    project.scenario()
    flags = ("--agent", "shell", "--baseline", "lines", "--pass-threshold", 0)
    model.play("ok")
    assert [item["status"] for item in project.run(*flags).report["baselines"]] == ["no_baseline"]

    model.play("no")
    fallen = project.run(*flags)
    [baseline] = fallen.report["baselines"]
    assert (fallen.code, baseline["status"], baseline["store"]) == (1, "regression", "lines")

    project.write("baselines.jsonl", "damaged")
    assert [item["status"] for item in project.run(*flags).report["baselines"]] == ["unavailable"]


def test_its_variant_decides_nothing_and_its_analyser_reports_on_it(project, model):
    model.play(lambda request: "no" if "MILK" in request.heard else "ok")
    project.scenario(tags=["shout"])

    outcome = project.run("--agent", "shell")

    assert outcome.code == 0
    assert {trial["variant"]: trial["status"] for trial in outcome.trials} == {"default": "pass", "loud": "fail"}
    assert "case fails when shouted at" in outcome.report["warnings"]
