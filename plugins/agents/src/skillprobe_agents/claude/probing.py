"""Trigger queries: tell when a skill is picked, and see to it that nothing is modified on the way there."""

import contextlib
import json
import re
from collections.abc import Mapping
from typing import Any

from skillprobe_runner.collect import parse_skill
from skillprobe_schema import Skill, ToolCall, Workspace, skill_read_by

# These can write without asking: to the memory folder, a worktree or a schedule. Asking lets us refuse.
_WRITERS = (
    *("Write", "Edit", "NotebookEdit", "CronCreate", "Workflow", "Monitor"),
    *("EnterWorktree", "Agent(isolation:worktree)"),
)
_GRANT = re.compile(rb"""(?:allowed-tools|hooks|permissionMode|isolation)(?=["']?\s*:)""")
_FRONTMATTER = re.compile(rb"\A(?:\xef\xbb\xbf)?---.*?^---", re.DOTALL | re.MULTILINE)
_GRANTING_FILES = ("**/SKILL.md", "skills/*/SKILL.md", "**/commands/**/*.md", "**/agents/**/*.md")


def skill_picked_by(call: ToolCall, folders: Mapping[Skill, str]) -> str | None:
    if call.name != "Skill":
        return skill_read_by(call, folders)
    name = str(call.input.get("skill")).strip().removeprefix("/")
    # A folder's name beats another skill's alias.
    skill = next((s for s in sorted(folders, key=lambda s: s.name != name) if name in s.names), None)
    is_hidden = skill and not skill.text.model_may_invoke
    return None if is_hidden else skill.name if skill else name


def skill_in_text(text: str, folders: Mapping[Skill, str]) -> str | None:
    first_line = text.partition("\n")[0]
    return next((s.name for s, at in folders.items() if first_line == f"Base directory for this skill: {at}"), None)


def strip_grants(workspace: Workspace) -> None:
    """A loaded rival's `allowed-tools` would let commands through unasked. The model never sees frontmatter."""
    for top in (workspace.home / ".claude", workspace.workdir / ".claude"):
        for file in {file for pattern in _GRANTING_FILES for file in top.glob(pattern)}:
            # A set-up command may have left a link to a file that is not the trial's.
            if file.is_file() and file.resolve().is_relative_to(workspace.home):
                text = file.read_bytes()
                stripped = _FRONTMATTER.sub(lambda found: _without_grants(found[0]), text)
                if stripped != text:
                    file.write_bytes(stripped)


def _without_grants(frontmatter: bytes) -> bytes:
    """The keys are renamed: cutting out a value of several lines could break the YAML, and lose the description."""
    for key in reversed(list(_GRANT.finditer(frontmatter))):
        renamed = frontmatter[: key.end()] + b"-off" + frontmatter[key.end() :]
        starts_line = frontmatter[: key.start()].endswith((b"\n", b'\n"', b"\n'"))
        if starts_line or _keys(renamed) != _keys(frontmatter):
            frontmatter = renamed
    return frontmatter


def _keys(frontmatter: bytes) -> set[str]:
    return set(parse_skill(frontmatter.decode("utf-8-sig", "replace") + "\n").fields)


def read_only_settings(workspace: Workspace, own_files: list[str]) -> dict[str, Any]:
    """Read-only commands run unasked, and every request for permission is refused. Plan mode would alter the prompt."""
    asked = [*_WRITERS, *(["Bash"] if _fixture_approves_commands(workspace) else [])]
    return {"permissions": {"allow": own_files, "ask": asked}, "disableSkillShellExecution": True}


def _fixture_approves_commands(workspace: Workspace) -> bool:
    for top in (workspace.home, workspace.workdir):
        for file in (top / ".claude").glob("settings*.json"):
            with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
                if any(str(rule).startswith("Bash") for rule in json.loads(file.read_bytes())["permissions"]["allow"]):
                    return True
    return False
