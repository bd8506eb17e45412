import pytest

from skillprobe_runner.checks.stubs import StubCalled, StubNotCalled, args_fit
from skillprobe_runner.collect.stub_entries import StubsEntry
from skillprobe_runner.stubs.commands import wants_stdin
from skillprobe_runner.stubs.installation import unsupported_stubs
from skillprobe_runner.stubs.tools import answer_tool
from skillprobe_schema import Context, Unmeasured
from skillprobe_schema.agents import Agent
from skillprobe_schema.decoding import Decoder
from skillprobe_schema.documents import Node
from skillprobe_schema.stubs import InputRule, StubCall, Stubs, StubTool, ToolAnswer


def node(value):
    if isinstance(value, dict):
        return Node({key: node(item) for key, item in value.items()}, 1)
    return Node([node(item) for item in value] if isinstance(value, list) else value, 1)


@pytest.mark.parametrize(
    ("wildcard", "args", "fits"),
    [
        ("pr list *", ["pr", "list"], True),
        ("pr list *", ["pr", "listen"], False),
        ("pr list", ["pr", "list", "-a"], False),
        ("pr create * --draft", ["pr", "create", "two\nlines", "--draft"], True),
        ("api x?a=.[0]", ["api", "x?a=.[0]"], True),
        ("api x?", ["api", "xy"], False),
        ("", ["x"], False),
    ],
)
def test_only_a_star_is_special_in_args(wildcard, args, fits):
    assert args_fit(wildcard, None, args) == fits


def test_stdin_is_read_only_when_named():
    words = ["-", "-f-", "--file=-", "body=@-", "/dev/stdin", "--", "a-", "-f"]
    assert [word for word in words if wants_stdin(StubCall(name="gh", args=[word]), ())] == words[:5]


@pytest.mark.parametrize(
    ("given", "answer", "told"),
    [
        ({"id": "a", "n": 1, "to": ["{{input.id}}"]}, 1, "A {{input.id}}"),
        ({"id": "../b", "n": 2}, None, "has no file f/../b"),
        ({"id": 1, "n": 1}, None, "`id` must be of type string, but is 1"),
        ({"id": "a", "n": True}, None, "`n` must be 1 or 2, but is true"),
        ({"id": "a"}, None, "but is missing"),
    ],
)
def test_a_tool_fills_its_template_once_and_holds_to_its_expectations(given, answer, told):
    expect = (InputRule("id", type="string"), InputRule("n", values=(1, 2)))
    answers = (ToolAnswer(result="{{file:f/{input.id}}} {{input.to.0}}"),)
    call = StubCall(name="mcp__s__t", input=given)
    answer_tool(call, StubTool(server="s", name="t", answers=answers, files={"f/a": "A"}, expect=expect))
    assert call.answer == answer
    assert told in call.result


@pytest.mark.parametrize(
    ("stubs", "message"),
    [
        ({"commands": {"gh pr": []}}, "not the bare name"),
        ({"commands": {"../gh": []}}, "not the bare name"),
        ({"commands": {"echo": []}}, "belongs to the shell"),
        ({"commands": {"gh": {"exit_code": "256"}}}, "at most 255"),
        ({"mcp": {"s": {}}}, "needs a tool"),
        ({"mcp": {"s": {"t": {}}}}, "needs a `result`"),
        ({"mcp": {"s": {"t": {"result": "a", "error": "b"}}}}, "not both"),
        ({"mcp": {"s": {"t": {"result": "a", "schema": {"properties": {"id": "string"}}}}}}, "is a mapping"),
    ],
)
def test_bad_stubs_are_named(stubs, message):
    decoder = Decoder("file")
    assert decoder.decode(node(stubs), StubsEntry, "stubs") is None
    assert message in decoder.problems[0].message


def test_an_adapter_must_declare_that_it_loads_mcp_servers():
    agent = type("Other", (Agent,), {"name": "other"})()
    assert "`other` cannot load" in unsupported_stubs(Stubs(tools=(StubTool(server="s", name="t", answers=()),)), agent)


def test_checks_count_calls_and_refuse_what_they_cannot_see():
    calls = [StubCall(name="gh", args=["a"], stdin="text"), StubCall(name="gh", args=["b"])]
    empty = {"prompt": "", "skill": None, "skill_names": {}, "output": "", "turns": 1, "files": None}
    context = Context(**empty, tool_calls=[], changes=[], skills_used=[], stub_names=["gh"], stub_calls=calls)
    holding = [StubCalled("gh", times=2), StubCalled("gh", "a", stdin_matches="ex"), StubCalled("gh", "c", max=0)]
    failing = [StubCalled("gh", max=1), StubCalled("gh", min=3), StubNotCalled("gh", args_matches="^b")]
    assert [check for check in holding + failing if check.evaluate(context).passed] == holding
    for check in (StubNotCalled("hg"), StubNotCalled("gh", input_matches="a"), StubNotCalled("gh", stdin_matches="x")):
        with pytest.raises(Unmeasured):
            check.evaluate(context)
