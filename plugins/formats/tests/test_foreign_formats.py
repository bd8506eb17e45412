import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillprobe_runner.collect.collection import collect
from skillprobe_runner.grade.evaluation import context_for
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry
from skillprobe_sandbox.copying import walk
from skillprobe_schema.evidence import Change, Evidence, Rerun, ToolCall
from skillprobe_schema.files import FileEntry, Files
from support.fuzzing import damaged

REGISTRY = Registry()
QUERY = {"query": "記下 this", "should_trigger": True}
CASE = {"skill": "notes", "evalName": "xnotes", "name": "saves", "prompt": "/{{SKILL}} go"}
EVAL = {"id": 1, "prompt": "Go", "expectations": ["Is kind"]}
GRADERS = [
    {"name": "a", "type": "regex", "pattern": "x", "flags": "i", "target": {"source": "file", "path": "a"}},
    {"type": "tool_used", "tool": "Skill", "min": 0, "max": 0, "arm": "both"},
    {"type": "tool_order", "before": "Read", "after": {"tool": "Bash", "input_match": "x"}},
    {"type": "llm", "criteria": "Is kind", "focus": "trace", "weight": 2},
    {"type": "file_exists", "path": "*.md"},
]
SAMPLES = {
    "evals/trigger-eval.json": {"skill_name": "notes", "queries": [QUERY, {**QUERY, "fixture": {"files": {"a": ""}}}]},
    "evals/cases.json": [
        CASE | {"setup": {"files": {"a": "b"}}, "expect": {"fileMatches": {"a": "b"}, "judge": "Ok", "repeat": 1}}
    ],
    "evals/evals.json": {
        "skill_name": "notes",
        "evals": [EVAL | {"files": ["SKILL.md"], "assertions": [{"type": "regex", "value": "x"}, {"text": "Ok"}]}],
    },
    "tests/kind.yml": {"prompt": "Go", "expectations": ["Is kind"], "tags": ["a"], "context": "Now"},
    "evals/one/case.yaml": {"runs": 2, "execution": {"prompt": "Go", "env": {"EVAL_A": "1"}}, "graders": GRADERS},
}


def load(project, files, *paths, **flags):
    """`files` lie in the skill `notes`, unless their names start with a slash."""
    project.skill()
    for name, content in files.items():
        text = content if isinstance(content, str | bytes) else json.dumps(content, ensure_ascii=False, indent=1)
        project.write(name[1:] if name[0] == "/" else f"skills/notes/{name}", text)
    found = Project(project.root)
    return collect([str(project.root / path) for path in paths or ["."]], found, REGISTRY, found.settings(flags))


def said(collection, severity):
    return "\n".join(problem.message for problem in collection.problems if problem.severity == severity)


def test_a_folder_yields_every_format_and_the_skill_is_installed_without_them(project):
    extra = {
        "evals/two/prompt.md": "Go",
        "evals/two/graders/a.md": "---\ntype: llm\n---\nIs kind",
        "evals/results/eval_metadata.json": {"prompt": "Go", "assertions": []},
        "evals.json": [EVAL],
        "assets/data.json": [{"query": "select 1"}],
        "assets/prompt.md": "A template",
    }
    found = load(project, SAMPLES | extra)
    assert found.problems == []
    assert sorted((item.format, item.name) for item in found.scenarios) == [
        ("cases-json", "saves"),
        ("evals-json", "eval-1 (skills/notes/evals.json)"),
        ("evals-json", "eval-1 (skills/notes/evals/evals.json)"),
        ("expectations", "kind"),
        ("plugin-eval", "one"),
        ("plugin-eval", "two"),
        ("trigger", "記下 this"),
        ("trigger", "記下 this (2)"),
    ]
    [alone] = load(project, {}, "skills/notes/tests").scenarios
    for item in (alone, *found.scenarios):
        installed = [name for name, real in walk(item.skill.path, item.withheld) if real.is_file()]
        assert installed == ["SKILL.md", "assets/data.json", "assets/prompt.md"]


def test_files_as_windows_saves_them_load_the_same(project):
    files = {name: json.dumps(content, ensure_ascii=False, indent=1) for name, content in SAMPLES.items()}
    files |= {
        "evals/one/prompt.md": "---\nruns: 5\n---\nTwo\nlines\n",
        "evals/one/graders/z.md": "---\ntype: regex\n---\n^ok$\n",
    }
    clean = load(project, files)
    saved = load(project, {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()})
    assert (saved.scenarios, saved.problems) == (clean.scenarios, clean.problems)
    [case] = [item for item in clean.scenarios if item.name == "one"]
    assert (case.prompt, case.settings, case.checks[-1].pattern) == ("Two\nlines", {"repeat": 5}, "^ok$")
    assert [(item.label, item.weight) for item in case.scoring[::3]] == [("a", 1), (None, 2)]
    wide = load(project, {name: text.encode("utf-16") for name, text in files.items()})
    assert ["UTF-8" in problem.message for problem in wide.errors] == [True] * len(SAMPLES)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=60)
