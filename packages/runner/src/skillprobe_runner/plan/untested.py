"""Which of the skills that a run selects have no test."""

from skillprobe_runner.collect import Collection
from skillprobe_runner.project import Project, changes_since
from skillprobe_schema import Settings
from skillprobe_schema.skills import Skill


def untested_skills(collection: Collection, project: Project, settings: Settings) -> list[str]:
    """Their labels. Of the filters, only `-k` and `--changed-since` say anything about a skill with no test."""
    if collection.inventory is None:
        return []
    skills = collection.inventory.untested
    if settings.k:
        skills = [skill for skill in skills if any(settings.k.casefold() in name.casefold() for name in skill.names)]
    if settings.changed_since and skills:
        skills = _changed(skills, project, settings.changed_since)
    return [collection.inventory.label(skill) for skill in skills]


def _changed(skills: list[Skill], project: Project, ref: str) -> list[Skill]:
    changed = changes_since(ref, project.root).changed
    holding_changes = {folder for path in changed for folder in path.parents}
    # A changed folder at or above it is a submodule.
    return [s for s in skills if s.path in holding_changes or not changed.isdisjoint((s.path, *s.path.parents))]
