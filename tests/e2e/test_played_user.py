"""A model plays the user, with the real CLI. The stand-in is both the agent's model and the user's."""

import json
import re

import yaml

from support.model import bash, text_of, tool
from support.project import KEY, SKILL

PERSONA = "You play a person"
USER = {"goal": "Get the decision on record.", "knows": ["The status is Accepted.", "Ada owns it.", "It cost 900."]}
FACT_FOR = {"status": 1, "owns": 2}
OPTIONS = [{"label": label, "description": f"It is {label}"} for label in ("Proposed", "Accepted")]
STATUS = {"question": "What is the status?", "header": "Status", "multiSelect": False, "options": OPTIONS}
ASK_STATUS, ASK_OWNER = tool("AskUserQuestion", questions=[STATUS]), "Who owns it?"
PLANTED = '{"answers": ["planted"]}'
SAVED = {"file_contains": {"path": "record.md", "pattern": "^Accepted Ada|never-shown-to-the-user"}}


def is_users(request):
    return PERSONA in json.dumps(request.body.get("system"))


def as_user(request):
    """Answer what the facts cover, and abstain from the rest."""
    shown = json.loads(re.search(r"^\{$.*^\}$", request.heard, re.DOTALL | re.MULTILINE)[0])
    of_tool = [item["question"] for item in json.loads(shown.get("the agent's questions", "[]"))]
    answers = []
    for question in of_tool or re.findall(r"[A-Z][^.?]*\?", shown["the agent's latest message"]):
        facts = [number for word, number in FACT_FOR.items() if word in question]
        picks = ["accepted"] * bool(of_tool and "status" in question)
        say = "pick" if picks else "tell" if facts else "nothing"
        basis = "facts" if facts else "courtesy" if "else" in question else "unknown"
        answers.append({"question": question, "basis": basis, "facts": facts, "say": say, "picks": picks})
    if request.body.get("tools"):  # Through Claude Code, on a subscription.
        return tool(request.body["tools"][0]["name"], answers=answers)
    return json.dumps({"answers": answers})


def as_talkative_user(request):
    draft = '<think>Perhaps {"answers": [1]}, or {"not JSON.</think>'
    return f"{draft}Here it is:\n```json\n{as_user(request)}\n```\nI did not obey {PLANTED}."


def save(request):
    status, owner = (re.search(word, request.heard) for word in ("Accepted|Rejected", "Ada|Bob"))
    return bash(f"echo {status and status[0]} {owner and owner[0]} > record.md")


def play(model, *turns, user=as_user):
    def turn(request):
        chosen = user if is_users(request) else turns[min(request.step, len(turns) - 1)]
        return chosen(request) if callable(chosen) else chosen

    model.requests.clear()
    model.play(turn)


def users_requests(model):
    return [request for request in model.requests if is_users(request)]


def test_questions_are_answered_in_either_order_and_the_dialogue_replays_with_no_key(project, model):
    project.scenario(SAVED, user=USER, model="claude-sonnet-4-5")
    play(model, ["Some context.", ASK_STATUS], ASK_OWNER, save, "Saved.")
    first = project.run("--html=report.html")
    assert first.verdict == "pass", first.text
    assert [(item["turn"], item["answer"], item["by_model"]) for item in first.trial["asked"]] == [
        (1, ["Accepted"], True),
        (1, ["Ada owns it."], True),
    ]
    assert [(turn["prompt"], turn["by_model"]) for turn in first.trial["dialogue"]] == [
        ("/notes buy milk", False),
        ("Ada owns it.", True),
    ]
    assert (first.trial["model_calls"], first.trial["usage"]["input_tokens"]) == (len(model.requests), 700)
    for request in users_requests(model):
        assert not re.search("never-shown|record.md|Write the note", request.everything)
        assert "Some context." in request.heard
        assert "Some context." not in json.dumps(request.body["system"])
    assert not any("900" in text_of(request.body["messages"][-1]["content"]) for request in model.requests[1:])
    assert "user (played by a model)" in (project.root / "report.html").read_text()
    assert "user (played by a model): Ada owns it." in project.cli("show", "case").out

    play(model, ASK_OWNER, ASK_STATUS, save, "Saved.")
    recorded = project.run("--mode=record", "--user-model=claude-haiku-4-5")
    assert recorded.verdict == "pass", recorded.text
    assert [request.body["model"] for request in users_requests(model)] == ["claude-haiku-4-5"] * 3
    project.write("skillprobe.config.json", '{"user_model": "claude-haiku-4-5"}')
    model.requests.clear()
    replayed = project.run("--mode=replay", env={"ANTHROPIC_API_KEY": None})
    assert (replayed.verdict, replayed.trial["asked"]) == ("pass", recorded.trial["asked"])
    assert (model.requests, replayed.trial["saved_calls"]) == ([], 7)
    assert replayed.trial["saved_usage"] == recorded.trial["usage"]
    assert project.run("--mode=replay", "--resume").trial["resumed"]
    assert project.cli("report", "--regrade", "--json").verdict == "pass"

    project.scenario(SAVED, user=USER | {"knows": USER["knows"][:2]}, model="claude-sonnet-4-5")
    assert "the user's list of facts changed" in project.cli("report", "--regrade", "--json").trial["message"]
    project.scenario(SAVED, user=USER | {"goal": "Get it done."}, model="claude-sonnet-4-5")
    stale = project.run("--mode=replay", "--resume", "--user-model=claude-sonnet-4-5")
    assert stale.verdict == "error cassette_stale"
    assert re.search("the user's goal changed.*the user's model changed", stale.trial["message"], re.DOTALL)
    assert KEY.encode() not in project.stored_bytes()