@given(data=st.data())
def test_a_damaged_file_loads_or_is_refused_with_a_cause(project, name, data):
    content, *_ = *data.draw(damaged([SAMPLES[name], 0, 0])), None
    found = load(project, {name: content}, f"skills/notes/{name}")
    assert bool(found.scenarios) != bool(found.errors)
    assert all(item.prompt.strip() and (item.checks or item.skip) for item in found.scenarios)


def graded(**grader):
    return {"evals/c/case.yaml": {"execution": {"prompt": "Go"}, "graders": [grader]}}


@pytest.mark.parametrize(
    ("files", "severity", "words"),
    [
        ({"trigger.json": [{"query": "a", "should_triger": True}]}, "warning", "Did you mean `should_trigger`?"),
        ({"t.json": [{"query": "a", "should_trigger": "notes"}]}, "error", "true or false"),
        ({"t.json": {"trigger_evals": {"should_trigger": "a"}}}, "error", "a mapping of should_trigger"),
        ({"t.json": {"skill_name": "jot", "evals": [QUERY]}}, "warning", "names the skill `jot`"),
        ({"/sets/t.json": [QUERY], "/skills/other/SKILL.md": "Hi"}, "error", "--skill"),
        ({"/evals/t.json": [QUERY]}, "warning", "the only one near it"),
        ({"t.json": {"more": [EVAL], "evals": [EVAL]}}, "warning", "the cases in it are not run"),
        (graded(type="llm", criteria="a") | {"evals/c/prompt.md": "---\ngraders: []\n---"}, "warning", "`graders`"),
        ({"t.json": [{"query": "a", "shouldTrigger": True}]}, "warning", "Did you mean `should_trigger`?"),
        ({"evals/more.json": {"test_cases": [EVAL]}}, "warning", "in no known format"),
        ({"evals/c/prompt.md": "---\nname: c\n---\nGo", "evals/c/grader/a.md": ""}, "warning", "in no known format"),
        ({"evals.json": []}, "warning", "holds no cases"),
        ({"evals.json": "[{“prompt”: “Go”}]"}, "error", "Line 1 has curly quotes"),
        ({"tests/a.yml": "prompt: “Go”\nexpectations: [Ok]"}, "warning", "the curly quotes of “Go”"),
        ({"evals.json": [{"prompt": "Go"}]}, "error", "nothing to check"),
        ({"evals.json": [EVAL | {"files": ["../../../user"]}]}, "error", "`../../../user` is not in"),
        ({"evals.json": [EVAL | {"assertions": [{"type": "vibe", "text": "Ok"}]}]}, "warning", "goes to the judge"),
        ({"evals.json": [EVAL | {"assertions": [{"text": "Ok", "description": "Fine"}]}]}, "warning", "only one"),
        ({"evals.json": [EVAL | {"assertions": [{"type": "vibe"}]}]}, "error", "`vibe`"),
        ({"cases.json": [CASE | {"expect": {"filesExists": ["a"]}}]}, "error", "nothing to check"),
        ({"cases.json": [CASE | {"expect": {"filesExist": ["../a"]}}]}, "error", "leaves its root"),
        ({"tests/a.yml": "prompt: Go\nexpectation: [Ok]"}, "error", "needs the key `expectations`"),
        ({"evals/c/prompt.md": "---\nmax_turns: 3\n---\nGo"}, "error", "needs a grader"),
        (graded(type="regx"), "error", "Did you mean `regex`?"),
        (graded(type="regex", pattern="("), "error", "not a valid regex"),
        (graded(type="tool_used", tool="Bash", max=0), "error", "set both to 0"),
        (graded(type="tool_used", tool="Bash", min=0), "warning", "cannot fail"),
        (
            {
                "evals.json": [
                    {"prompt": "Go", "expected_output": "Kind", "assertions": [{"type": "regex", "value": "x"}]}
                ]
            },
            "warning",
            "`expected_output` is not checked",
        ),
        (graded(type="baseline"), "warning", "skipped: `baseline`"),
        (
            graded(type="regex", pattern="a") | {"evals/mocks/s/t.md": "---\ntype: agent\n---\n"},
            "warning",
            "`s/t.md` is",
        ),
    ],
)
def test_nothing_is_dropped_silently(project, files, severity, words):
    assert words in said(load(project, files), severity)


