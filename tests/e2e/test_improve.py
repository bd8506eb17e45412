"""`skillprobe improve` through the real Claude Code, with a stand-in that acts on what the skill says."""

import json
import re
import signal
import subprocess

import pytest

from support.model import tool
from support.project import KEY, finish, wait_until

SKILL = "\ufeff---\r\nname: notes\r\ndescription: >-\r\n  Keeps things.\r\nlicense: MIT\r\n---\r\nSay hello.\r\n"
BETTER = "Keeps things. Use it for reminders."
FAST = ("--repeat=1", "--concurrency=2")


def queries(project, fire, quiet=0, skill="notes", word="REMIND", **keys):
    labelled = {f"{word} {n}": True for n in range(fire)} | {f"WEATHER {n}": False for n in range(quiet)}
    items = [{"query": query, "should_trigger": label} for query, label in labelled.items()]
    return project.write(f"skills/{skill}/evals/trigger-eval.json", json.dumps({"queries": items, **keys}))


def is_rewriter(request):
    return "You improve the" in json.dumps(request.body.get("system"))


def behave(model, agent, *rewrites):
    def turn(request):
        if not is_rewriter(request):
            return agent(request)
        return f"Here it is.\n````\n{rewrites[min(len(asked(model)), len(rewrites)) - 1]}\n````"

    model.play(turn)


def asked(model):
    return [request for request in model.requests if is_rewriter(request)]


def picks_for(pattern):
    def agent(request):
        fits = "for reminders" in request.everything and re.search(pattern, request.heard)
        return tool("Skill", skill="notes") if fits else "No skill fits."

    return agent


def test_a_description_is_improved_across_an_interruption_and_applied_only_when_asked(project, model):
    project.skill(SKILL)
    file, command = project.root / "skills/notes/SKILL.md", ("improve", queries(project, 8, 2), *FAST)
    behave(model, picks_for("REMIND"), "Notes --- and reminders.", BETTER)

    first = project.start(*command, "--yes")
    wait_until(lambda: len(model.requests) >= 21, timeout=300)  # By now the sealed cases are open.
    first.send_signal(signal.SIGINT)
    assert ((stopped := finish(first)).code, stopped.out) == (130, ""), stopped.text

    done = project.cli(*command, "--yes", "--json", "--html=report.html", "--markdown=report.md")
    found = done.report
    assert (done.code, found["verdict"], found["earlier_uses"], found["trials"]) == (0, "improved", 0, 26), done.text
    assert (round(found["before"] * 7), found["after"], found["low"] > 0) == (1, 1, True)
    assert len(model.requests) <= 26 + 3 + 3  # Only the trials that the interruption cut short were run again.
    told = "\n".join(request.everything for request in asked(model))
    assert [case["name"] for case in found["sealed"] if case["name"] in told] == []
    assert "did not pick the skill" in told
    assert "A `---` ends it" in asked(model)[1].heard
    assert not any(request.body.get("tools") for request in asked(model))
    assert all(f"+  {BETTER}" in (project.root / f"report.{kind}").read_text() for kind in ("html", "md"))
    assert f"+  {BETTER}" in project.cli("report").out
    assert "variant improve-final-1-" in project.cli("show", found["sealed"][-1]["name"]).out
    assert file.read_bytes() == SKILL.encode()

    paid, wanted = len(model.requests), SKILL.replace("Keeps things.", BETTER).encode()
    piped = subprocess.run([project.program, *command], cwd=project.root, env=project.env, capture_output=True)
    assert b"result of an earlier run" in piped.stderr
    subprocess.run(["git", "apply"], cwd=project.root, env=project.env, input=piped.stdout, check=True)
    assert file.read_bytes() == wanted
    assert "already judged 1 rewrite" in project.cli(*command, "--dry-run").err
    file.write_bytes(SKILL.encode())
    assert project.cli(*command, "--apply").code == 0
    assert (file.read_bytes(), len(model.requests)) == (wanted, paid)
    assert KEY.encode() not in project.stored_bytes()


