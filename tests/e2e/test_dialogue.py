"""Conversations of several turns, and answers to questions and requests for permission, with the real CLI."""

import re

from support.model import bash, tool

INTERVIEWER = "---\nname: notes\ndescription: Keeps notes.\n---\nAsk which list first.\n"


def question(text, *labels, header="Topic", several=False):
    options = [{"label": label, "description": label} for label in labels]
    return {"question": text, "header": header, "multiSelect": several, "options": options}


def ask(*questions):
    return tool("AskUserQuestion", questions=list(questions))


WHICH_LIST = ask(question("Which list (of two)?", "Home", "Work (Recommended)"))


def statuses(trial):
    return [(check["turn"], check["status"]) for check in trial["checks"]]


def repeat_the_answer(request):
    return re.search(r'\?"="(.*?)"', request.heard)[1]


def interview(project, answer="work", second="Save it.", allow=True):
    project.scenario(
        {"tool_order": ["AskUserQuestion", "Bash"]},
        prompt=None,
        answers=[{"question": "Which list", "answer": answer}, {"tool": "Bash", "allow": allow}],
        turns=[
            {"prompt": "/notes buy milk", "assert": [{"output_contains": "Work (Recommended)"}]},
            {"prompt": second, "assert": [{"file_exists": "notes.md"}]},
        ],
    )


def test_an_interview_follows_the_skill_and_replays_until_a_turn_or_answer_changes(project, model):
    project.skill(INTERVIEWER)
    model.play("Noted.", bash("touch notes.md"), "Saved.")
    model.play(WHICH_LIST, repeat_the_answer, bash("touch notes.md"), "Saved.", when="Ask which list first")
    interview(project)
    recorded = project.run("--mode=record")
    assert recorded.verdict == "pass", recorded.text
    assert [(item["turn"], item["outcome"]) for item in recorded.trial["asked"]] == [(1, "answered"), (2, "allowed")]
    assert [item["role"] for item in recorded.trial["messages"]] == ["user", "assistant", "user", "assistant"]

    calls = len(model.requests)
    assert project.run("--mode=replay").verdict == "pass"
    for change, said in [
        ({"answer": "Home"}, "the answer no. 1 changed"),
        ({"allow": False}, "the answer no. 2 changed"),
        ({"second": "Store it."}, "the prompt of turn 2 changed"),
    ]:
        interview(project, **change)
        stale = project.run("--mode=replay")
        assert (stale.verdict, said in stale.trial["message"]) == ("error cassette_stale", True)
    assert len(model.requests) == calls

    interview(project)
    project.skill(INTERVIEWER.replace("Ask which list first", "Just note it"))
    broken = project.run("--html=report.html")
    assert statuses(broken.trials[0]) == [(1, "fail"), (2, "pass"), (None, "fail")]
    assert "the answer to `Which list` was never used" in broken.trials[0]["warnings"]
    assert "turn 1: output_contains" in broken.err
    assert "turn 2 user: Save it." in broken.err
    assert "Save it." in (project.root / "report.html").read_text()


def test_a_turns_checks_see_that_turn_alone_also_when_regraded(project, confine):
    def write(extra=()):
        checks = [
            {"output_contains": "first"},
            {"tool_used": {"name": "Bash", "input_matches": "echo one"}},
            {"file_contains": {"path": "a.txt", "pattern": "one"}},
            {"file_absent": "b.txt"},
            {"no_writes_outside": ["a.txt"]},
            {"stub_not_called": "gh"},
            "skill_not_used",
            {"command_succeeds": "grep -q one a.txt && touch by-a-check"},
            *extra,
        ]
        project.scenario(
            {"output_contains": "second"},
            {"tool_used": {"name": "Bash", "times": 2}},
            {"command_succeeds": "test -f b.txt && test ! -f by-a-check"},
            prompt=None,
            stubs={"commands": {"gh": [{"stdout": "ok"}]}},
            turns=[{"prompt": "Begin.", "assert": checks}, {"prompt": "/notes go on", "assert": checks}],
            script=[bash("echo one > a.txt"), "first", bash("echo two | tee a.txt > b.txt; gh pr list"), "second"],
        )

    write()
    outcome = project.scripted(confine)
    expected = [(1, "pass")] * 8 + [(2, "fail")] * 8 + [(None, "pass")] * 3
    assert statuses(outcome.trial) == expected, outcome.text
    assert list(project.tmp.iterdir()) == []
    assert statuses(project.cli("report", "--regrade", "--json").trial) == expected
    write([{"file_contains": {"path": "a.txt", "pattern": "two"}}])
    regraded = statuses(project.cli("report", "--regrade", "--json").trial)
    assert (regraded[8], regraded[17]) == ((1, "fail"), (2, "pass"))


