"""A project in a temp folder, and a stand-in for the model of whichever agent is run in it."""

import contextlib
import json
import os
import re
import subprocess
import sys
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from skillprobe_gateway import APIS, SIDE, Call, Gateway, Ledger, Script, Session, StopTrial, Tokens
from skillprobe_runner.project import Registry
from skillprobe_schema import NativeCall, Offer, Scenario, ScriptedCall, ScriptedReply, Settings, Trial

DESCRIPTION = "Keeps the notes of the user. Use it when asked to remember something."
BODY = "Write the note to notes.md, and sign it QUILL."
SKILL = f"---\nname: notes\ndescription: {DESCRIPTION}\n---\n{BODY}\n"
TOKENS = Tokens(input=100, output=20, cache_read=40)
"""What the stand-in says that each reply took."""

_KEPT_VARIABLES = re.compile(r"PATH|SYSTEMROOT|COMSPEC|PATHEXT|SKILLPROBE_\w+_BIN")


class StandIn(Script):
    """Plays a script as a remote model would, and keeps what it was sent."""

    requests: list[Call]

    def answer(self, call: Call) -> None:
        self.requests.append(call)
        super().answer(call)

    def _native(self, part: ScriptedCall, offer: Offer) -> NativeCall:
        """A model can call a tool that it was not offered, as in a trigger query. The agent must refuse it."""
        try:
            return super()._native(part, offer)
        except StopTrial:
            return NativeCall(part.tool, part.input)

    @property
    def bodies(self) -> list[str]:
        """Return the bodies of the requests that offer tools."""
        return [call.http.body.decode() for call in self.requests if call.request.thread != SIDE]


class Bench:
    def __init__(self, folder: Path, agent: str, model: str | None = None) -> None:
        self.agent, self._model = Registry().agent(agent), model
        self.root, home, temp = folder / "project", folder / "user", folder / "temp"
        for path in (self.root, home, temp):
            path.mkdir()
        scenario = Scenario(name="", source=self.root, skill=None, prompt="", checks=())
        self.api = APIS[self.agent.api(Trial(scenario=scenario, agent=agent, model=model, settings=Settings()))]
        self.env = {name: value for name, value in os.environ.items() if _KEPT_VARIABLES.fullmatch(name)}
        self.env |= {"HOME": str(home), "USERPROFILE": str(home), "TMPDIR": str(temp), "LANG": "C.UTF-8"}
        self.exit_code: int | None = None
        self.report: dict[str, Any] = {}
        self.point_at("http://127.0.0.1:0", "made-up-key-that-nobody-takes")
        self.write("skills/notes/SKILL.md", SKILL)

    def write(self, name: str, content: Any) -> None:
        """Anything but text is written as JSON, which is also YAML."""
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (self.root / name).write_text(text, encoding="utf-8")

    def scenario(self, *checks: dict[str, Any], **keys: Any) -> None:
        document = {"name": "case", "skill": {"path": "skills/notes"}, "prompt": "Remember milk.", **keys}
        self.write("scenarios/case.yaml", document | {"assert": checks or [{"output_contains": "Done"}]})

    def point_at(self, url: str, key: str) -> None:
        self.key = key
        base = url + urllib.parse.urlsplit(self.api.default_url).path
        self.env |= {self.api.url_variable: base, self.api.key_variables[0]: key}

    def model(self, *replies: ScriptedReply) -> contextlib.AbstractContextManager[StandIn]:
        return self.serving(StandIn(replies, TOKENS, self.agent))

    @contextlib.contextmanager
    def serving(self, source: StandIn) -> Iterator[StandIn]:
        """Start the stand-in model. It answers 401 to any key but `self.key`."""
        source.requests = []
        kind = self.api.key_variables[0]
        session = Session(self.api, source, Ledger({}), lambda _: None, credential_kind=kind, agent=self.agent)
        session.token = "made-up-key-7d41c09be2f85a36"
        with contextlib.closing(Gateway()) as server, server.serving(session):
            self.point_at(server.url, session.token)
            yield source

    def cli(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        model = ["--model", self._model] if self._model else []
        argv = [sys.executable, "-m", "skillprobe_cli", *arguments, "--agent", self.agent.name, *model]
        return subprocess.run(
            argv, cwd=self.root, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )

    def run(self, *arguments: str) -> dict[str, Any]:
        """The only trial of `skillprobe run`."""
        done = self.cli("run", "--json", *arguments)
        assert done.stdout.startswith("{"), f"exit {done.returncode} with no report:\n{done.stdout}{done.stderr}"
        self.exit_code, self.report = done.returncode, json.loads(done.stdout)
        [trial] = [trial for scenario in self.report["scenarios"] for trial in scenario["trials"]]
        return dict(trial)

    def stored(self) -> bytes:
        """Everything that the runs have left."""
        return b"\n".join(path.read_bytes() for path in self.root.parent.rglob("*") if path.is_file())


def expect(trial: dict[str, Any], status: str, reason: str | None = None) -> None:
    shown: Sequence[str] = ("message", "checks", "tool_calls", "warnings")
    details = json.dumps({name: trial.get(name) for name in shown}, indent=1)
    assert (trial["status"], trial["reason"]) == (status, reason), f"{trial['status']} {trial['reason']}: {details}"
