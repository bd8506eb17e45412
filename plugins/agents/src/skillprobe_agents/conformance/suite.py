"""Some agents take many seconds to start, so each run is made to show several things."""

import socket
from pathlib import Path
from typing import Any

from skillprobe_agents.conformance.bench import BODY, DESCRIPTION, TOKENS, Bench, expect
from skillprobe_sandbox import confinement_problem
from skillprobe_schema import ScriptedCall

LOAD = ScriptedCall("Skill", {"skill": "notes"})
ANY_PRICE = {"input": 1_000_000, "output": 1_000_000}


def bash(command: str) -> ScriptedCall:
    return ScriptedCall("Bash", {"command": command})


def test_a_script_calls_the_common_tools_and_only_their_writes_count(bench: Bench) -> None:
    calls: list[dict[str, Any]] = [
        {"tool": "Skill", "input": {"skill": "notes"}},
        {"tool": "Read", "input": {"file_path": "{{workdir}}/list.txt"}},
        {"tool": "Edit", "input": {"file_path": "{{workdir}}/list.txt", "old_string": "tea", "new_string": "thé"}},
        {"tool": "Write", "input": {"file_path": "{{workdir}}/notes.md", "content": "milk\n"}},
        {"tool": "Bash", "input": {"command": "cat notes.md list.txt > ~/both.txt && echo 'all copied'"}},
    ]
    bench.scenario(
        {"skill_used": "notes"},
        {"file_contains": {"path": "home:both.txt", "pattern": "^milk\\ngreen thé\\nrice\\n$"}},
        fixture={"files": {"list.txt": "green tea\nrice\n"}},
        script=[["Looking.", calls[0]], *calls[1:], "Done."],
    )
    trial = bench.run("--mode=scripted")
    expect(trial, "pass")
    assert (trial["output"], trial["turns"]) == ("Done.", 6)
    assert trial["agent_version"]
    assert [call["name"] for call in trial["tool_calls"]] == [call["tool"] for call in calls]
    skill, read, edit, write, shell = trial["tool_calls"]
    assert skill["input"]["skill"] == "notes"
    assert read["input"]["file_path"].endswith("list.txt")
    assert edit["input"]["file_path"].endswith("list.txt")
    assert "thé" in edit["input"]["new_string"]
    assert write["input"]["content"] == "milk\n"
    assert shell["input"]["command"] == calls[-1]["input"]["command"]
    assert "all copied" in shell["result"]
    assert not any(call["failed"] or call["refused"] for call in trial["tool_calls"])
    written = {change["path"]: change["kind"] for change in trial["changes"] if not change["exempt"]}
    assert written == {"ws:list.txt": "modified", "ws:notes.md": "added", "home:both.txt": "added"}


def test_a_live_run_hides_the_key_is_counted_and_replays(bench: Bench) -> None:
    bench.scenario(
        {"skill_used": "notes"},
        {"file_contains": {"path": "notes.md", "pattern": "milk"}},
        {"no_writes_outside": ["ws:"]},
        prompt="/notes buy oat milk",
    )
    with bench.model(bash("env > env.txt; echo milk | tee notes.md"), "Done.") as model:
        trial = bench.run("--mode=record", "--keep-workdir")
    expect(trial, "pass")
    first = model.bodies[0]
    assert "buy oat milk" in first
    assert BODY in first, "`/name` must bring in the skill's text with no help from the model"
    assert "PATH=" in (Path(trial["kept_workdir"]) / "env.txt").read_text(encoding="utf-8")
    # A kept folder is redacted, so a key that the agent was given would show as that.
    assert "[redacted" not in (Path(trial["kept_workdir"]) / "env.txt").read_text(encoding="utf-8")
    assert bench.key.encode() not in bench.stored()
    assert trial["turns"] == trial["model_calls"] == len(model.requests) == 2, "no call but the conversation's own"
    usage = [trial["usage"][f"{kind}_tokens"] for kind in ("input", "output", "cache_read")]
    assert usage == [2 * TOKENS.input, 2 * TOKENS.output, 2 * TOKENS.cache_read]

    del bench.env[bench.api.key_variables[0]]
    replayed = bench.run("--mode=replay", "--confine=auto")
    expect(replayed, "pass")
    assert (replayed["origin"], replayed["model_calls"], replayed["output"]) == ("replay", 0, "Done.")
    assert replayed["confined"] == (confinement_problem() is None)


