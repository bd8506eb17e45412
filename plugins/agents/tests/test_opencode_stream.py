import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from skillprobe_agents.opencode import permissions
from skillprobe_agents.opencode.adapter import OpenCode
from skillprobe_agents.opencode.stream import StreamReader
from skillprobe_agents.opencode.tools import common_calls, mcp_names_in
from skillprobe_agents.opencode.wording import without_own_words
from skillprobe_gateway.tasks import Tasks
from skillprobe_runner.checks.calls import ToolNotUsed
from skillprobe_schema.agents import InputPart
from skillprobe_schema.evidence import Usage
from skillprobe_schema.scenario import Scenario, Trial
from skillprobe_schema.settings import Settings

START = {"type": "step_start", "sessionID": "ses_1"}
TOKENS = {"input": 60, "output": 15, "reasoning": 5, "cache": {"read": 40, "write": 0}}


def scenario(**keys):
    return Scenario(name="case", source=Path(), skill=None, prompt="Hello.", checks=(), **keys)


def text(words):
    return {"type": "text", "part": {"text": words}}


def finish(reason):
    return {"type": "step_finish", "part": {"reason": reason, "tokens": TOKENS, "cost": 0}}


def call(name, tool, **state):
    state = {"status": "error" if "error" in state else "completed", "input": {}, **state}
    return {"type": "tool_use", "part": {"id": f"part_{name}", "tool": tool, "state": state}}


def error(name, **data):
    return {"type": "error", "error": {"name": name, "data": data}}


def read(*events, skill=None, tasks=None, log=""):
    reader = StreamReader(scenario(), tasks or Tasks(), {}, lambda session: [])
    reader.read_turn("Hello.", skill, events, lambda: f"exit code 0: {log}")
    return reader.transcript


def test_the_response_is_the_last_steps_text_and_failures_reach_the_gateway():
    told = []
    transcript = read(
        *(START, text("Looking.")),
        call("b", "bash", output="error: none", metadata={"exit": 0}),
        call("a", "bash", output="(no output)", metadata={"exit": 1}),
        call("c", "write", error="The user rejected permission to use this specific tool call."),
        call("d", "invalid", input={"tool": "webfetch"}, output="Model tried to call unavailable tool 'webfetch'."),
        call("e", "skill", input={"name": "absent"}, error="Skill not found"),
        *(finish("tool-calls"), START, text("Done."), finish("stop")),
        tasks=SimpleNamespace(reply_handled=told.append),
    )
    assert (transcript.output, transcript.fault, transcript.turns, transcript.skills_used) == ("Done.", None, 2, [])
    assert transcript.usage == Usage(200, 40, 80, 0, None)
    assert [made.name for made in transcript.tool_calls if made.refused] == ["Write", "WebFetch"]
    assert [made.result for made in transcript.tool_calls[:2]] == ["(no output)", "error: none"]
    assert told == [[True, False, True, True, True], []]


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ([], "crash"),
        ([START, text("Half."), finish("tool-calls")], "crash"),
        ([START, text("Half."), call("a", "read"), finish("stop")], "crash"),
        ([START, text("Done."), finish("stop"), START], "crash"),
        ([START, {"type": "text"}], "crash"),
        ([START, text("Half."), finish("length")], "provider"),
        ([error("APIError", message="No.", statusCode=401)], "auth"),
        ([error("APIError", message="No.", statusCode=429)], "rate_limit"),
        ([START, call("a", "skill", error="ripgrep execution failed"), START, text("Done."), finish("stop")], "crash"),
    ],
)
def test_a_run_that_did_not_finish_has_no_response_whatever_its_exit_code(events, reason):
    transcript = read(*events)
    assert (transcript.fault.reason, transcript.output) == (reason, "")


def test_a_skill_that_is_called_by_name_counts_only_if_it_loads():
    assert read(START, text("Done."), finish("stop"), skill="notes").skills_used == ["notes"]
    log = "UnknownError: UnknownError at SessionPrompt.command"
    failed = read(error("UnknownError", ref="err_1"), skill="notes", log=log)
    assert (failed.fault.reason, failed.skills_used) == ("skill_not_loaded", [])


def test_a_patch_is_a_call_for_each_file():
    patch = "*** Begin Patch\n*** Add File: a\n+one\n*** Update File: b\n@@\n same\n-old\n+new\n*** End Patch"
    assert [(made.name, made.input) for made in common_calls("apply_patch", {"patchText": patch})] == [
        ("Write", {"file_path": "a", "content": "one\n"}),
        ("Edit", {"file_path": "b", "old_string": "same\nold\n", "new_string": "same\nnew\n"}),
    ]


def test_a_patchs_header_may_be_indented_unless_it_is_context():
    patch = "  *** Add File: a\n+one\n\t*** Delete File: b\n*** Update File: c\n@@\n *** Add File: d\n+new"
    made = common_calls("apply_patch", {"patchText": f"*** Begin Patch\n{patch}\n*** End Patch"})
    assert [(call.name, call.input["file_path"]) for call in made] == [("Write", "a"), ("Edit", "b"), ("Edit", "c")]


def test_the_order_of_a_skills_files_is_set_aside_but_not_their_names():
    def heard(*names):
        files = "".join(f"<file>{name}</file>\n" for name in names)
        return without_own_words(
            InputPart(kind="result", text=f"x\n<skill_files>\n{files}</skill_files>\n</skill_content>")
        )

    assert heard("a", "b") == heard("b", "a") != heard("a", "c")


def test_a_denial_comes_after_what_allows_it():
    given = scenario(allow_tools=("Bash(git:*)", "mcp__shop"), deny_tools=("Bash(git push *)", "mcp__shop__buy"))
    rules = permissions.rules(SimpleNamespace(trial=SimpleNamespace(scenario=given), mcp_servers=()))
    assert list(rules["bash"].items()) == [("*", "ask"), ("git *", "allow"), ("git push *", "ask")]
    assert [pair for pair in rules.items() if "shop" in pair[0]] == [("shop_*", "allow"), ("shop_buy", "ask")]


def test_a_fixtures_mcp_tool_goes_by_the_name_that_a_check_gives_it():
    names = mcp_names_in([ToolNotUsed(name="mcp__my_shop__buy")])
    assert common_calls("my_shop_buy", {}, names)[0].name == "mcp__my_shop__buy"


def test_a_patchs_result_is_the_same_wherever_the_workspace_lies():
    def heard(path):
        return without_own_words(InputPart(kind="result", text=f"Success. Updated the following files:\nA {path}"))

    confined = heard("skillprobe/home/workdir/a")
    assert confined == heard("home/me/tmp/skillprobe-x1/home/workdir/a") == heard("home/workdir/a")
    for_google = json.dumps({"name": "apply_patch", "content": confined[0].text})
    assert without_own_words(InputPart(kind="result", text=for_google)) == confined
    assert confined != heard("skillprobe/home/workdir/b")


def test_a_cassette_from_chat_completions_holds_for_a_model_that_goes_through_responses():
    trial = Trial(scenario=scenario(), agent="opencode", model="openai/gpt-5.1", settings=Settings())
    assert OpenCode().api(trial) == "openai-responses"
    assert OpenCode().shown_to_model(trial) == {"the provider": "openai"}
