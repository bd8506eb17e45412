import os
from pathlib import Path

import click
import msgspec

from skillprobe_cli.bundled import bundled_files
from skillprobe_reporters import strip_control_chars
from skillprobe_runner.store import digest, write_atomically
from skillprobe_schema import InputError

_NAME = "skillprobe"
_RECEIPT = ".installed.json"


class _Receipt(msgspec.Struct):
    """Digests of what was installed, which tell an older release's copy from one that the user edited."""

    version: int = 1
    files: dict[str, str] = {}


@click.command("install-skill")
@click.option("--project", is_flag=True, help="Install into ./.claude/skills, for this project alone.")
@click.option("--force", is_flag=True, help="Replace files that you have edited.")
def command(project: bool, force: bool) -> None:
    """Install the /skillprobe skill, with which Claude Code writes and diagnoses scenarios for you.

    It goes into ~/.claude/skills, or under CLAUDE_CONFIG_DIR if that is set. Then type `/skillprobe <skill folder>` in
    Claude Code. The skill has the agent write a happy path and a trap, and ask before anything that costs money.

    Run this again after an upgrade. It replaces an older copy, but exits with 2 if you have edited that.
    """
    config = Path(".claude" if project else os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))
    folder, files = config.absolute() / "skills" / _NAME, bundled_files(_NAME)
    digests = {name: digest(text) for name, text in files.items()}
    present = {name: _digest_of(folder / name) for name in files if (folder / name).exists()}
    installed = _read_receipt(folder).files
    edited = [name for name, mark in present.items() if mark not in (digests[name], installed.get(name))]
    if edited and not force:
        raise InputError(f"{folder} has edits in {', '.join(edited)}. Nothing was changed. --force replaces them.")
    for name, text in files.items():
        if present.get(name) != digests[name]:
            write_atomically(folder / name, text.encode())
    write_atomically(folder / _RECEIPT, msgspec.json.encode(_Receipt(files=digests)))
    click.echo(strip_control_chars(f"{'Already up to date' if present == digests else 'Installed'}: {folder}"))
    click.echo(f"In Claude Code, type: /{_NAME} <skill folder>")


def _digest_of(path: Path) -> str:
    return digest(path.read_text(encoding="utf-8-sig", errors="replace"))


def _read_receipt(folder: Path) -> _Receipt:
    try:
        return msgspec.json.decode((folder / _RECEIPT).read_bytes(), type=_Receipt)
    except (OSError, ValueError):
        return _Receipt()
