"""First scenarios for a skill that already exists."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from string import Template

from skillprobe_cli.bundled import bundled_files
from skillprobe_runner.collect import DEFAULT_FOLDER, ProjectFiles, enclosing_plugin, is_plugin, is_skill, skill_at
from skillprobe_runner.project import Project
from skillprobe_runner.store import slug
from skillprobe_schema import InputError, Plugin, Skill


def find_skill(typed: str) -> Skill:
    """The skill at a path, under a name that is safe in a prompt, a file name and YAML."""
    folder = Path(os.path.abspath(os.path.expanduser(typed)))
    folder = folder.parent if folder.name == "SKILL.md" else folder
    if not is_skill(folder):
        inside = sorted(file.parent.name for file in folder.glob("*/SKILL.md"))
        hint = f" Name one of the skills inside it: {', '.join(inside)}." if inside else ""
        raise InputError(f"`{typed}` is not a folder with a SKILL.md. Tried {folder}.{hint}")
    return Skill(folder.parent.resolve() / folder.name, folder.name if _is_plain(folder.name) else slug(folder.name))


def starters_for(skills: Sequence[Skill], project: Project) -> dict[str, str]:
    """Return each scenario's text, by its path from the project's root."""
    present, files = ProjectFiles(project), dict[str, str]()
    for skill in dict.fromkeys(skills):
        own = _starters(skill, project, _file_prefix(skill, project, present))
        if not files.keys().isdisjoint(own):
            own = _starters(skill, project, f"{slug(project.shown(skill.path.parent))}-")
        files |= own
    return files


def _starters(skill: Skill, project: Project, prefix: str) -> dict[str, str]:
    own, plugin = skill_at(skill.path, project.root), _plugin_of(skill, project)
    if plugin:
        skill = next(item for item in plugin.skills if item.path.samefile(skill.path))
    elif own.name != skill.path.name and _is_plain(own.name):
        skill = own
    name = skill.name if _is_plain(skill.name) else slug(skill.name)
    renamed = "" if plugin or skill.name == own.name else f', name: "{skill.name}"'
    subject = f"{{path: {_quoted(_path_to(skill.path, project, is_skill))}{renamed}}}"
    subject += f"\nplugin: {_quoted(_path_to(plugin.path, project, is_plugin))}" if plugin else ""
    values, called = {"name": name, "skill": subject}, _quoted(skill.listed_name)
    files, calls, opening = {"README.md": "The agent starts in a throwaway folder that holds these files."}, [], ""
    if file := _file_matching_paths(skill):
        files, opening = {file: "The skill's `paths` offer it only once such a file is read."}, f"Read {file}. "
        calls.append(f"{{tool: Read, input: {{file_path: {_quoted('{{workdir}}/' + file)}}}}}")
    if skill.text.model_may_invoke:
        calls.append(f"{{tool: Skill, input: {{skill: {called}}}}}")
        opening += f"Use the {skill.name} skill."
    else:
        opening = f"/{skill.listed_name}"
    values |= {
        "files": "".join(f"\n    {_quoted(name)}: {_quoted(text)}" for name, text in files.items()),
        "opening": _quoted(opening)[1:-1],
        "loading": "".join(f"\n  - {call}" for call in calls),
    }
    return {
        f"{DEFAULT_FOLDER}/{prefix}{name}-{file}": Template(text).substitute(values)
        for file, text in bundled_files("templates").items()
    }


def _file_matching_paths(skill: Skill) -> str | None:
    """A file that fits the first glob in the skill's `paths`."""
    text = next(iter(skill.text.paths), "")
    text = re.sub(r"\{([^,}]*)[^}]*\}|\[(.)[^]]*\]", lambda choice: choice[1] or choice[2] or "", text)
    glob = re.sub(r"/$", "/*", text).replace("**/", "")
    parts = re.sub(r"\*+", "example", glob).replace("?", "x").split("/")
    return "/".join(part for part in parts if part.strip(".")) or None


def _is_plain(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name))


def _plugin_of(skill: Skill, project: Project) -> Plugin | None:
    try:
        return enclosing_plugin(skill, project.root)
    except InputError:  # `validate` warns of the faulty manifest.
        return None


def _file_prefix(skill: Skill, project: Project, present: ProjectFiles) -> str:
    """What keeps its files apart from those of another skill of the same name."""
    if set(present.skills_called(skill.path.name)) <= {skill.path.resolve()}:
        return ""
    above = Path(project.shown(skill.path)).parent.parts
    return "".join(f"{re.sub(r'[^A-Za-z0-9_-]', '', part)}-" for part in above if part not in ("skills", ".."))


def _path_to(folder: Path, project: Project, fits: Callable[[Path], bool]) -> str:
    path = project.shown(folder)
    # A scenario's paths are also tried from its own folder, where this one may lead to another skill or plugin.
    if fits(Path(os.path.normpath(project.root / DEFAULT_FOLDER / path))):
        path = folder.as_posix()
    if re.search(r"[\\\ud800-\udfff]", path):
        raise InputError(f"a scenario cannot name {folder}: it holds a backslash, or is not UTF-8. Rename it.")
    return f"./{path}" if path.startswith("~") else path


def _quoted(text: str) -> str:
    return '"' + "".join(c if c.isprintable() and c != '"' else f"\\U{ord(c):08x}" for c in text) + '"'
