"""The skills that a test file could be about, when none encloses it."""

import os
from pathlib import Path

from skillprobe_runner.collect.checkouts import skill_at
from skillprobe_runner.collect.samples import is_sample_skill
from skillprobe_runner.collect.survey import ProjectFiles
from skillprobe_runner.project import Project
from skillprobe_schema.extensions import LoadContext
from skillprobe_schema.skills import Skill


class SearchContext(LoadContext, kw_only=True):
    """Lets the files of one search share a look through their repository."""

    skills_under: dict[Path, list[Skill]] = {}


def repository_of(file: Path, context: LoadContext) -> Path:
    checkout = next((up for up in file.parents if os.path.lexists(up / ".git")), None)
    return checkout or (context.root if context.root in file.parents else file.parent.parent)


def skills_around(file: Path, context: LoadContext) -> list[Skill]:
    """All in the file's repository, but for test data and snapshots."""
    top, known = repository_of(file, context), context.skills_under if isinstance(context, SearchContext) else {}
    if top not in known:
        folders = (folder for folder in ProjectFiles(Project(top)).skills if not is_sample_skill(folder, top))
        known[top] = [skill_at(folder, context.root) for folder in folders]
    return known[top]