def test_each_kind_of_answer_reaches_the_model(project):
    three = ask(
        question("Which list?", "Home", "Work"),
        question("Which tags?", "Red", "Green", "Blue", several=True),
        question("Call it what?", "Untitled", "Draft", header="Title"),
    )
    nested = tool("Agent", description="Tidy", prompt="Tidy up") | {"subagent": [bash("touch secret-2"), "Refused."]}
    project.scenario(
        {"tool_used": {"name": "AskUserQuestion", "times": 1}},
        {"file_absent": "secret*"},
        {"file_exists": "plain"},
        {"file_exists": "granted"},
        {"file_absent": "unlisted"},
        tools={"allow": ["Bash(touch *)", "Agent"]},
        max_turns=12,
        answers=[
            {"question": "list", "answer": "work"},
            {"question": "tags", "answer": ["Red", "Blue"]},
            {"question": "^Title$", "answer": "牛乳 and eggs"},
            {"question": "Sure", "decline": True, "message": "Ask me later."},
            {"tool": "Bash", "input_matches": "secret", "allow": False, "message": "Not that one."},
            {"tool": "Bash", "input_matches": "granted", "allow": True},
        ],
        script=[
            three,
            ask(question("Sure?", "Yes", "No")),
            *map(bash, ["touch secret", "touch plain", "mkdir granted", "mkdir unlisted"]),
            nested | {"input": nested["input"] | {"run_in_background": False}},
            "ok",
        ],
    )
    outcome = project.scripted()
    assert (outcome.verdict, outcome.trial["warnings"]) == ("pass", []), outcome.text
    answered, declined, denied, *_ = outcome.trial["tool_calls"]
    assert all(text in answered["result"] for text in ('"Work"', "Red, Blue", "牛乳 and eggs"))
    assert "Ask me later." in declined["result"]
    assert denied["refused"]
    assert "Not that one." in denied["result"]
    outcomes = [item["outcome"] for item in outcome.trial["asked"]]
    assert outcomes == ["answered"] * 3 + ["declined", "denied", "allowed", "denied"]


def test_an_unanswered_question_is_the_skills_failure_only_where_no_answer_could_have_helped(project):
    wrong = [{"output_contains": "absent"}]
    project.scenario(*wrong, name="after", script=[WHICH_LIST, "ok"])
    project.scenario({"tool_not_used": "AskUserQuestion"}, name="forbidden", script=[WHICH_LIST, "ok"])
    turns = [{"prompt": "/notes", "assert": wrong}, "Go on."]
    project.scenario(name="before", prompt=None, turns=turns, script=["ok", WHICH_LIST, "ok"])
    outcome = project.scripted()
    assert outcome.statuses == {"after": "error", "before": "fail", "forbidden": "fail"}
    assert project.cli("report", "--regrade", "--json").statuses == outcome.statuses
    message = outcome.trials[0]["message"]
    assert '"Which list (of two)?" (options: Home, Work (Recommended))' in message

    path = project.scenario({"tool_used": "AskUserQuestion"}, name="after", script=[WHICH_LIST, "ok"])
    path.write_text(f"{path.read_text()}answers:\n  - {message.partition('`answers`: ')[2]}\n")
    assert project.scripted(path).verdict == "pass"


def test_the_limits_and_a_later_command_cover_the_whole_conversation(project):
    project.scenario(name="a", turns=["/ntoes again"], script=["ok", "ok"])
    project.scenario(name="b", turns=["More."], max_turns=3, script=[bash("true"), "ok", bash("true"), "ok"])
    project.scenario(name="c", turns=["More."], script=[*[bash("true")] * 6, "ok", bash("true"), "ok"])
    server = bash("sleep 600", run_in_background=True)
    project.scenario(name="d", turns=["More."], background_wait=0.3, script=[server, "started", "ok"])
    trials = project.scripted().trials
    assert [trial["reason"] or trial["status"] for trial in trials] == ["skill_not_loaded", "max_turns", "pass", "pass"]
    assert (trials[0]["turns"], "Did you mean `/notes`?" in trials[0]["message"]) == (0, True)


def test_a_turn_is_redacted_and_leaves_the_skills_files_unopened(project):
    project.skill(files={"unread.md": "Never read."})
    turns = [{"prompt": "/notes", "assert": [{"file_contains": {"path": "leak", "pattern": "hunter2"}}]}, "More."]
    script = [bash("echo $TOKEN > leak"), ask(question("hunter2-planted?", "hunter2-planted", "No")), "hunter2-planted"]
    project.scenario(prompt=None, turns=turns, pass_env=["TOKEN"], script=[*script, bash("rm leak"), "ok"])
    outcome = project.scripted(env={"TOKEN": "hunter2-planted"})
    assert outcome.verdict == "pass"
    assert "unread.md" not in (outcome.trial["opened_files"] or ())
    assert b"hunter2-planted" not in project.stored_bytes() + outcome.text.encode()


def test_an_agent_that_cannot_hold_a_dialogue_says_so(project, model):
    project.scenario(name="a", turns=["More."])
    project.scenario(name="b", answers=[{"question": "list", "answer": "Home"}])
    project.scenario(name="c", answers=[{"tool": "Bash", "allow": True}])
    trials = project.run("--agent=api", "--model=claude-haiku-4-5").trials
    assert [(trial["reason"], "`api` cannot" in trial["message"]) for trial in trials] == [("unsupported", True)] * 3
    assert model.requests == []


def test_bad_dialogues_are_refused_before_any_run(project):
    cases = {
        "needs the key `assert`": {"assert": None, "turns": ["More."]},
        "needs the key `prompt`": {"prompt": None},
        "`turns` is empty": {"turns": []},
        "Did you mean `assert`?": {"turns": [{"prompt": "More.", "asert": ["skill_used"]}]},
        "needs either `answer` or `decline: true`": {"answers": [{"question": "list"}]},
        "needs `allow: true` or `allow: false`": {"answers": [{"tool": "Bash"}]},
        "needs either `question`": {"answers": [{"answer": "Home"}]},
    }
    for number, keys in enumerate(cases.values()):
        project.scenario(name=f"case-{number}", **keys)
    outcome = project.cli("validate", "--json")
    problems = sorted(outcome.report["problems"], key=lambda problem: problem["file"])
    assert outcome.code == 2
    assert [said for said, problem in zip(cases, problems, strict=True) if said not in problem["message"]] == []
