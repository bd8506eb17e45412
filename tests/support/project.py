"""A user's project in a temp folder, and the installed `skillprobe` command run in it with an empty environment."""

import importlib.util
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import yaml

REPOSITORY = Path(__file__).resolve().parents[2]
KEY = "sk-ant-made-up-key-5f2c9e71b3a04d68"
SKILL = "---\nname: notes\ndescription: Keeps the user's notes.\n---\nWrite the note to notes.md.\n"


def pinned_claude():
    """Where the unit tests run without it, a path to nothing: never whatever `claude` is on PATH."""
    spec = importlib.util.find_spec("claude_agent_sdk")
    package = Path(spec.origin).parent if spec else Path(sys.prefix, "not-installed")
    return str(package / "_bundled" / ("claude.exe" if sys.platform == "win32" else "claude"))


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def report(self):
        assert self.out.startswith("{"), f"exit {self.code} with no report:\n{self.text}"
        return json.loads(self.out)

    @property
    def trials(self):
        return [trial for scenario in self.report["scenarios"] for trial in scenario["trials"]]

    @property
    def trial(self):
        [only] = self.trials
        return only

    @property
    def verdict(self):
        """`pass`, or the status and reason of the only trial, as in `error auth`."""
        return " ".join(filter(None, [self.trial["status"], self.trial["reason"]]))

    @property
    def statuses(self):
        return {scenario["name"]: scenario["status"] for scenario in self.report["scenarios"]}


class Project:
    def __init__(self, folder, program=None):
        self.program = program or Path(sys.executable).with_name("skillprobe")
        self.root, self.home, self.tmp = folder / "project", folder / "user", folder / "temp"
        for path in (self.root, self.home, self.tmp):
            path.mkdir()
        self.env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]),
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "LANG": "C.UTF-8",
            "SKILLPROBE_CLAUDE_BIN": pinned_claude(),
            # Nothing listens here, so a test that forgets its stand-in cannot reach a real service.
            "ANTHROPIC_BASE_URL": "http://127.0.0.1:0",
        }

    def use(self, model):
        self.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": KEY}

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else content.encode()
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith(b"#!") else 0o644)
        return path

    def skill(self, text=SKILL, name="notes", files=None):
        for relative, content in {"SKILL.md": text, **(files or {})}.items():
            self.write(f"skills/{name}/{relative}", content)

    def scenario(self, *checks, name="case", **keys):
        """Write scenarios/NAME.yaml for the skill `notes`, which is made if there is none. None drops a key."""
        if not (self.root / "skills").exists():
            self.skill()
        document = {"name": name, "kind": "trap", "skill": {"path": "skills/notes"}, "prompt": "/notes buy milk"}
        document |= {"assert": list(checks) or [{"output_contains": "ok"}], **keys}
        given = {key: value for key, value in document.items() if value is not None}
        return self.write(f"scenarios/{name}.yaml", yaml.safe_dump(given, sort_keys=False, allow_unicode=True))

    def start(self, *arguments, env=None, cwd=None, stdin=subprocess.DEVNULL):
        variables = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        argv = [str(self.program), *map(str, arguments)]
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(argv, cwd=cwd or self.root, env=variables, encoding="utf-8", **pipes)

    def cli(self, *arguments, **options):
        return finish(self.start(*arguments, **options))

    def run(self, *arguments, **options):
        return self.cli("run", "--json", *arguments, **options)

    def scripted(self, *arguments, **options):
        return self.run("--mode", "scripted", *arguments, **options)

    def stored_bytes(self):
        """Everything that skillprobe has left in the project and the temp folder."""
        folders = (self.root / ".skillprobe", self.root / "cassettes", self.tmp)
        return b"\n".join(path.read_bytes() for top in folders for path in top.rglob("*") if path.is_file())


def finish(process, timeout=180):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert "Traceback" not in err or "  | Traceback" in err, err
    return Outcome(process.returncode, out, err)


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "the awaited condition never held"
        time.sleep(0.02)


def processes_with(word):
    """The live processes that have this word among their arguments."""
    found = psutil.process_iter(["cmdline", "status"])
    return [item for item in found if word in (item.info["cmdline"] or ()) and item.info["status"] != "zombie"]
