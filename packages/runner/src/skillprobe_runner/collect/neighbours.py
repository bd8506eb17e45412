"""The skills that a test file could be about, when none encloses it."""

import os
from pathlib import Path

from skillprobe_runner.collect.checkouts import skill_at
from skillprobe_runner.collect.samples import is_sample_skill
from skillprobe_runner.collect.search_context import once_a_search
from skillprobe_runner.collect.survey import ProjectFiles
from skillprobe_runner.project import Project
from skillprobe_schema.extensions import LoadContext
from skillprobe_schema.skills import Skill


def repository_of(file: Path, context: LoadContext) -> Path:
    checkout = next((up for up in file.parents if os.path.lexists(up / ".git")), None)
    return checkout or (context.root if context.root in file.parents else file.parent.parent)


def skills_around(file: Path, context: LoadContext) -> list[Skill]:
    """All in the file's repository, but for test data and snapshots."""
    return once_a_search(context, _skills_under, repository_of(file, context), context.root)


def _skills_under(top: Path, root: Path) -> list[Skill]:
    return [skill_at(folder, root) for folder in ProjectFiles(Project(top)).skills if not is_sample_skill(folder, top)]