def test_a_body_is_improved_within_a_budget_and_not_applied_over_an_edit(project, model):
    project.skill(SKILL)
    project.scenario(
        {"output_contains": "Noted"}, prompt=None, each=[{"name": f"n{n}", "prompt": f"/notes {n}"} for n in range(8)]
    )
    project.write("skillprobe.config.json", '{"model": "dime", "prices": {"dime": {"input": 1000, "output": 0}}}')
    # With only a subscription, the rewriter is asked through Claude Code.
    project.env |= {"ANTHROPIC_API_KEY": None, "CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-made-up-7d1c4b9e2f"}
    file, command = project.root / "skills/notes/SKILL.md", ("improve", "--part=body", "--yes", "--json", *FAST)

    def agent(request):
        if "Confirm" in request.heard:
            file.write_bytes(SKILL.encode() + b"An edit.\r\n")
        return "Noted." if "Confirm" in request.heard else "Hello."

    behave(model, agent, "Confirm each note.")
    short = project.cli(*command, "--max-cost=1")
    assert (short.code, short.report["verdict"], len(model.requests)) == (3, None, 1), short.text
    assert "too little" in short.report["message"]

    done = project.cli(*command, "--max-cost=4.4", "--apply")
    assert (done.code, done.report["verdict"], done.report["applied"]) == (2, "improved", False), done.text
    assert "The search ended early" in done.err
    assert done.report["usage"]["cost_usd"] == pytest.approx(0.1 * (len(model.requests) - 1))
    assert "-Say hello.\r\n+Confirm each note.\r\n" in done.report["patch"]
    [question] = asked(model)
    assert ("Noted" in question.heard, "Hello." in question.heard, question.body.get("tools") or None) == (
        True,
        True,
        None,
    )
    assert file.read_bytes() == SKILL.encode() + b"An edit.\r\n"


def test_a_description_that_takes_a_rivals_query_is_no_winner(project, model):
    project.skill(SKILL)
    project.skill("---\ndescription: Keeps a diary.\n---\nWrite it down.\n", name="diary")
    queries(project, 1, skill="diary", word="DIARY")
    ours = queries(project, 8, rivals=["skills/diary"])
    behave(model, picks_for("REMIND|DIARY"), BETTER)
    done = project.cli("improve", ours, "--yes", "--json", "--apply", *FAST)
    found = done.report
    assert (done.code, found["verdict"], found["patch"], found["broken"]) == (0, "no_better", None, ["DIARY 0 (diary)"])
    assert all("Keeps a diary." in request.everything for request in model.requests if "DIARY" in request.heard)
    assert (found["sealed"], (project.root / "skills/notes/SKILL.md").read_bytes()) == ([], SKILL.encode())


def test_nothing_is_spent_without_enough_cases_consent_gepa_or_a_mode_that_can_measure(project, model):
    project.skill(SKILL)
    few = project.cli("improve", queries(project, 4, 3), "--yes", "--json")
    assert (few.code, few.report["verdict"], few.report["cases_needed"]) == (0, "too_few_cases", 12)
    enough = queries(project, 10, 10)
    unasked = project.cli("improve", enough)
    assert (unasked.code, "--yes" in unasked.err, "14 cases (7 should fire, 7 should not)" in unasked.err) == (
        2,
        True,
        True,
    )
    assert "cannot measure a rewrite" in project.cli("improve", enough, "--yes", "--mode=replay").err
    assert "one agent and one model" in project.cli("improve", enough, "--yes", "--model=a", "--model=b").err
    project.write("site/sitecustomize.py", "import sys\nsys.modules['gepa'] = None\n")
    lacking = project.cli("improve", enough, "--yes", env={"PYTHONPATH": str(project.root / "site")})
    assert (lacking.code, "pip install 'gepa" in lacking.err, model.requests) == (2, True, [])
