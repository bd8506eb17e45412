"""Put a scenario together from a conversation."""

import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct

from skillprobe_capture.checks import CheckWriter
from skillprobe_capture.conversation import SavedConversation
from skillprobe_capture.files import RebuiltFiles, listed
from skillprobe_capture.hiding import hider
from skillprobe_capture.places import Places
from skillprobe_capture.script import ScriptWriter, map_values
from skillprobe_capture.secrets import secrets_in
from skillprobe_capture.skills import SkillCopy, find_copy
from skillprobe_capture.texts import as_checks_read, as_text
from skillprobe_runner.collect import SLASH_COMMAND
from skillprobe_runner.project import Project
from skillprobe_schema import InputError

_HEADING = "Captured from a conversation. The checks describe what happened: make them say what should."


class Draft(Struct):
    document: dict[str, Any]
    binaries: dict[str, bytes]
    """The fixture's files that YAML cannot hold, by their paths from the scenario's folder."""
    notes: list[str]

    @property
    def text(self) -> str:
        comments = "".join(f"# {line}\n" for line in (_HEADING, *self.notes))
        return comments + yaml.dump(self.document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        # Outside double quotes, YAML would read these as line breaks.
        has_odd_break = not set(value).isdisjoint("\x85\u2028\u2029")
        return super().represent_scalar(tag, value, '"' if has_odd_break else "|" if "\n" in value else style)


def draft_scenario(
    conversation: SavedConversation, name: str, project: Project, secret_variables: Iterable[str] = ()
) -> Draft:
    if not conversation.skills:
        raise InputError("no skill was used in this conversation, so there is none for a scenario to test.")
    notes = list(conversation.gaps)
    skills = [find_copy(used, project, notes) for used in conversation.skills]
    places = Places(conversation.cwd, Path.home(), skills)
    files = RebuiltFiles(conversation, places, notes)
    hide = hider(conversation, secret_variables, files)
    # Only the first skill's plugin is loaded.
    names = {c.used.called: c.skill.listed_name if c.plugin == skills[0].plugin else c.skill.name for c in skills}
    writer = ScriptWriter(places, names, notes)
    prompts = [_renamed(places.in_prompt(turn.prompt), names, notes) for turn in conversation.turns]
    script = [reply for turn in conversation.turns for reply in writer.replies(turn.replies)]
    fixture, binaries = _fixture(files, name, hide, notes)
    if tied := [key for key, text in fixture.get("files", {}).items() if places.in_prompt(text) != text]:
        notes.append(f"These name a folder of this machine, since a fixture takes no placeholders: {listed(tied)}.")
    if files.commit and any("git " in call.command for call in conversation.calls):
        notes.append("Git's history, branches and index are not rebuilt: the fixture is one commit on `main`.")
    found = {
        "fixture": fixture,
        "prompt": prompts[0],
        "turns": prompts[1:],
        "answers": writer.answers(conversation, hide),
        "assert": CheckWriter(places, hide, notes).suggest(conversation, files),
        "script": script,
    }
    hidden = map_values(found, hide, keys=True)
    if keys := [key for key in found if "[redacted:" in repr(hidden[key]) and hidden[key] != found[key]]:
        notes.append(f"What looks like a secret is left out of: {listed(keys)}. Search for `[redacted:`.")
    # A real model needs some room beyond what this one took.
    document = {"name": name, **_subjects(skills, project), "max_turns": max(8 * len(prompts), 2 * len(script))}
    document |= {key: value for key, value in hidden.items() if value}
    return Draft(document, binaries, [_printable(hide(note)) for note in dict.fromkeys(notes)])


def _printable(note: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in note)


def _renamed(prompt: str, names: dict[str, str], notes: list[str]) -> str:
    command = SLASH_COMMAND.fullmatch(prompt)
    if not command:
        return prompt
    if command[1] not in names:
        notes.append(f"/{command[1]} is no skill of this scenario's, so a trial may not know it.")
    return f"/{names.get(command[1], command[1])}{prompt[command.end(1) :]}"


def _subjects(skills: list[SkillCopy], project: Project) -> dict[str, Any]:
    def shown(folder: Path) -> str:
        if folder.is_relative_to(project.root):
            return project.shown(folder)
        home = Path.home().resolve()
        return f"~/{folder.relative_to(home).as_posix()}" if folder.is_relative_to(home) else folder.as_posix()

    first, *others = skills
    subjects: dict[str, Any] = {"skill": {"path": shown(first.skill.path)}}
    if first.plugin:
        subjects["plugin"] = shown(first.plugin.path)
    rivals = [shown(copy.skill.path) for copy in others if not first.plugin or copy.plugin != first.plugin]
    return subjects | ({"rivals": rivals} if rivals else {})


def _views(key: str, data: bytes) -> list[str]:
    """Without its NULs, UTF-16 reads as ASCII."""
    raw = data.decode("latin-1")
    return [raw, raw.replace("\0", ""), as_checks_read(key, data) or ""]


def _fixture(
    files: RebuiltFiles, name: str, hide: Callable[[str], str], notes: list[str]
) -> tuple[dict[str, Any], dict[str, bytes]]:
    texts, copies, binaries = {}, [], {}
    for key, data in sorted(files.start.items()):
        if hide(key) != key:
            notes.append(f"{key} is left out: its name holds what looks like a secret.")
        elif (text := as_text(data)) is not None:
            texts[key] = text
        elif any(hide(view) != view or secrets_in([view]) for view in _views(key, data)):
            notes.append(f"{key} is left out: it is not UTF-8 text, and holds what looks like a secret.")
        else:
            source = f"fixtures/{name}/{key.replace('home:', 'home/')}"
            binaries[source] = data
            copies.append({"from": f"./{source}", "to": key})
    programs = [f"./{key}" for key in files.executables if key in texts or f"fixtures/{name}/{key}" in binaries]
    setup = [shlex.join(["chmod", "+x", *programs])] if programs else []
    setup += [shlex.join(["mkdir", "-p", *(f"./{folder}" for folder in files.folders)])] if files.folders else []
    fixture = {"copy": copies, "files": texts, "git": bool(files.commit), "setup": setup}
    return {key: value for key, value in fixture.items() if value}, binaries
