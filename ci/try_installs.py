"""Install skillprobe in each way that the docs offer, outside the checkout, and use it. Usage: try_installs.py WHEEL"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
SYSTEM_VARIABLES = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "APPDATA", "LOCALAPPDATA")
USE_SANDBOX = """
import importlib.util
from skillprobe_sandbox import Sandbox

assert importlib.util.find_spec("skillprobe_schema") is None, "the sandbox did not come alone"
with Sandbox() as sandbox:
    sandbox.write("in.txt", "hello")
    result = sandbox.run("cp in.txt out.txt")
    assert result.exit_code == 0, result
    assert sandbox.path("out.txt").read_text() == "hello"
"""


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


class Installation:
    """A fresh venv with one requirement, a HOME, and a folder to work in."""

    def __init__(self, folder: Path, requirement: str) -> None:
        self.venv, self.home, self.work = folder / "venv", folder / "home", folder / "work"
        self.bin = self.venv / ("Scripts" if sys.platform == "win32" else "bin")
        for path in (self.home, self.work):
            path.mkdir(parents=True)
        uv = (sys.executable, "-m", "uv")
        run(*uv, "venv", "--python", sys.executable, self.venv, cwd=folder)
        run(*uv, "pip", "install", "--python", self.venv, "-c", "ci/constraints.txt", requirement, cwd=REPOSITORY)
        self.env = {name: os.environ[name] for name in SYSTEM_VARIABLES if name in os.environ}
        self.env |= {"HOME": str(self.home), "USERPROFILE": str(self.home), "LANG": "C.UTF-8"}

    def run(self, program: str, *arguments: str) -> str:
        return run(self.bin / program, *arguments, cwd=self.work, env=self.env)


def use_skillprobe(installed: Installation) -> None:
    claude = min(installed.venv.glob("**/claude_agent_sdk/_bundled/claude*"))  # lib64 may link to lib.
    installed.env["SKILLPROBE_CLAUDE_BIN"] = str(claude)
    installed.run("skillprobe", "init")
    installed.run("skillprobe", "run", "--mode", "scripted", "--concurrency", "2")
    # Between them, these two read the rest of the data that must ship.
    installed.run("skillprobe", "install-skill", "--project")
    installed.run("skillprobe", "init", "--skill", ".claude/skills/skillprobe")
    installed.run("skillprobe", "validate", "scenarios/skillprobe-trap.yaml")


def commit_working_tree(clone: Path) -> str:
    """The git URL of the tree as it is now, so that uncommitted work is tried too."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY)
    for name in listed.split("\0"):
        if (REPOSITORY / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, clone / name)
    git = ("git", "-c", "user.name=ci", "-c", "user.email=ci@example.invalid", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "--all"], ["commit", "--no-verify", "--message", "The working tree"]):
        run(*git, *step, cwd=clone)
    return f"git+{clone.as_uri()}"


def main(wheel: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        url = commit_working_tree(top / "clone")
        for name, source in {"wheel": wheel.resolve().as_uri(), "git": url}.items():
            use_skillprobe(Installation(top / name, f"skillprobe-harness[claude] @ {source}"))
            print(f"ok: installed from {name}, `init` then `run --mode scripted` passes", flush=True)
        sandbox = Installation(top / "sandbox", f"skillprobe-sandbox @ {url}#subdirectory=packages/sandbox")
        sandbox.run("python", "-c", USE_SANDBOX)
        print("ok: the sandbox installs alone, and runs a command")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
