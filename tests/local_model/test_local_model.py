"""`--agent api` and the judge against a real llama.cpp on loopback: `nox -s local_model`.

This proves the protocol, not the judging. The model is far too small for its verdicts to mean anything.
"""

import os
import socket
import subprocess

import httpx
import pytest

from support.project import wait_until

SERVER, WEIGHTS = os.environ.get("SKILLPROBE_LLAMA_SERVER"), os.environ.get("SKILLPROBE_GGUF")
FLAGS = ("--agent=api", "--provider=openai", "--model=small")
SKILL = "---\nname: notes\ndescription: Answers from the notes.\n---\nAnswer in one short sentence, from the facts.\n"

pytestmark = pytest.mark.skipif(not (SERVER and WEIGHTS), reason="needs a model: run `nox -s local_model`")


@pytest.fixture(scope="module")
def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # So small a model may repeat itself without end, until the short context stops it.
    options = f"--host 127.0.0.1 --port {port} --ctx-size 512 --parallel 1 --threads 1 --temp 0"
    with subprocess.Popen([SERVER, "--model", WEIGHTS, *options.split()]) as server:
        try:
            wait_until(lambda: server.poll() is not None or is_up(f"http://127.0.0.1:{port}/health"), timeout=120)
            assert server.poll() is None, "llama-server has exited"
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def is_up(health):
    try:
        return httpx.get(health, trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_the_model_answers_from_a_reference_and_is_judged_and_both_replay(project, url):
    project.skill(SKILL, files={"references/facts.md": "The office cat is called Marmalade.\n"})
    for number, criterion in enumerate(["It names the cat.", "It is one sentence.", "It is in English."]):
        checks = [{"output_contains": "Marmalade"}, {"judge": criterion}]
        project.scenario(*checks, name=f"case-{number}", prompt="What is the office cat called?")

    live = project.run(*FLAGS, "--mode=record", env={"OPENAI_BASE_URL": url})
    contains, judged = zip(*(trial["checks"] for trial in live.trials), strict=True)
    print(*(f"{check['status']}: {check['message']}" for check in judged), sep="\n")
    assert {check["status"] for check in contains} == {"pass"}
    # The schema binds the reply's shape but not its length, and this model often miscounts. That must be an error.
    assert all("it has verdicts for" in check["message"] for check in judged if check["status"] == "error")
    decided = {name: status for name, status in live.statuses.items() if status in ("pass", "fail")}
    assert decided
    usage = live.report["totals"]["usage"]
    assert usage["input_tokens"] > usage["output_tokens"] > 0
    assert usage["cost_usd"] is None

    replayed = project.run(*FLAGS, "--mode=replay")
    assert decided.items() <= replayed.statuses.items()
    assert replayed.report["totals"]["model_calls"] == 0


def test_a_prompt_too_long_for_the_model_is_an_error(project, url):
    project.skill(SKILL, files={"references/facts.md": "The cat sleeps all day.\n" * 2000})
    project.scenario({"output_not_contains": "dog"}, prompt="What does the cat do?")
    outcome = project.run(*FLAGS, env={"OPENAI_BASE_URL": f"{url}/v1"})
    assert outcome.verdict == "error provider"
    assert "context" in outcome.out
