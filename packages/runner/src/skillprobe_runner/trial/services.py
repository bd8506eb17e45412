"""A trial's `fixture.services`: start them, wait for their ports, and tell what became of them."""

import contextlib
import logging
import re
import time

from skillprobe_runner.trial import ports
from skillprobe_runner.trial.control import Control
from skillprobe_sandbox.servers import is_listening
from skillprobe_schema import GuestWorkspace, Unmeasured
from skillprobe_schema.evidence import ServiceLog
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario, Service
from skillprobe_schema.workspaces import RunningService, ServingWorkspace, Workspace

_POLL_SECONDS = 0.02
_LINGER_SECONDS = 75
_EXIT_SECONDS = 1
_SHOWN_LINES = 10
_log = logging.getLogger(__name__)


class Services:
    def __init__(self, scenario: Scenario, workspace: Workspace, control: Control) -> None:
        self._services, self._workspace, self._control = scenario.fixture.services, workspace, control
        self._shares_ports = scenario.network
        self._started: dict[Service, RunningService] = {}
        self._held = contextlib.ExitStack()

    def start(self) -> None:
        """In order, so that one may use those before it. Raises `Unmeasured` if one does not come up."""
        if not self._services:
            return
        if not isinstance(self._workspace, ServingWorkspace):
            raise Unmeasured("unsupported", "the sandbox that a plugin provides cannot run `fixture.services`")
        if isinstance(self._workspace, GuestWorkspace):
            self._shares_ports = self._workspace.shares_ports
        if self._shares_ports:
            # A trial that held a port while it waited for its turn would keep the one ahead of it from ending.
            self._control.take_turn()
            self._held.enter_context(ports.reserved((item.port for item in self._services), self._control.checkpoint))
        for service in self._services:
            self._start(service, self._workspace)

    def logs(self) -> list[ServiceLog]:
        return [
            ServiceLog(item.run, item.port, server.output, server.exit_code) for item, server in self._started.items()
        ]

    def fault(self) -> Fault | None:
        """With a service gone, neither a pass nor a failure says anything of the skill."""
        for service, server in self._started.items():
            # Its port closes a moment before we learn of its end.
            deadline = time.monotonic() + _EXIT_SECONDS
            while server.exit_code is None and not server.is_listening() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            if server.exit_code is not None:
                return Fault(
                    "crash", _told(service, server, f"ended during the trial with exit code {server.exit_code}")
                )
        return None

    def release_ports(self) -> None:
        """Call it once the workspace is closed, which ends the services."""
        self._held.close()

    def _start(self, service: Service, sandbox: ServingWorkspace) -> None:
        was_bound = self._shares_ports and ports.is_bound(service.port)
        # Its answers would pass for the service's.
        if self._shares_ports and is_listening(service.port):
            raise _port_taken(service)
        server = self._launch(service, sandbox)
        # An earlier trial's closed connections keep out a server, unless both set SO_REUSEADDR.
        if was_bound and server.exit_code is not None and re.search("(?i)in use|EADDRINUSE", server.output):
            _log.info("waiting for the system to let go of port %s", service.port)
            deadline = time.monotonic() + _LINGER_SECONDS
            while ports.is_bound(service.port):
                if time.monotonic() > deadline:
                    raise _port_taken(service)
                self._pause()
            server = self._launch(service, sandbox)
        if (code := server.exit_code) is not None:
            advice = ". It must stay in the foreground, with no `&`" * (code == 0)
            problem = f"ended with exit code {code} before it listened on port {service.port}{advice}"
            raise Unmeasured("crash", _told(service, server, problem))

    def _launch(self, service: Service, sandbox: ServingWorkspace) -> RunningService:
        """Returns once it listens, or has ended."""
        # Into a pipe, Python would keep its log to itself until it ends.
        self._started[service] = server = sandbox.serve(service.run, service.port, env={"PYTHONUNBUFFERED": "1"})
        deadline = time.monotonic() + service.timeout
        while server.exit_code is None and not server.is_listening():
            if time.monotonic() > deadline:
                problem = f"was not listening on port {service.port} after {service.timeout:g} s, its `timeout`"
                raise Unmeasured("timeout", _told(service, server, problem))
            self._pause()
        return server

    def _pause(self) -> None:
        self._control.checkpoint()
        time.sleep(_POLL_SECONDS)


def _port_taken(service: Service) -> Unmeasured:
    problem = f"port {service.port} is already in use on this machine, so the service `{service.run}` cannot have it"
    return Unmeasured("unsupported", f"{problem}. Stop the program that holds it, or give the service another port.")


def _told(service: Service, server: RunningService, problem: str) -> str:
    log = "\n".join(server.output.splitlines()[-_SHOWN_LINES:])
    return f"the service `{service.run}` {problem}. " + (f"Its log ends:\n{log}" if log else "It printed nothing.")
