import pytest

from skillprobe_agents.claude.wording import without_own_words
from skillprobe_schema.agents import InputPart

REMINDER = "<system-reminder>Own words.</system-reminder>"
AGENT = "agentId: a0123456789abcdef"


def kept(kind, text):
    return [heard.text for heard in without_own_words(InputPart(kind=kind, text=text))]


@pytest.mark.parametrize(
    ("kind", "text", "rest"),
    [
        ("context", "# Environment\nToday's date is 2026-03-10.", []),
        ("text", REMINDER, []),
        ("result", f"{REMINDER}\nout\n\n{REMINDER}\n\n{REMINDER}", ["out"]),
        ("result", f"a\n\n{REMINDER}\nb", [f"a\n\n{REMINDER}\nb"]),
        ("context", "SessionStart hook success: hi\n\n# Environment\nx", ["SessionStart hook success: hi"]),
        ("result", f"Async agent launched.\n{AGENT} (note)\noutput_file: /x\nAdvice.", [f"{AGENT}\noutput_file: /x"]),
        ("result", f"<usage>a</usage>\n{AGENT} (note)\n<usage>ms: 3</usage>", [f"<usage>a</usage>\n{AGENT}"]),
    ],
)
def test_only_the_agents_own_words_are_dropped(kind, text, rest):
    assert kept(kind, text) == rest


def test_a_notice_keeps_its_task_and_outcome():
    parts = "<task-id>b1</task-id><status>failed</status><summary>Own words.</summary>"
    assert without_own_words(InputPart(kind="text", text=f"<task-notification>{parts}</task-notification>")) == [
        InputPart(kind="notice", id="b1", failed=True, text="task-id: b1\nstatus: failed")
    ]
