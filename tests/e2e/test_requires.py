"""`requires` and `fixture.services`, with the real agent."""

import shutil
import socket

import pytest

from support.model import bash
from support.packages import LOGIN, Index
from support.project import KEY, processes_with


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def fetch(port):
    return f"python3 -c \"import urllib.request as u; print(u.urlopen('http://localhost:{port}/page').read())\""


@pytest.mark.skipif(not shutil.which("npm", path="/usr/local/bin:/usr/bin"), reason="needs npm")
def test_packages_serve_the_agent_the_set_up_a_service_and_a_check_with_no_network(project, confinable, port):
    use = "tally && greet && npx greet && node -p \"require('greet')\" && bash -lc tally"
    use += " && echo \"import g from 'greet'; console.log('es', g)\" > /tmp/a.mjs && node /tmp/a.mjs"
    look = "env | grep -i -e index -e registry; grep package_name $NODE_PATH/greet/seen.txt; touch $NODE_PATH/new"
    project.scenario(
        {"command_succeeds": f"tally && {fetch(port)} | grep 'tally 1.0'"},
        requires={"python": ["tally<2"], "npm": ["greet"], "commands": ["tally", "sh"]},
        network=False,
        fixture={
            "setup": ["tally > page", "sleep 60 &"],
            "services": [{"run": f"greet; exec python3 -m http.server {port}", "port": port}],
        },
        script=[{"tool": "Bash", "input": {"command": line}} for line in (f"{use} && {fetch(port)}", look)] + ["ok"],
    )
    with Index() as index:
        outcome = project.scripted(env=index.env | {"ANTHROPIC_API_KEY": KEY})
    assert outcome.verdict == "pass", outcome.trial["message"]
    used, looked = (call["result"] for call in outcome.trial["tool_calls"])
    assert used == "tally 1.0\nhello\nhello\nhello\ntally 1.0\nes hello\nb'tally 1.0\\n'"
    assert looked.startswith("Exit code 1\nnpm_package_name=greet\ntouch")
    assert "Read-only file system" in looked
    assert "Installing `requires.python` (tally<2)" in outcome.err
    cached = b"".join(path.read_bytes() for path in project.home.rglob("*") if path.is_file())
    for secret in (LOGIN, KEY):
        assert secret.encode() not in project.stored_bytes() + cached
    [service] = outcome.trial["services"]
    assert (service["log"].count("GET /page"), service["log"][:6], service["exit_code"]) == (2, "hello\n", None)
    assert ["`sleep 60 &` left a background" in warning for warning in outcome.trial["warnings"]] == [True]
    assert not processes_with(str(port))


def test_a_changed_requires_is_an_edit_and_a_cassette_holds_with_another_cache(project, model, tmp_path):
    project.scenario(requires={"python": ["tally==1.0"]})
    model.play(bash("tally; python3 -c 'import tally; print(tally.__file__)'"), "ok")
    moved = {"SKILLPROBE_CACHE_DIR": str(tmp_path / "other cache")}
    with Index() as index:
        assert project.run("--mode=record", env=index.env).verdict == "pass"
        assert "{{@python_packages}}/lib" in (project.root / "cassettes/notes/case/claude.1.yaml").read_text()
        project.scenario(requires={"python": ["tally==2.0"]})
        edited = project.run("--mode=replay", env=index.env | moved)
    assert (edited.verdict, edited.trial["control_runs"] > 0) == ("error cassette_stale", True)
    assert "the edit of `requires`" in edited.trial["message"]
    assert edited.trial["message"].endswith("now\n-tally 1.0\n+tally 2.0"), edited.trial["message"]


def test_a_missing_command_stops_a_trial_before_any_model_call_and_fails_doctor(project, model):
    project.scenario(requires={"commands": ["no-such-program"]})
    outcome, doctor = project.run(), project.cli("doctor")
    assert (outcome.verdict, model.requests) == ("error unsupported", [])
    assert (doctor.code, f"requires: {outcome.trial['message']}" in doctor.out) == (1, True)


def test_trials_that_share_a_port_take_turns(project, port):
    project.scenario(
        {"command_succeeds": f'test "$({fetch(port)})" = "b\'$(cat page)\'"'},
        fixture={
            "setup": ["printf $RANDOM$RANDOM > page"],
            "services": [{"run": f"python3 -m http.server {port} --bind 127.0.0.1", "port": port}],
        },
        script=["ok"],
    )
    outcome = project.scripted("--repeat=3", "--concurrency=2", "--confine=off")
    assert [(trial["status"], trial["warnings"]) for trial in outcome.trials] == [("pass", [])] * 3
    assert not processes_with(str(port))
