"""First scenarios for a skill that already exists."""

import os
import re
from pathlib import Path
from string import Template

from skillprobe_cli.bundled import bundled_files
from skillprobe_runner.collect import DEFAULT_FOLDER, is_skill
from skillprobe_runner.project import Project
from skillprobe_runner.store import slug
from skillprobe_schema import InputError, Skill


def find_skill(typed: str) -> Skill:
    """The skill at a path, under a name that is safe in a prompt, a file name and YAML."""
    folder = Path(os.path.abspath(os.path.expanduser(typed)))
    folder = folder.parent if folder.name == "SKILL.md" else folder
    if not is_skill(folder):
        inside = sorted(file.parent.name for file in folder.glob("*/SKILL.md"))
        hint = f" Name one of the skills inside it: {', '.join(inside)}." if inside else ""
        raise InputError(f"`{typed}` is not a folder with a SKILL.md. Tried {folder}.{hint}")
    is_plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", folder.name)
    return Skill(folder.parent.resolve() / folder.name, folder.name if is_plain else slug(folder.name))


def starter_scenarios(skill: Skill, project: Project) -> dict[str, str]:
    """Return each scenario's text, by its path from the project's root."""
    renamed = "" if skill.name == skill.path.name else f', name: "{skill.name}"'
    values = {"name": skill.name, "skill": f"{{path: {_quoted(_path_to(skill, project))}{renamed}}}"}
    files, calls, opening = {"README.md": "The agent starts in a throwaway folder that holds these files."}, [], ""
    if file := _file_matching_paths(skill):
        files, opening = {file: "The skill's `paths` offer it only once such a file is read."}, f"Read {file}. "
        calls.append(f"{{tool: Read, input: {{file_path: {_quoted('{{workdir}}/' + file)}}}}}")
    if _model_may_pick(skill):
        calls.append(f'{{tool: Skill, input: {{skill: "{skill.name}"}}}}')
        opening += f"Use the {skill.name} skill."
    else:
        opening = f"/{skill.name}"
    values |= {
        "files": "".join(f"\n    {_quoted(name)}: {_quoted(text)}" for name, text in files.items()),
        "opening": _quoted(opening)[1:-1],
        "loading": "".join(f"\n  - {call}" for call in calls),
    }
    return {
        f"{DEFAULT_FOLDER}/{skill.name}-{file}": Template(text).substitute(values)
        for file, text in bundled_files("templates").items()
    }


def _file_matching_paths(skill: Skill) -> str | None:
    """A file that fits the first glob in the skill's `paths`."""
    globs = skill.text.fields.get("paths") or ""
    text = str(globs[0] if isinstance(globs, list) else globs)
    text = re.sub(r"\{([^,}]*)[^}]*\}|\[(.)[^]]*\]", lambda choice: choice[1] or choice[2] or "", text)
    glob = re.sub(r"/$", "/*", text.partition(",")[0].strip()).replace("**/", "")
    parts = re.sub(r"\*+", "example", glob).replace("?", "x").split("/")
    return "/".join(part for part in parts if part.strip(".")) or None


def _model_may_pick(skill: Skill) -> bool:
    return str(skill.text.fields.get("disable-model-invocation")).lower() not in ("true", "yes", "on", "1")


def _path_to(skill: Skill, project: Project) -> str:
    path = project.shown(skill.path)
    # A scenario's paths are also tried from its own folder, where this one may lead to another skill.
    if is_skill(Path(os.path.normpath(project.root / DEFAULT_FOLDER / path))):
        path = skill.path.as_posix()
    if re.search(r"[\\\ud800-\udfff]", path):
        raise InputError(f"a scenario cannot name {skill.path}: it holds a backslash, or is not UTF-8. Rename it.")
    return f"./{path}" if path.startswith("~") else path


def _quoted(text: str) -> str:
    return '"' + "".join(c if c.isprintable() and c != '"' else f"\\U{ord(c):08x}" for c in text) + '"'
