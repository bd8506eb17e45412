import json

import pytest

from skillprobe_gateway.exchange import MAIN, SIDE, Block, ModelRequest, Reply
from skillprobe_gateway.session import Exchange
from skillprobe_runner.trial.call_account import with_witnessed_calls
from skillprobe_runner.trial.gateway_account import subagent_ending
from skillprobe_runner.trial.skill_use import SkillFinder
from skillprobe_schema import Agent, InputPart, Message, Scenario, Skill, ToolCall, Transcript

SHARED = [f"Every skill of ours says this, as its rule number {number}." for number in range(20)]
CUT_OFF = "in a subagent, the model's reply was cut off by a limit on tokens"


def body(name):
    return [*SHARED, *(f"Step {number} of {name}: write «thé» in the file, and sign it." for number in range(40))]


def exchange(*heard, blocks=(), thread=MAIN):
    return Exchange(ModelRequest(model="m", stream=False, thread=thread, heard=list(heard)), Reply(list(blocks)), 0, 0)


def result(text, call_id="1", failed=False):
    return InputPart(kind="result", id=call_id, text=text, failed=failed)


@pytest.fixture
def finder(tmp_path):
    folders = {}
    for name in ("notes", "diary"):
        (tmp_path / name).mkdir()
        text = "\n".join(["---", f"name: {name}", "description: Keeps things.", "---", *body(name)])
        (tmp_path / name / "SKILL.md").write_text(text, encoding="utf-8")
        folders[Skill(tmp_path / name, name)] = f"/skills/{name}"
    return SkillFinder(Scenario(name="a", source=tmp_path, skill=None, prompt="Hi.", checks=()), Agent(), folders)


@pytest.mark.parametrize(
    ("shown", "used"),
    [
        ("\n".join(body("notes")), ["notes"]),
        ("\r\n".join(f"{number:6}\t{line}" for number, line in enumerate(body("notes"))), ["notes"]),
        ("\n".join(f"a/SKILL.md:{number}:{line}" for number, line in enumerate(body("diary"))), ["diary"]),
        (json.dumps({"output": "\n".join(body("notes"))}), ["notes"]),
        ("\n".join(body("notes")[:35]), ["notes"]),
        ("\n".join(body("notes")[20:23]), []),
        ("\n".join(SHARED), []),
        ("---\nname: notes\ndescription: Keeps things.\n---", []),
    ],
    ids=["plain", "numbered", "searched", "json", "first-part", "a-few-hits", "shared-lines", "frontmatter"],
)
def test_a_skill_is_known_by_enough_of_its_own_lines(finder, shown, used):
    assert list(finder.loads([exchange(result(shown))], ())) == used


@pytest.mark.parametrize(("length", "used"), [(2000, ["notes"]), (200, [])])
def test_a_long_line_counts_though_a_reader_cut_it(tmp_path, length, used):
    line = " ".join(body("notes"))
    (tmp_path / "SKILL.md").write_text(f"---\ndescription: Keeps things.\n---\n{line}", encoding="utf-8")
    scenario = Scenario(name="a", source=tmp_path, skill=None, prompt="Hi.", checks=())
    finder = SkillFinder(scenario, Agent(), {Skill(tmp_path, "notes"): "/skills/notes"})
    assert list(finder.loads([exchange(result(f"4: {line[:length]}... (line truncated)"))], ())) == used


def test_an_agents_claim_stands_only_if_some_request_bears_it_out(finder):
    asked = exchange(InputPart(kind="text", text=" ".join(body("notes"))), thread=SIDE)
    assert list(finder.loads([asked], ["notes", "diary"])) == ["notes"]


def test_a_call_that_the_agent_left_out_takes_its_place_among_the_others():
    blocks = [Block(tool="Bash", id=word, input={"command": word}) for word in ("ls", "rm", "pwd")]
    seen = [exchange(blocks=blocks), exchange(result("", "ls"), result("No.", "rm", failed=True), result("/", "pwd"))]
    reported = Transcript(
        tool_calls=[ToolCall("Bash", {"command": word}) for word in ("ls", "pwd")],
        messages=[Message("user", "Hi."), Message("assistant", "Done.", 2)],
    )
    told = with_witnessed_calls(reported, seen, Agent())
    assert [(call.input["command"], call.refused) for call in told.tool_calls] == [
        ("ls", False),
        ("rm", True),
        ("pwd", False),
    ]
    assert [message.after_calls for message in told.messages] == [0, 3]


def test_an_adapters_own_name_for_a_call_does_not_make_it_two():
    seen = [exchange(blocks=[Block(tool="run", id="1", input={"cmd": "ls"})]), exchange(result("a"))]
    reported = Transcript(tool_calls=[ToolCall("Bash", {"command": "ls"})])
    assert with_witnessed_calls(reported, seen, Agent()).tool_calls == reported.tool_calls


@pytest.mark.parametrize(
    ("thread", "replies", "said"),
    [
        ("helper", [("Half", "cut_off")], CUT_OFF),
        ("helper", [("Odd", "unknown")], "in a subagent, the model's reply ended for an unknown reason"),
        ("helper", [("Half", "cut_off"), ("", "end")], CUT_OFF),
        ("helper", [("Half", "cut_off"), (" and the rest.", "end")], None),
        (SIDE, [("A title", "cut_off")], None),
    ],
)
def test_a_subagents_final_reply_must_be_whole_too(thread, replies, said):
    seen = [Exchange(exchange(thread=thread).request, Reply([Block(text=text)], stop), 0, 0) for text, stop in replies]
    fault = subagent_ending([*seen, exchange(blocks=[Block(text="Done.")])])
    assert (fault and fault.message) == said
