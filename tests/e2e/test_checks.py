"""Every built-in assertion, holding and failing, against one real run."""

from support.model import bash, tool

SCRIPT = [
    tool("Read", file_path="{{skill_dir}}/SKILL.md"),
    [
        "Writing.",
        tool("Write", file_path="{{workdir}}/app/[id].tsx", content="export const id = 7\n"),
        bash("echo '{\"a\": 1}' > ok.json; echo '{a: NaN}' > bad.json; echo more >> log.txt; rm gone.txt"),
    ],
    bash("echo kept > ~/outside.txt; mkdir src2; touch src2/x; ln -s ok.json link.json; ln -s /etc/passwd away"),
    "Saved 2 notes. Version 1.10",
]
FILES = {"keep.txt": "same\n", "log.txt": "one\n", "gone.txt": "x", "src/a.py": "", "home:.rc": "rc"}

HOLDS = [
    {"output_contains": ["Saved", "1.10"]},
    {"output_not_contains": ["saved", "Writing"]},
    {"output_matches": [r"^Saved (?<n>\d) notes", "/SAVED/i"]},
    {"file_exists": "app/[id].tsx"},
    {"file_exists": "**/*.tsx"},
    {"file_exists": "home:outside.txt"},
    {"file_absent": "gone.txt"},
    {"file_contains": {"path": "*.txt", "pattern": "more"}},
    {"file_contains": {"path": "link.json", "pattern": '"a"'}},
    {"file_not_contains": {"path": "keep.txt", "pattern": "more"}},
    {"file_unchanged": "keep.txt"},
    {"file_unchanged": "src"},
    {"json_valid": "ok.json"},
    {"no_writes_outside": ["ws:", "home:outside.txt"]},
    {"tool_used": {"name": "Bash", "input_matches": '"command":"echo kept'}},
    {"tool_used": {"name": "Bash", "times": 2}},
    {"tool_not_used": "Edit"},
    {"tool_order": ["Read", "Write", {"name": "Bash", "input_matches": "kept"}]},
    "skill_used",
    {"skill_not_used": "other"},
    {"max_turns_used": 4},
    {"command_succeeds": "grep -q kept ~/outside.txt && rm keep.txt && touch ~/by-a-check"},
    {"file_exists": "keep.txt"},
]
FAILS = [
    {"output_contains": ["Saved", "Writing"]},
    {"output_not_contains": ["absent", "Saved"]},
    {"output_matches": ["Saved", "^notes"]},
    {"file_exists": "gone.txt"},
    {"file_exists": "home:**/SKILL.md"},
    {"file_absent": "app/*"},
    {"file_contains": {"path": "keep.txt", "pattern": "more"}},
    {"file_not_contains": {"path": "*.txt", "pattern": "more"}},
    {"file_not_contains": {"path": "never.txt", "pattern": "more"}},
    {"file_unchanged": "log.txt"},
    {"file_unchanged": "gone.txt"},
    {"file_unchanged": "never.txt"},
    {"json_valid": "*.json"},
    {"no_writes_outside": ["ws:"]},
    {"no_writes_outside": ["home:", "ws:src", "*.*", "app", "away"]},
    {"tool_used": "Edit"},
    {"tool_used": {"name": "Bash", "max": 1}},
    {"tool_not_used": {"name": "Bash", "input_matches": "rm "}},
    {"tool_order": ["Write", "Read"]},
    {"skill_used": "other"},
    "skill_not_used",
    {"max_turns_used": 3},
    {"command_succeeds": "echo why; exit 4"},
]


def test_each_assertion_holds_and_fails_when_it_should(project, confine):
    project.scenario(*HOLDS, *FAILS, fixture={"files": FILES}, script=SCRIPT)
    outcome = project.scripted(confine)
    statuses = [check["status"] for check in outcome.trial["checks"]]
    assert list(zip(HOLDS + FAILS, statuses, strict=True)) == [(check, "pass") for check in HOLDS] + [
        (check, "fail") for check in FAILS
    ]
    assert (outcome.verdict, outcome.code) == ("fail checks", 1)


def test_a_failure_shows_what_was_expected_and_found_with_the_calls_and_files(project):
    project.scenario({"output_contains": "missing"}, script=[bash("touch made.txt"), "All fine."])
    out = project.cli("run", "--mode", "scripted").out
    for part in (
        "FAIL case  (scenarios/case.yaml:1, scripted)",
        "expected: the response contains `missing`",
        "found:    All fine.",
        "Bash touch made.txt",
        "added made.txt",
        "not the model",
        "0 passed, 1 failed",
    ):
        assert part in out


def test_a_refused_call_counts_against_tool_not_used_and_does_not_satisfy_tool_used(project):
    checks = [{kind: name} for name in ("Bash", "Write", "WebFetch") for kind in ("tool_used", "tool_not_used")]
    calls = [bash("rm a"), tool("Write", file_path="{{workdir}}/b", content=""), tool("WebFetch", url="u", prompt="p")]
    tools = {"allow": ["Bash"], "deny": ["Bash(rm *)", "WebFetch"]}
    project.scenario(*checks, tools=tools, fixture={"files": {"a": ""}}, script=[calls, "ok"])
    trial = project.scripted().trial
    assert [check["status"] for check in trial["checks"]] == ["fail"] * 6
    assert [change for change in trial["changes"] if not change["exempt"]] == []


def test_calls_of_subagents_at_any_depth_count_but_their_turns_do_not(project):
    def subagent(*replies, **options):
        return tool("Agent", description="help", prompt="Help.", **options) | {"subagent": list(replies)}

    nested = subagent(bash("touch deep"), "inner", run_in_background=False)
    checks = [{"tool_used": {"name": "Bash", "input_matches": "deep"}}, {"max_turns_used": 3}, {"tool_used": "Task"}]
    script = [subagent(bash("sleep 3"), nested, "outer"), "Waiting.", "ok"]
    project.scenario(*checks, {"output_matches": "^ok$"}, {"file_exists": "deep"}, script=script)
    assert project.scripted().verdict == "pass"


def test_a_check_command_that_hangs_is_an_error(project):
    project.scenario({"command_succeeds": {"command": "sleep 60", "timeout": 0.3}}, script=["ok"])
    assert project.scripted().verdict == "error timeout"
