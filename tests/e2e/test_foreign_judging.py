"""Other tools' test files: who judges them, on what, and what becomes of their recordings."""

import json

import pytest

from support.model import bash
from support.project import KEY
from support.vendors import GEMINI_KEY, OPENAI_KEY, Vendors

JUDGED = "the agent's final response"


def says(*verdicts):
    votes = [{"criterion": n, "evidence": "ok", "verdict": word} for n, word in enumerate(verdicts, 1)]
    return json.dumps({"verdicts": votes})


@pytest.mark.parametrize(
    ("grader", "key", "schema_field"),
    [("gpt-4o-mini", OPENAI_KEY, "response_format"), ("gemini-2.5-flash", GEMINI_KEY, "generationConfig")],
    ids=["openai", "google"],
)
def test_another_provider_judges_with_its_own_key_and_is_replayed(project, model, grader, key, schema_field):
    project.skill()
    replies = {
        "good": [{"thinking": says("fail", "fail")}, says("pass", "pass")],
        "bad": says("pass", "fail"),
        "short": says("pass"),
        "cut": {"blocks": [says("pass", "pass")], "stop_reason": "max_tokens"},
    }
    flags = ("skills", "--model=claude-haiku-4-5", f"--grader-model={grader}")
    with Vendors() as judge:
        for name, reply in replies.items():
            project.write(f"skills/notes/tests/{name}.yml", f"prompt: Go\nexpectations: [Is kind, CASE-{name}]")
            judge.play(reply, when=f"CASE-{name}")
        recorded = project.run(*flags, "--mode=record", env=judge.env)
    assert recorded.statuses == {"good": "pass", "bad": "fail", "short": "error", "cut": "error"}
    assert (len(model.requests), len(judge.requests), recorded.report["totals"]["model_calls"]) == (4, 6, 10)
    assert recorded.report["totals"]["usage"]["cost_usd"] > 4 * 0.0002
    for request in judge.requests:
        assert "verdicts" in json.dumps(request.body[schema_field])
        assert (key in str(request.headers), KEY in str(request.headers)) == (True, False)
    assert not any(key in str(request.headers) for request in model.requests)
    assert key.encode() not in project.stored_bytes() + recorded.text.encode()
    replayed = project.run(*flags, "--mode=replay", env={"ANTHROPIC_API_KEY": None})
    assert (replayed.statuses, replayed.report["totals"]["model_calls"]) == (recorded.statuses, 0)


def test_prune_keeps_what_was_recorded_for_another_skill_or_beside_other_files(project, model):
    project.skill()
    project.skill(name="draft")
    model.play(says("pass"), when=JUDGED)
    for name in ("a.yml", "a.yaml", "gone.yml"):
        project.write(f"skills/notes/tests/{name}", "prompt: Go\nexpectations: [Is kind]")
    assert project.run("skills", "--mode=record", "--skill=skills/draft").code == 0
    assert project.run("skills", "--mode=record").code == 0
    recorded = set(project.root.glob("cassettes/*/*/*"))
    (project.root / "skills/notes/tests/gone.yml").unlink()
    assert project.run("skills/notes/tests/a.yml", "--mode=refresh", "--prune").code == 0
    assert [path.parent.name for path in recorded if not path.exists()] == ["gone"] * 4


def test_an_empty_folder_changes_the_tree_and_a_focus_on_files_shows_only_new_names(project, model):
    project.skill()
    commands = {"MAKES": "mkdir made", "CACHES": "mkdir __pycache__", "WRITES": "echo CONTENTS > new.md"}
    for name, command in commands.items():
        model.play(bash(command), "Done.", when=name)
    model.play(says("pass"), when="the names of the files")
    case = {"skill": "notes", "expect": {"projectTreeUnchanged": True}}
    cases = [case | {"name": name, "prompt": name} for name in ("MAKES", "CACHES")]
    project.write("skills/notes/evals/cases.json", json.dumps(cases))
    project.write("skills/notes/evals/names/prompt.md", "---\nruns: 1\nallowed_tools: [Bash]\n---\nWRITES")
    project.write("skills/notes/evals/names/graders/a.md", "---\ntype: llm\nfocus: files\n---\nIt made a file")
    assert project.run("skills").statuses == {"MAKES": "fail", "CACHES": "pass", "names": "pass"}
    assert ("new.md" in model.requests[-1].heard, "CONTENTS" in model.requests[-1].heard) == (True, False)