def test_the_skill_is_the_flag_else_the_selected_else_the_nearest_else_the_named(project):
    project.skill(name="other")
    named = {"skill_name": "other", "evals": [EVAL]}
    files = {"evals.json": named, "/sets/evals-b.json": named}
    files["cases.json"] = [CASE | {"skill": "other", "expect": {"stdoutContains": ["a"]}}]
    assert [item.skill.path.name for item in load(project, files).scenarios] == ["other", "other", "notes"]
    flagged = load(project, {}, skill=str(project.root / "skills/notes/SKILL.md")).scenarios
    assert [item.skill.path.name for item in flagged] == ["notes"] * 3
    assert (flagged[1].prompt, flagged[1].skill.names) == ("/xnotes go", {"xnotes"})


def passes(collection):
    texts = {"ws:seed.md": b"old", "ws:out.md": b"One\nTwo\n", "ws:bad.json": b"[NaN]"}
    evidence = Evidence(
        output="Done, done and done.",
        tool_calls=[ToolCall("Bash", {"command": "ls /a/i"}), ToolCall("Read", {}), ToolCall("Bash", {})],
        changes=[Change("ws:out.md", "added"), Change("ws:bad.json", "modified")],
        rerun=Rerun("Done", ["ws:out.md"]),
    )
    [scenario] = collection.scenarios
    context = context_for(scenario, evidence, Files(dict.fromkeys(texts, FileEntry("file")), texts.__getitem__))
    [check] = scenario.checks
    return check.evaluate(context).passed


@pytest.mark.parametrize(
    ("key", "holding", "failing"),
    [
        ("filesExist", [["seed.md"]], [["*.md"]]),
        ("filesAbsent", [["*.md"]], [["out.md"]]),
        ("filesUnchanged", [["seed.md"]], [["out.md"], ["bad.json"]]),
        ("fileContains", [{"out.md": ["ONE", "two"]}], [{"out.md": ["one", "x"]}, {"gone": ["a"]}]),
        ("fileNotContains", [{"out.md": ["x"]}], [{"out.md": ["ONE"]}, {"gone": ["a"]}]),
        ("fileMatches", [{"out.md": "^One"}], [{"out.md": "one"}, {"out.md": "^Two"}, {"out.md": "/one/i"}]),
        ("stdoutContains", [["DONE"]], [["done", "x"]]),
        ("stdoutNotContains", [["x"]], [["DONE"]]),
        ("stdoutMatches", [["^DONE"]], [["^and"]]),
        ("jsonValid", [], [["bad.json"], ["gone"]]),
        ("projectTreeUnchanged", [], [True]),
        ("repeat", [], [True]),
    ],
)
def test_expect_keys_mean_what_they_do_in_their_own_runner(project, key, holding, failing):
    case = CASE | {"setup": {"files": {"seed.md": "old", "bad.json": "[]"}}}
    got = [passes(load(project, {"cases.json": [case | {"expect": {key: value}}]})) for value in holding + failing]
    assert got == [True] * len(holding) + [False] * len(failing)


@pytest.mark.parametrize(
    ("kind", "holding", "failing"),
    [
        ("regex", {"pattern": "DONE", "flags": "i"}, {"pattern": "DONE"}),
        ("regex", {"pattern": "done", "match": "count:2"}, {"pattern": "done", "match": "count:1"}),
        ("regex", {"pattern": "x", "match": "not_contains"}, {"pattern": "and", "match": "not_contains"}),
        ("regex", {"pattern": "^out.md$", "target": "files"}, {"pattern": "One", "target": "files"}),
        ("regex", {"pattern": '"name":"Read"', "target": "trace"}, {"pattern": "Write", "target": "trace"}),
        ("tool_used", {"tool": "Bash", "min": 2}, {"tool": "Bash", "max": 1}),
        ("tool_used", {"tool": "Bash", "input_match": "/a/i"}, {"tool": "Bash", "input_match": "/LS/i"}),
        ("tool_order", {"before": "Bash", "after": "Read"}, {"before": "Read", "after": "Bash"}),
        ("file_exists", {"path": "*.md"}, {"path": "bad.json"}),
        ("file_exists", {"path": "seed.md", "exists": False}, {"path": "out.md", "exists": False}),
    ],
)
def test_graders_mean_what_they_do_in_plugin_eval(project, kind, holding, failing):
    assert [passes(load(project, graded(type=kind, **keys))) for keys in (holding, failing)] == [True, False]


def test_object_checks_of_evals_json_need_no_judge(project):
    checks = [{"value": "DONE."}, {"value": "DONE.", "flags": "i"}, {"value": "D.NE", "flags": "i"}]
    for kind, wanted in {
        "contains": [False, True, False],
        "not_contains": [True, False, True],
        "regex": [False, True, True],
    }.items():
        cases = [{"prompt": "Go", "assertions": [check | {"type": kind}]} for check in checks]
        assert [passes(load(project, {"evals.json": [case]})) for case in cases] == wanted
