import json
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from skillprobe_agents.gemini import calls, policy, skills, wording
from skillprobe_agents.gemini.adapter import GeminiCli
from skillprobe_agents.gemini.chats import Chats, read_chats
from skillprobe_agents.gemini.stream import StreamReader
from skillprobe_schema import Settings, Trial, Unmeasured
from skillprobe_schema.agents import InputPart, McpServer
from skillprobe_schema.evidence import Usage
from skillprobe_schema.scenario import Scenario, ScriptedCall
from skillprobe_schema.skills import Skill

MODEL = "gemini-9-pro"
SUCCESS = {"type": "result", "status": "success"}


def says(text):
    return {"type": "message", "role": "assistant", "content": text, "delta": True}


def fails(kind):
    return {"type": "result", "status": "error", "error": {"type": kind, "message": "no"}}


def read(*events, model=MODEL, logged=True, exit_report="exit code 0", invoked=None):
    reader = StreamReader(MODEL, [], [], lambda _: Chats([{"type": "gemini", "model": model}] if logged else []))
    reader.start_turn("Go.")
    for event in ({"type": "init", "session_id": "s"}, {"type": "message", "role": "user", "content": "Go."}, *events):
        reader.read(event)
    return reader.end_turn(invoked, exit_report)


def trial_with(model=None, **keys):
    scenario = Scenario(name="", source=Path(), skill=None, prompt="", checks=(), **keys)
    return Trial(scenario=scenario, agent="gemini", model=model, settings=Settings(mode="scripted"))


def test_the_response_is_the_text_after_the_last_call_and_usage_includes_thinking():
    use = {"type": "tool_use", "tool_id": "1", "tool_name": "activate_skill", "parameters": {"name": "notes"}}
    error = {"type": "tool_not_registered", "message": 'Tool "activate_skill" not found.'}
    result = {"type": "tool_result", "tool_id": "1", "status": "error", "error": error}
    stats = {"total_tokens": 120, "input_tokens": 100, "output_tokens": 15, "cached": 40}
    seen = read(says("Look"), says("ing."), use, result, says("Do"), says("ne."), SUCCESS | {"stats": stats})
    assert (seen.output, seen.fault, seen.skills_used) == ("Done.", None, [])
    assert [(said.text, said.after_calls) for said in seen.messages] == [("Go.", 0), ("Looking.", 0), ("Done.", 1)]
    [call] = seen.tool_calls
    assert (call.name, call.input, call.refused) == ("Skill", {"skill": "notes"}, True)
    assert seen.usage == Usage(100, 20, 40, cost_usd=None)
    assert read(says("Looking."), use, result, SUCCESS).output == ""


@pytest.mark.parametrize(
    ("events", "circumstances", "reason"),
    [
        ([], {}, "crash"),
        ([fails("Error")], {"exit_report": "exit code 145: no"}, "auth"),
        ([fails("Error")], {"exit_report": "exit code 173"}, "rate_limit"),
        ([fails("Error")], {"exit_report": "exit code 144"}, "provider"),
        ([fails("FatalInputError")], {}, "crash"),
        ([fails("FatalTurnLimitedError")], {}, "max_turns"),
        ([{"type": "error", "severity": "error", "message": "cut short"}, SUCCESS], {}, "provider"),
        ([SUCCESS], {"model": "gemini-9-flash"}, "model_changed"),
        ([SUCCESS], {"model": f"{MODEL}-customtools"}, None),
        ([SUCCESS], {"logged": False}, "crash"),
        ([SUCCESS], {"invoked": Skill(Path(), "notes")}, "skill_not_loaded"),
    ],
)
def test_a_run_that_was_not_measured_has_a_reason_and_no_response(events, circumstances, reason):
    seen = read(says("Half"), *events, **circumstances)
    assert (seen.fault and seen.fault.reason, seen.output) == (reason, "" if reason else "Half")


