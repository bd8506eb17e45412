"""What `--on-stale warn` sets aside: the lines of an edited SKILL.md, and only where the model is shown that file."""

import pytest

from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.replay import Observation
from skillprobe_gateway.exchange import Block
from skillprobe_runner.replay.carrying import Carrier
from skillprobe_runner.replay.referee import ReplayReferee
from skillprobe_schema.agents import Agent, InputPart


@pytest.mark.parametrize(
    ("tool", "command", "recorded", "today", "is_set_aside"),
    [
        ("Bash", "cat -n SKILL.md", "1\ttotal 510\n2", "1\t\n2\ttotal 430\n3", True),
        ("activate_skill", "notes", "total 510", "total 430", True),
        ("Bash", "./run.sh", "total 510", "total 430", False),
        ("Bash", "./run.sh", "510", "430", False),
        ("Bash", "cat SKILL.md; ./run.sh", "total 510\n510", "total 430\n430", False),
    ],
)
def test_a_result_that_the_edit_changed_is_not_taken_for_the_skills_text(tool, command, recorded, today, is_set_aside):
    view = Normalizer(agent=Agent(), places={}, secrets={}, redact=str)
    lines = {"total 510", "total 430", ""}
    referee = ReplayReferee(view, Carrier(lambda text: False), (), lambda difference: False, given_lines=lines)
    then, now = (InputPart(kind="result", id="1", text=text) for text in (recorded, today))
    call = Block(id="1", tool=tool, input={"command": command})
    assert referee.allows_reply([Observation((0, 0), then, now, call)]) is is_set_aside
