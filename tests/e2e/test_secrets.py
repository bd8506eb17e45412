"""No credential reaches a report, a stored run, a cassette or a kept folder."""

import base64
from pathlib import Path

from support.model import bash
from support.project import KEY

PASSED = "made-up-service-token-81d7c2"


def test_an_agent_that_prints_its_environment_leaks_nothing(project, model, confine):
    check = {"file_contains": {"path": "env.txt", "pattern": "SERVICE_TOKEN=made-up"}}
    project.scenario(check, pass_env=["SERVICE_TOKEN"])
    model.play(bash("env | tee env.txt ~/env.txt $TMPDIR/env.txt; echo $SERVICE_TOKEN | base64"), f"ok {PASSED}")

    outcome = project.run(confine, "--mode=record", "--keep-workdir", env={"SERVICE_TOKEN": PASSED})

    assert outcome.verdict == "pass"
    assert model.requests[0].headers["x-api-key"] == KEY
    assert PASSED in model.requests[-1].heard
    assert KEY not in model.requests[-1].everything
    assert outcome.trial["output"] == "ok [redacted:SERVICE_TOKEN]"
    assert list((project.root / "cassettes").rglob("*.*"))
    kept = Path(outcome.trial["kept_workdir"])
    assert kept.is_relative_to(project.tmp)
    assert "SERVICE_TOKEN=[redacted:SERVICE_TOKEN]" in (kept / "env.txt").read_text()
    left = project.stored_bytes() + outcome.text.encode()
    assert [text for text in (KEY.encode(), PASSED.encode(), base64.b64encode(PASSED.encode())) if text in left] == []


def test_without_the_gateway_the_agent_holds_the_key_and_it_is_still_redacted(project, model):
    project.scenario({"output_contains": "never said"})
    model.play(bash("tr '\\0' '\\n' < /proc/$PPID/environ | tee env.txt"), f"ok {KEY}")

    outcome = project.cli("run", "--confine=off", "--no-gateway", "--keep-workdir")

    assert outcome.code == 1
    assert KEY in model.requests[-1].heard
    [kept] = project.tmp.glob("skillprobe-*/home/workdir")
    assert str(kept) in outcome.text
    assert "--no-gateway gives the real credential" in outcome.text
    assert "ANTHROPIC_API_KEY=[redacted:ANTHROPIC_API_KEY]" in (kept / "env.txt").read_text()
    assert KEY.encode() not in project.stored_bytes() + outcome.text.encode()
