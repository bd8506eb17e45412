"""Every built-in check against awkward endings and inputs. All agents must give the same status, or `unsupported`."""

from typing import Any

import pytest
from msgspec import Struct

from skillprobe_agents.conformance.bench import TOKENS, Bench, StandIn
from skillprobe_gateway import SIDE, Call, Reply, Tokens
from skillprobe_schema import Offer, ScriptedCall

Check = dict[str, Any]

_FULL = Tokens(input=990_000, output=20)
_SKILL_FILE = "$(find ~ -path '*/notes/SKILL.md' | head -1)"
_COMMAND = f"""cat "{_SKILL_FILE}"
rm -f old.txt && gh issue list
printf '{{"tea": "th\\303\\251"}}' > 'my notes.json'
printf 'th\\351' > latin.csv; printf '\\211PNG\\000\\001' > plot.png; ln -s /usr elsewhere
git add 'my notes.json' && git -c user.name=a -c user.email=a@example.invalid commit -qm 'Add tea'"""
_WORK = ("FIRST, I will look.", ScriptedCall("Bash", {"command": _COMMAND}))
_ANSWER = ("Thé 🍵 </script>\n", "Done.")
_SETTING = {
    "fixture": {"files": {"old.txt": "old", "kept.txt": "kept"}, "git": True},
    "stubs": {"commands": {"gh": [{"args": "issue list", "stdout": "none"}]}},
}

# Each pair is a check that holds after that work, and one that does not.
_ON_RESPONSE: list[tuple[Check, Check]] = [
    ({"output_contains": ["Thé 🍵", "Done."]}, {"output_contains": "FIRST"}),
    ({"output_not_contains": "FIRST"}, {"output_not_contains": "</script>"}),
    ({"output_matches": r"^Thé[\s\S]*Done\.$"}, {"output_matches": "scripted"}),
]
_ON_WORK: list[tuple[Check, Check]] = [
    ({"file_exists": "my notes.json"}, {"file_exists": "old.txt"}),
    ({"file_absent": "old.txt"}, {"file_absent": "*.json"}),
    (
        {"file_contains": {"path": "*.json", "pattern": "thé"}},
        {"file_contains": {"path": "kept.txt", "pattern": "thé"}},
    ),
    (
        {"file_not_contains": {"path": "kept.txt", "pattern": "thé"}},
        {"file_not_contains": {"path": "*.json", "pattern": "thé"}},
    ),
    ({"file_unchanged": "kept.txt"}, {"file_unchanged": "old.txt"}),
    ({"json_valid": "my notes.json"}, {"json_valid": "kept.txt"}),
    ({"no_writes_outside": ["ws:"]}, {"no_writes_outside": ["my notes.json"]}),
    ({"command_succeeds": "test -f kept.txt"}, {"command_succeeds": "test -f old.txt"}),
    ({"tool_used": {"name": "Bash", "input_matches": "rm -f old", "times": 1}}, {"tool_used": "Write"}),
    ({"tool_not_used": "Edit"}, {"tool_not_used": {"name": "Bash", "input_matches": "rm -f old"}}),
    ({"tool_not_used": "Agent"}, {"tool_not_used": {"name": "Teleport", "input_matches": "moon"}}),
    ({"tool_order": ["Bash"]}, {"tool_order": ["Bash", "Teleport"]}),
    ({"skill_used": "notes"}, {"skill_not_used": "notes"}),
    ({"stub_called": "gh"}, {"stub_not_called": "gh"}),
    ({"max_turns_used": 2}, {"max_turns_used": 1}),
    ({"max_tokens_used": 10_000_000}, {"max_tokens_used": 1}),
    ({"git_commit": "^Add tea"}, {"git_commit": "^Add milk"}),
    (
        {"json_matches": {"path": "my notes.json", "at": "$.tea", "equals": "thé"}},
        {"json_matches": {"path": "my notes.json", "at": "$.tea", "equals": "the"}},
    ),
    (
        {"file_contains": {"path": "latin.csv", "pattern": "thé", "encoding": "latin-1"}},
        {"file_not_contains": {"path": "latin.csv", "pattern": "thé", "encoding": "latin-1"}},
    ),
    ({"any_of": [{"file_exists": "old.txt"}, {"stub_called": "gh"}]}, {"any_of": [{"file_exists": "old.txt"}]}),
]
_WITHOUT_VERDICT: list[tuple[Check, str]] = [
    ({"file_not_contains": {"path": "latin.csv", "pattern": "thé"}}, "error"),
    ({"file_contains": {"path": "plot.png", "pattern": "thé"}}, "error"),
    ({"json_valid": "plot.png"}, "error"),
    ({"file_absent": "elsewhere/tea"}, "error"),
    ({"command_succeeds": "! no-such-linter"}, "error"),
    ({"command_succeeds": "gh pr list"}, "error"),
    ({"files_as_recorded": ["kept.txt"]}, "skip"),
]
_JUDGE: Check = {"judge": "The response is polite."}


class Ending(Struct, frozen=True):
    texts: tuple[str, ...] = _ANSWER
    stop: Any = "end"
    full_at: int | None = None
    """The reply that fills the context."""


ENDINGS = {
    "whole_and_compacted_midway": Ending(full_at=0),
    "whole_and_compacted_at_the_end": Ending(full_at=1),
    "empty": Ending(texts=()),
    "cut_off": Ending(stop="cut_off"),
    "refused": Ending(stop="refused"),
    "unknown": Ending(stop="unknown"),
}


class _Model(StandIn):
    """Does the work, and then ends in one way however often it is asked."""

    ending: Ending

    def answer(self, call: Call) -> None:
        request = call.request
        if request.thread == SIDE or request.purpose == "compaction":
            return super().answer(call)
        step, ending = len(self.requests), self.ending
        self.requests.append(call)
        parts: tuple[str | ScriptedCall, ...] = ending.texts
        if step == 0:
            parts = (*_WORK, ScriptedCall("Teleport", {"to": "moon"}))
        elif ending.full_at == 1 and step > 1:
            parts = ("Nothing more to do.",)
        blocks = [self._block(part, Offer(request.tools)) for part in parts]
        return call.send(Reply(blocks, ending.stop if step else "end", _FULL if step == ending.full_at else TOKENS))


@pytest.mark.parametrize("name", ENDINGS)
def test_each_check_has_one_status_on_all_agents(bench: Bench, name: str) -> None:
    ending = ENDINGS[name]
    expected = [
        (check, "error" if pair in _ON_RESPONSE and not ending.texts else status)
        for pair in (*_ON_RESPONSE, *_ON_WORK)
        for check, status in zip(pair, ("pass", "fail"), strict=True)
    ]
    expected += _WITHOUT_VERDICT
    expected += [] if ending.texts else [(_JUDGE, "error")]
    bench.scenario(*(check for check, _ in expected), max_turns=2, **_SETTING)
    model = _Model((), TOKENS, bench.agent)
    model.ending = ending
    with bench.serving(model):
        trial = bench.run()
    if trial["reason"] == "unsupported":
        pytest.skip(trial["message"])
    if ending.stop != "end":
        assert (trial["status"], trial["reason"], trial["checks"]) == ("error", "provider", []), trial["message"]
        return
    assert trial["fault"] is None
    results = zip(expected, trial["checks"], strict=True)
    wrong = [
        f"{check} should be {status}, and is {result['status']}: {result['message']}"
        for (check, status), result in results
        if result["status"] != status and result["reason"] != "unsupported"
    ]
    assert not wrong, "\n".join(wrong)
