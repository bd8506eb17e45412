"""Services and set-up lines in a real sandbox, with no agent."""

import contextlib
import socket
import sys
from pathlib import Path

import pytest

from skillprobe_runner.trial import Control
from skillprobe_runner.trial.services import Services
from skillprobe_sandbox import Confinement, Sandbox
from skillprobe_sandbox.leftovers import LEFT_RUNNING, watched
from skillprobe_schema import Scenario, Unmeasured
from skillprobe_schema.scenario import Fixture, Service
from support.project import processes_with, wait_until


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def started(*services, network=True):
    scenario = Scenario(
        name="a",
        source=Path("a"),
        skill=None,
        prompt="",
        checks=(),
        fixture=Fixture(services=services),
        network=network,
    )
    sandbox = Sandbox(confinement=None if network else Confinement(only_ports=()))
    running = Services(scenario, sandbox, Control())
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(running.release_ports)
        cleanup.enter_context(sandbox)
        running.start()
        yield sandbox, running


def serve(port):
    return f"python3 -m http.server {port} --bind 127.0.0.1"


def fetch(port):
    return (
        f"python3 -c \"import urllib.request as u; print(u.urlopen('http://localhost:{port}/page').read().decode())\""
    )


def fault_of(service):
    with pytest.raises(Unmeasured) as raised, started(service):
        pass
    return raised.value.fault


@pytest.mark.parametrize(
    ("line", "timeout", "reason", "said"),
    [
        (
            "echo no config >&2; exit 3",
            30,
            "crash",
            "exit code 3 before it listened on port {}. Its log ends:\nno config",
        ),
        ("sleep 60 &", 30, "crash", "It must stay in the foreground"),
        ("sleep 60", 0.2, "timeout", "was not listening on port {} after 0.2 s"),
    ],
)
def test_a_service_that_does_not_come_up_is_an_error(port, line, timeout, reason, said):
    fault = fault_of(Service(line, port, timeout))
    assert (fault.reason, said.format(port) in fault.message) == (reason, True), fault.message


def test_a_strangers_port_is_not_taken_for_the_services(port):
    with socket.create_server(("127.0.0.1", port)):
        fault = fault_of(Service("sleep 60", port))
    assert (fault.reason, f"port {port} is already in use" in fault.message) == ("unsupported", True)


def test_a_service_outlives_the_agent_and_its_own_end_is_a_fault(port):
    line = f"{serve(port)} & until test -e stop; do sleep 0.02; done; echo out of memory; exit 4"
    with started(Service(line, port)) as (sandbox, services):
        sandbox.write("page", "up")
        sandbox.kill()
        assert (sandbox.run(fetch(port)).output, services.fault()) == ("up\n", None)
        sandbox.write("stop", "")
        wait_until(services.fault)
        assert "ended during the trial with exit code 4" in services.fault().message
        assert [(log.exit_code, log.log.endswith("out of memory\n")) for log in services.logs()] == [(4, True)]
    assert not processes_with(str(port))


def test_a_service_that_dies_of_the_last_request_is_seen_to_have_died(port):
    server = f"import socket\nserver = socket.create_server(('127.0.0.1', {port}))\n"
    server += "while not (client := server.accept()[0]).recv(9): pass\nserver.close()\n"
    with started(Service(f'python3 -c "{server}"; sleep 0.3; exit 5', port)) as (sandbox, services):
        assert sandbox.run(fetch(port)).exit_code == 1
        assert "exit code 5" in services.fault().message


def test_with_no_network_each_trial_has_the_port_to_itself_and_a_service_reaches_an_earlier_one(confinable, port):
    first = Service(f"echo $RANDOM$RANDOM > page; {serve(port)}", port)
    second = Service(f"mkdir copy && {fetch(port)} > copy/page && cd copy && {serve(8000)}", 8000)
    with (
        socket.create_server(("127.0.0.1", port)),
        started(first, network=False) as (one, _),
        started(first, second, network=False) as (other, _),
    ):
        for sandbox, reached in ((one, port), (other, port), (other, 8000)):
            assert sandbox.run(fetch(reached)).output.strip() == sandbox.path("page").read_text().strip()
    assert not processes_with(str(port))


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a daemon seen")
@pytest.mark.parametrize(
    ("line", "code", "left"),
    [
        ("sleep 60 &", 0, True),
        ("setsid -f sleep 60 >/dev/null 2>&1", 0, True),
        ("sleep 0.05 & wait; echo '&' 2>&1 && exit 3", 3, False),
        ("yes | head -1; cat <(echo a)", 0, False),
    ],
)
def test_a_line_is_seen_to_leave_a_process_only_if_it_does(confine, line, code, left):
    with Sandbox(confinement=Confinement(programs=[Path(sys.executable)]) if confine.endswith("on") else None) as box:
        result = box.run(watched(line))
    assert (result.exit_code, LEFT_RUNNING in result.output, "Broken pipe" in result.output) == (code, left, False)