def test_a_log_gives_each_message_as_last_written_and_only_its_own_session(tmp_path):
    folder = tmp_path / ".gemini/tmp/ws/chats"
    folder.mkdir(parents=True)
    lines = [{"sessionId": "x"}, {"id": "1", "content": "old"}, {"$set": {}}, {"id": "1", "content": "new"}]
    (folder / "session-1-aaaaaaaa.jsonl").write_text("\n".join(map(json.dumps, lines)) + '\n{"id": "2", "con')
    (folder / "session-2-bbbbbbbb.jsonl").write_text('{"id": "3"}')
    assert read_chats(tmp_path, "aaaaaaaa-1") == Chats([{"id": "1", "content": "new"}])


@pytest.mark.parametrize(
    ("told", "kept", "failed"),
    [
        ("Output: a\nExit Code: 3\nProcess Group PGID: 9", "a\nExit Code: 3", True),
        ("Output: Exit Code: 3\nb\nBackground PIDs: 7, 8\nProcess Group PGID: 9", "Exit Code: 3\nb", False),
        ("Output: of a file\nExit Code: 3", "Output: of a file\nExit Code: 3", False),
    ],
)
def test_a_result_loses_its_process_ids_and_shows_a_failed_command(told, kept, failed):
    heard = InputPart(kind="result", text=f"<untrusted_context>\n{told}\n</untrusted_context>")
    assert wording.without_own_words(heard) == [InputPart(kind="result", text=kept, failed=failed)]


def test_a_stub_server_may_have_an_underscore_in_its_name():
    stub = McpServer(name="my_shop", command=("x",), tools=("get_price",))
    assert calls.common_call("mcp_my_shop_get_price", {}, [stub]).name == "mcp__my_shop__get_price"


@pytest.mark.parametrize(
    ("frontmatter", "cause"),
    [
        ("\ufeff---\r\nname: a\r\ndescription: b: c\r\n---\r\n", None),
        ("---\nname: a\ndescription: b\nother: [\n  x: : y\n---\n", None),
        ("---\ndescription: b\n---\n", "no `name`"),
        ("\n---\nname: a\ndescription: b\n---\n", "blank line"),
    ],
)
def test_a_skill_needs_a_name_and_a_description(tmp_path, frontmatter, cause):
    (tmp_path / "SKILL.md").write_bytes(frontmatter.encode())
    flaw = skills.why_not_loaded(Skill(tmp_path, "a"))
    assert cause in flaw if cause else flaw is None


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"deny_tools": ("Read(./.env)",)}, "Read(./.env)"),
        ({"allow_tools": ("Bash(git * main)",)}, "Bash(git * main)"),
        ({"model": "auto"}, "auto"),
        ({"env": {"GEMINI_API_KEY": "x"}}, "GEMINI_API_KEY"),
        ({"system_prompt": "Ask @sam."}, "system prompt"),
        ({"script": (ScriptedCall("Agent", subagent=("Hi.",)),)}, "subagent"),
    ],
)
def test_what_it_cannot_do_is_named(keys, named):
    assert named in GeminiCli().unsupported(trial_with(**keys))


def test_a_rule_stays_text_in_the_policy():
    scenario = trial_with(deny_tools=('Bash(say "é\\ *)',)).scenario
    assert 'say "é\\' in [rule.get("commandPrefix") for rule in tomllib.loads(policy.as_toml(scenario, []))["rule"]]


def test_a_fixtures_memory_is_kept_and_settings_that_cannot_be_merged_are_named(tmp_path):
    def path(name):
        return tmp_path / name.rpartition("/")[2].replace(":", "-")

    def write(name, content):
        path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    workspace = SimpleNamespace(path=path, write=write)
    write("GEMINI.md", "Theirs.")
    GeminiCli().prepare(trial_with(system_prompt="Ours."), workspace)
    assert path("GEMINI.md").read_bytes() == b"Theirs.\n\nOurs."
    write("settings.json", "// note\n{}")
    with pytest.raises(Unmeasured, match="no comments"):
        GeminiCli().prepare(trial_with(), workspace)
