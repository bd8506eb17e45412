"""Record conversations in a git repository, and replay them there or as a CI runner would."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from replay_suite.conversation import Seen
from replay_suite.habits import SERVICE_PORT
from support.model import Model
from support.project import Project

AGENT_STARTED = re.compile(r": starting claude \(")
"""The line of `--verbose` for one run of the agent."""


class Rig:
    """`toolchains` holds the virtual environments `author` and `runner`."""

    def __init__(self, scratch, toolchains):
        self._scratch, self._toolchains = scratch, toolchains
        self.agent_runs = 0

    def record(self, conversations):
        """A project in which each has been recorded with a pass, and committed."""
        project = self._project()
        project.write("skillprobe.config.json", '{"version": 1, "max_turns": 12, "timeout": 150}')
        project.write(".gitignore", ".skillprobe/\n")
        for item in conversations:
            project.write(f"scenarios/{item.name}.yaml", json.dumps(item.scenario, indent=1))
            for name, content in item.files.items():
                if isinstance(content, Path):
                    (project.root / name).symlink_to(content)
                else:
                    project.write(name, content)
        git(project, "init", "-qb", "main")
        trials, requests = self.ask(project, "record", conversations)
        if flaws := [f"{item.name}: {flaw}" for item in conversations if (flaw := _flaw(item, trials, requests))]:
            sys.exit("\n".join(["These could not be recorded:", *flaws]))
        git(project, "add", "-A")
        git(project, "commit", "-qm", "Record")
        return project

    def ask(self, project, mode, conversations):
        """Run with the stand-in model. Return the trials by name, and the requests that the model got."""
        with Model() as model:
            for item in conversations:
                item.teach(model)
            project.use(model)
            trials = self._run(project, mode)
        del project.env["ANTHROPIC_API_KEY"]
        return trials, model.requests

    def replay(self, project):
        return self._run(project, "replay")

    def replay_elsewhere(self, origin, edits=(), online=True):
        """In a clone one commit deep, unconfined, with another day, disk and toolchain."""
        clone = self._project()
        git(clone, "clone", "-q", "--depth=1", origin.root.as_uri(), ".")
        for edit in edits:
            edit(clone.root)
        if edits:
            git(clone, "commit", "-qam", "Edit", "--amend")
            git(clone, "remote", "remove", "origin")
        with tempfile.TemporaryDirectory(dir="/dev/shm") as other_disk:
            # This zone is 26 hours ahead of the author's, so it is always another day.
            machine = {"toolchain": "runner", "TZ": "Etc/GMT-14", "TMPDIR": other_disk}
            return self._run(clone, "replay", "--confine=off", online=online, **machine)

    def _project(self):
        return Project(Path(tempfile.mkdtemp(dir=self._scratch)))

    def _run(self, project, mode, *flags, toolchain="author", online=True, **env):
        path = os.pathsep.join([str(self._toolchains / toolchain / "bin"), os.environ["PATH"]])
        arguments = ("run", f"--mode={mode}", "--json", "--verbose", "--baseline=none", "--concurrency=2", *flags)
        with _service() if online else nullcontext():
            process = project.start(*arguments, env={"PATH": path, "TZ": "Etc/GMT+12", **env})
            out, log = process.communicate()
        if not out.strip():
            sys.exit(f"skillprobe exited with {process.returncode} and no report:\n{log[-2000:]}")
        self.agent_runs += len(AGENT_STARTED.findall(log))
        return {scenario["name"]: scenario["trials"][0] for scenario in json.loads(out)["scenarios"]}


def git(project, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    subprocess.run(command, cwd=project.root, env=project.env, check=True, capture_output=True)


def _flaw(conversation, trials, requests):
    """A recording in which a step went wrong would measure nothing, even if its checks hold."""
    trial = trials[conversation.name]
    own = [request for request in requests if f":{conversation.name}]" in request.heard]
    failures = {text for request in own for text in Seen(request).failures}
    if len(failures) != conversation.failing_calls:
        return f"{len(failures)} tool calls failed, not {conversation.failing_calls}: {failures}"
    if any("NOT-FOUND" in request.everything for request in own):
        return "the model did not find a value that it quotes"
    return None if trial["status"] == "pass" else f"{trial['status']} {trial['reason']}: {trial['message']}"


class _Service(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"name": "shop", "stars": 41}\n')


@contextmanager
def _service():
    with ThreadingHTTPServer(("127.0.0.1", SERVICE_PORT), _Service) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
