"""Which folder a scenario should name for each skill that was used."""

from pathlib import Path

from msgspec import Struct

from skillprobe_capture.conversation import UsedSkill
from skillprobe_runner.collect import ProjectFiles, enclosing_plugin, is_skill, skill_at
from skillprobe_runner.project import Project
from skillprobe_schema import InputError, Plugin, Skill


class SkillCopy(Struct, frozen=True):
    used: UsedSkill
    skill: Skill
    plugin: Plugin | None = None


def find_copy(used: UsedSkill, project: Project, notes: list[str]) -> SkillCopy:
    folder = _folder(used, project, notes)
    skill = skill_at(folder, project.root)
    plugin = enclosing_plugin(skill, project.root) if ":" in used.called else None
    if plugin:
        skill = next(item for item in plugin.skills if item.path.samefile(folder))
    return SkillCopy(used, skill, plugin)


def _folder(used: UsedSkill, project: Project, notes: list[str]) -> Path:
    original, root = Path(used.folder).resolve(), project.root
    if is_skill(original) and original.is_relative_to(root):
        return original
    names = dict.fromkeys([Path(used.folder).name, used.called.rpartition(":")[2]])
    copies = [folder for name in names for folder in ProjectFiles(project).skills_called(name)]
    copies += [root] if is_skill(root) and skill_at(root, root).name in names else []
    same = [folder for folder in copies if is_skill(original) and _source(folder) == _source(original)]
    if copies:
        chosen = (same or copies)[0]
        if not same:
            notes.append(f"The scenario tests {project.shown(chosen)}, which may differ from the copy that was used.")
        return chosen
    if not is_skill(original):
        raise InputError(f"the skill `{used.called}` is no longer at {used.folder}, and {root} has no copy of it.")
    notes.append(f"The project has no copy of `{used.called}`, so the scenario names one that only this machine has.")
    return original


def _source(folder: Path) -> str:
    return Skill(folder, folder.name).source