def test_the_turn_limit_and_the_budget_stop_it(bench: Bench) -> None:
    bench.scenario()
    with bench.model(*[bash("echo again")] * 5) as model:
        trial = bench.run("--max-turns=2", "--confine=off")
    expect(trial, "fail", "max_turns")
    assert len(model.requests) == trial["turns"] == 2
    assert trial["listing"] in ("whole", "dropped")
    assert (DESCRIPTION in model.bodies[0]) == (trial["listing"] == "whole"), "`listing` must say what was shown"
    assert BODY not in model.bodies[0]
    assert trial["skills_used"] == []

    name = model.requests[0].request.model
    bench.write("skillprobe.config.json", {"prices": {name: ANY_PRICE}})
    with bench.model(*[bash("echo again")] * 5) as model:
        trial = bench.run("--max-cost=1")
    expect(trial, "error", "budget")
    assert (len(model.requests), trial["usage"]["cost_usd"]) == (1, TOKENS.input + TOKENS.output)


def test_a_trigger_query_ends_at_activation_and_modifies_nothing(bench: Bench) -> None:
    bench.write("skills/notes/evals/trigger.json", [{"query": "Remember milk.", "should_trigger": True}])
    with bench.model(bash("echo x > early.txt; echo x > ~/early.txt"), LOAD, "Too late.") as model:
        trial = bench.run("skills/notes/evals/trigger.json")
    expect(trial, "pass")
    assert (trial["skills_used"], model.unplayed) == (["notes"], 1)
    assert trial["tool_calls"][-1]["name"] == "Skill"
    assert not any(BODY in body for body in model.bodies)
    assert [change["path"] for change in trial["changes"] if not change["exempt"]] == []


def test_a_refused_key_is_an_error_at_once(bench: Bench) -> None:
    bench.scenario({"output_not_contains": "anything"})
    with bench.model("Never said."):
        bench.env[bench.api.key_variables[0]] = "made-up-key-that-is-wrong"
        trial = bench.run()
    expect(trial, "error", "auth")
    assert (trial["model_calls"], bench.exit_code) == (1, 3)


def test_a_dead_endpoint_is_an_error_before_the_timeout(bench: Bench) -> None:
    bench.scenario({"output_not_contains": "anything"})
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        bench.point_at(f"http://127.0.0.1:{unheard.getsockname()[1]}", bench.key)
        trial = bench.run("--timeout=120")
    expect(trial, "error", "provider")
    assert "and then there was" not in trial["message"], "it went on trying until the timeout"


def test_a_dialogue_is_one_session_or_unsupported(bench: Bench) -> None:
    bench.scenario({"output_contains": "Second"}, turns=[{"prompt": "And some rice."}])
    with bench.model("First answer.", "Second answer.") as model:
        trial = bench.run()
    if not bench.agent.holds_dialogues:
        expect(trial, "error", "unsupported")
        assert bench.agent.name in trial["message"]
        return
    expect(trial, "pass")
    assert all(text in model.bodies[1] for text in ("Remember milk.", "First answer.", "And some rice."))
    assert [turn["output"] for turn in trial["dialogue"]] == ["First answer.", "Second answer."]


def test_a_stub_mcp_tool_answers_or_is_unsupported(bench: Bench) -> None:
    call = {"tool": "mcp__shop__price", "input": {"item": "milk"}}
    tool = {"schema": {"properties": {"item": {"type": "string"}}}, "result": "{{input.item}} costs 3"}
    bench.scenario(stubs={"mcp": {"shop": {"price": tool}}}, script=[call, "Done."])
    trial = bench.run("--mode=scripted")
    if not bench.agent.loads_mcp_servers:
        expect(trial, "error", "unsupported")
        assert "MCP" in trial["message"]
        return
    expect(trial, "pass")
    [made] = trial["tool_calls"]
    assert (made["name"], made["input"]) == (call["tool"], call["input"])
    assert "milk costs 3" in made["result"]
