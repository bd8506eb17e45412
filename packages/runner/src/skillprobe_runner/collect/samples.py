"""Skills and tests that a repository keeps as data, or as copies, and not to be run."""

import re
from pathlib import Path

from skillprobe_runner.collect.locations import is_skill

_DATA_FOLDER = re.compile(r"(.*[-_])?(fixtures?|test[-_]?data|snapshots?)(_*|-v\d+)|iteration-\d+")
_TEST_FOLDER = re.compile(r"_*(tests?|evals?)_*")
_BUNDLED = {"assets", "templates", "references", "examples"}


def is_sample_skill(folder: Path, top: Path) -> bool:
    """Whether it lies among test data or snapshots, or among the files that another skill bundles."""
    above = [up for up in folder.parents if top in up.parents]
    # In `skills/`, such a name is that of a group.
    names = [up.name.lower() for up in above if up.parent.name != "skills"]
    is_bundled = any(up.name in _BUNDLED and is_skill(up.parent) for up in (folder, *above) if up != top)
    return is_bundled or any(_DATA_FOLDER.fullmatch(name) or _TEST_FOLDER.fullmatch(name) for name in names)


def is_in_data_folder(file: Path, top: Path) -> bool:
    return any(_DATA_FOLDER.fullmatch(up.name.lower()) for up in file.parents if top in up.parents)


def is_sample_test(file: Path, top: Path) -> bool:
    """Whether it is a template to be filled in, or belongs to a skill that is test data."""
    above = [up for up in file.parents if top in up.parents]
    owner = next((up for up in above if is_skill(up)), None)
    inside = above[: above.index(owner)] if owner else above
    is_template = any(up.name in ("template", "templates") for up in inside) or re.search(r"[._-]template\.", file.name)
    return bool(is_template) or bool(owner and is_in_data_folder(owner, top))
