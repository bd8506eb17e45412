"""Make a workspace one in which OpenCode installs nothing, rewrites nothing, and finds nothing from outside."""

import contextlib
import json
import os
import re
import shutil
from pathlib import Path

from skillprobe_runner.collect import FRONTMATTER
from skillprobe_schema import Scenario, Unmeasured, Workspace

CONFIG_FOLDERS = ("home:.config/opencode", "home:.opencode", "ws:.opencode")
INSTALLED = ("node_modules", "package.json", "package-lock.json", "bun.lock", ".gitignore")
"""What OpenCode installs into each config folder."""

_CONFIG_FILES = ("opencode.json", "opencode.jsonc")
_INHERITED = (".agents/skills", ".claude/skills", ".opencode", *_CONFIG_FILES, "AGENTS.md", "CLAUDE.md", "CONTEXT.md")
_LOCK = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
_SCHEMA = b'{\n  "$schema": "https://opencode.ai/config.json",'


def prepare(scenario: Scenario, workspace: Workspace) -> None:
    (workspace.home / ".config/opencode").mkdir(parents=True, exist_ok=True)
    for name in ("home:", "ws:", *CONFIG_FOLDERS):
        folder = workspace.path(name)
        if name in CONFIG_FOLDERS and folder.is_dir():
            _mark_as_installed(folder)
        for file in _CONFIG_FILES:
            _add_schema_key(folder / file)
    _hide_parent_folders(workspace, has_git=bool(shutil.which("git")) and "git" not in scenario.stubs.commands)


def without_commands(text: str) -> str:
    """A skill that is called by name runs each !`command` in its text, whatever the permissions."""
    head = FRONTMATTER.match(text)
    start = head.end() if head else 0
    return text[:start] + text[start:].replace("!`", "! `")


def _mark_as_installed(folder: Path) -> None:
    """Keep OpenCode from running npm there. Setting npm to offline would break the skill's own commands."""
    for name, text in ((".gitignore", "\n".join(INSTALLED)), ("package-lock.json", json.dumps(_LOCK))):
        with contextlib.suppress(FileExistsError), (folder / name).open("x", encoding="utf-8") as file:
            file.write(text)
    with contextlib.suppress(FileExistsError):
        (folder / "node_modules").mkdir()


def _add_schema_key(file: Path) -> None:
    """Add `$schema` to a config. Otherwise OpenCode would, and that would pass for the skill's edit."""
    if file.is_file() and not file.is_symlink() and b'"$schema"' not in (text := file.read_bytes()):
        file.write_bytes(re.sub(rb"\A(?:\xef\xbb\xbf)?\s*\{", _SCHEMA, text))


def _hide_parent_folders(workspace: Workspace, *, has_git: bool) -> None:
    """Stop OpenCode's search for skills and config, which goes up to the top of a repository or the disk."""
    root = workspace.home.parent
    found = next(filter(os.path.exists, (folder / name for folder in root.parents for name in _INHERITED)), None)
    if found is None or workspace.confined:
        return
    if not has_git:
        cure = "Use confinement, or set TMPDIR to another folder."
        raise Unmeasured("unsupported", f"with git missing or stubbed, OpenCode would load {found}. {cure}")
    # The skill's git does not see this repository, which lies at GIT_CEILING_DIRECTORIES.
    # OpenCode does tell the model that it is in one, so it is made only when there is something to hide.
    for folder in ("objects", "refs"):
        (root / ".git" / folder).mkdir(parents=True)
    (root / ".git/HEAD").write_bytes(b"ref: refs/heads/main\n")
