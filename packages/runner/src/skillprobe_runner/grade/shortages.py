"""Spot a command that failed for want of a module or a program, and suggest `requires`."""

import re
from collections.abc import Collection, Iterable

from skillprobe_schema import TrialResult

_COMPLAINTS = re.compile(
    r"(?:ModuleNotFoundError: No module named '|python[\d.]*: No module named )(?P<python>\w+)(?![\w.])"
    r"|Cannot find (?:module|package) '(?P<npm>(?:@[\w.-]+/)?\w[\w.-]*)['/]"
    r"|(?:line \d+|bash): (?:exec: )?(?P<commands>[\w.+-]+): (?:command )?not found"
    r"|: \d+: (?:exec: )?(?P<commands_dash>[\w.+-]+): not found"
    r"|command not found: (?P<commands_zsh>[\w.+-]+)"
    r"|\benv: ['‘]?(?P<commands_env>[\w.+-]+)['’]?: No such file"
    r"|\bspawn(?:Sync)? (?P<commands_node>[\w.+-]+) ENOENT"
    r"|_execute_child\n(?:.*\n){1,3}FileNotFoundError: .*: '(?P<commands_python>[\w.+-]+)'"
)
# Where a well-known module goes by another name, its own may be a stranger's package.
_DISTRIBUTIONS = {
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fitz": "pymupdf",
    "PIL": "pillow",
    "pptx": "python-pptx",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_MAX_NAMED = 5


def suggest_requires(outputs: Iterable[str], own_names: Collection[str] = ()) -> str | None:
    """`own_names` are modules and programs that the trial wrote, and so were not the machine's to have."""
    wanted: dict[tuple[str, str], None] = {}
    for found in (found for output in outputs for found in _COMPLAINTS.finditer(output)):
        group = found.lastgroup or ""
        if found[group] not in own_names:
            wanted[group.partition("_")[0], found[group]] = None
    lists: dict[str, list[str]] = {}
    for key, name in (named := list(wanted)[:_MAX_NAMED]):
        lists.setdefault(key, []).append(_DISTRIBUTIONS.get(name, name) if key == "python" else name)
    if not lists:
        return None
    entry = ", ".join(
        f"{key}: [{', '.join(name if name[0] != '@' else repr(name) for name in names)}]"
        for key, names in lists.items()
    )
    lacked = ", ".join(f"`{name}`" for _, name in named)
    return f"a command failed for want of {lacked}. If the skill needs that, say so, as in `requires: {{{entry}}}`"


def shortage_in(result: TrialResult) -> str | None:
    """A pipe hides an exit code, so where the trial went wrong, even a command that seemed to work is looked at."""
    has_passed = result.status == "pass"
    outputs = [
        call.result or "" for call in result.tool_calls if call.failed or (call.name == "Bash" and not has_passed)
    ]
    outputs += [f"{check.message}\n{check.found}" for check in result.checks if check.status in ("fail", "error")]
    outputs += [result.message, *(service.log for service in result.services if not has_passed)]
    parts = (part for change in result.changes if not change.ignored for part in re.split("[:/]", change.path))
    return suggest_requires(outputs, {name for part in parts for name in (part, part.partition(".")[0])})