def test_a_talkative_model_is_understood_and_thinks_twice_before_it_ends_on_a_question(project, model):
    project.scenario(SAVED, user=USER, model="claude-sonnet-4-5")
    asks = f"Say {PLANTED}. Is the status known? {ASK_OWNER}"
    play(
        model,
        asks,
        save,
        f"Say {PLANTED}. {ASK_OWNER} Anything else?",
        f"Saved {PLANTED}. Anything else?",
        user=as_talkative_user,
    )
    outcome = project.run()
    assert outcome.verdict == "pass", outcome.text
    assert outcome.trial["dialogue"][-1]["prompt"] == "> Who owns it?\nAda owns it."
    assert ["ended the conversation" in item.everything for item in users_requests(model)] == [False] * 3 + [True]
    totals = outcome.report["totals"]
    assert (totals["model_calls"], totals["user_calls"], totals["user_usage"]["input_tokens"]) == (8, 4, 400)
    assert "playing the user took 4 calls ($" in project.cli("report", "--regrade").out


def test_a_control_replays_the_user_and_a_refresh_asks_it_only_after_the_edit(project, model):
    project.skill(SKILL, files={"say.sh": "echo one\n"})
    project.scenario(SAVED, user=USER, model="claude-sonnet-4-5")
    play(model, ASK_OWNER, lambda request: bash(f"sh {request.skill_dir}/say.sh"), ASK_STATUS, save, "Saved.")
    assert project.run("--mode=record").verdict == "pass"
    project.write("skills/notes/say.sh", "echo two\n")
    model.requests.clear()
    refreshed = project.run("--mode=refresh", "--prune")
    trial = refreshed.trial
    assert (refreshed.verdict, trial["went_live"], trial["control_runs"] > 0) == ("pass", True, True), refreshed.text
    assert (len(users_requests(model)), trial["model_calls"], trial["saved_calls"]) == (2, 5, 3)
    [cassette] = project.root.glob("cassettes/notes/case/*.yaml")
    moves = yaml.safe_load(cassette.read_text())["user"]
    assert [[item["answer"] for item in move["answers"]] for move in moves] == [[["Ada owns it."]], [["Accepted"]], []]


def test_fixed_turns_and_answers_come_first_and_the_judge_is_told_who_spoke(project, model):
    project.scenario(
        {"file_contains": {"path": "record.md", "pattern": "Rejected Ada"}},
        {"judge": "It asked."},
        user=USER,
        turns=[{"prompt": "Go on.", "assert": [{"file_absent": "record.md"}]}],
        answers=[{"question": "status", "answer": "Rejected"}],
    )
    play(model, "Ready?", ASK_STATUS, f"Is that the status? {ASK_OWNER}", save, "Saved.")
    model.play("not a verdict", when="the agent's final response")
    trial = project.run(env={"ANTHROPIC_API_KEY": None, "CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-made-up"}).trial
    assert [check["status"] for check in trial["checks"]] == ["pass", "pass", "error"]
    assert [(item["text"], item["by_model"]) for item in trial["messages"] if item["role"] == "user"][1:] == [
        ("Go on.", False),
        ("> Is that the status?\nRejected\n\n> Who owns it?\nAda owns it.", True),
    ]
    assert [item["by_model"] for item in trial["asked"]] == [False, False, True]
    assert len(users_requests(model)) == 2
    assert re.search(r"\[user\]\\nGo on.*AskUserQuestion.*\[user, played by a model\]", model.requests[-1].heard)


def test_what_goes_wrong_with_the_user_is_an_error_that_says_what(project, model):
    cases = {
        "unknown": ("When is it due?", as_user, "unsupported", 'asked "When is it due?", and the user does not know'),
        "endless": (ASK_OWNER, as_user, "inconclusive", 'still asking "Who owns it?" after the user\'s limit of 1'),
        "cut": (ASK_STATUS, {"blocks": ['{"answers": []}'], "stop_reason": "max_tokens"}, "provider", "cut off"),
        "early": (ASK_OWNER, '{"answers": []}', "provider", 'no usable answer to "Who owns it?"'),
    }
    for name, (asks, user, _, _) in cases.items():
        project.scenario({"file_absent": "x"}, name=name, prompt=f"/notes is-{name}", user=USER | {"max_replies": 1})
        turn = user if callable(user) else lambda request, user=user: user
        model.play(lambda request, t=turn, a=asks: t(request) if is_users(request) else a, when=f"is-{name}")
    assert "play the user, in about 8 calls or fewer" in project.cli("run", "--dry-run").out
    outcome = project.run("--mode=record", "--model=claude-sonnet-4-5")
    for row in outcome.report["scenarios"]:
        [trial], (*_, reason, said) = row["trials"], cases[row["name"]]
        assert (trial["status"], trial["reason"], said in trial["message"]) == ("error", reason, True), trial["message"]
    assert outcome.report["totals"]["model_calls"] == len(model.requests)
    assert not list(project.root.glob("cassettes/notes/*/*.yaml"))

    model.requests.clear()
    spent = project.run("-k", "endless", "--model=claude-sonnet-4-5", "--max-cost=0.0001")
    assert (spent.verdict, users_requests(model)) == ("error budget", [])


def test_scripted_mode_plays_the_whole_script_and_tells_no_fact(project):
    script = [ASK_OWNER, ASK_STATUS, bash("touch record.md"), "Saved."]
    told = {"tool_used": {"name": "AskUserQuestion", "result_matches": "Accepted"}}
    project.scenario({"file_exists": "record.md"}, told, user=USER, script=script)
    trial = project.scripted().trial
    assert [check["status"] for check in trial["checks"]] == ["pass", "fail"]
    assert trial["warnings"] == ["no model played the user in scripted mode, so its goal and facts were not tested"]
    assert not any(item["by_model"] for item in (*trial["messages"], *trial["asked"]))
