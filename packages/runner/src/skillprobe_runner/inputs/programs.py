"""The code outside a scenario that a trial runs: programs that commands name, and plugins' Python."""

import functools
import os
import re
import string
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from skillprobe_runner.checks import single_checks
from skillprobe_runner.inputs.fields import leaves
from skillprobe_runner.inputs.folders import files_under
from skillprobe_schema import Check
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import digest

_MAX_DIGESTED_BYTES = 2_000_000
_WORD = re.compile(r"""[^\s"'`;|&<>(){}=:,]+""")
_QUOTED_PATH = re.compile(r"""(?<=")/[^"\n]+(?=")|(?<=')/[^'\n]+(?=')""")
_WRITTEN_TO = re.compile(r"""(?:>+|\btee(?:\s+-a)?\s|\btouch\s)\s*(?:"[^"]*"|'[^']*'|[^\s;|&]+)""")
_OWN_PACKAGES = re.compile(r"skillprobe_(schema|sandbox|gateway|runner|agents|formats|harbor|judge|experiments|pytest)")
_CODE_SUFFIXES = (".py", ".json", ".yaml", ".yml", ".toml", ".txt", ".md", ".sh")


def programs_named(commands: Iterable[str], scenario: Scenario) -> dict[str, Path]:
    """Each word of these lines of shell that is a program on the trial's PATH."""
    words = {word for command in commands for word in _WORD.findall(command)}
    found: dict[str, Path] = {}
    for folder in scenario.env.get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep) if words else ():
        if os.path.isabs(folder) and os.path.isdir(folder):
            for name in words.intersection(_listing(folder, os.stat(folder).st_mtime_ns)).difference(found):
                if os.path.isfile(path := Path(folder, name)) and os.access(path, os.X_OK):
                    found[name] = path
    return dict(sorted(found.items()))


def fixture_commands(scenario: Scenario) -> list[str]:
    return [*scenario.fixture.setup, *(service.run for service in scenario.fixture.services)]


def files_run_by(commands: Iterable[str], scenario: Scenario) -> list[Path]:
    """The programs that a scenario's own lines of shell name, and the files that they read by an absolute path."""
    variables = {name: os.environ.get(name, "") for name in scenario.pass_env} | scenario.env
    lines = [_WRITTEN_TO.sub("", string.Template(command).safe_substitute(variables)) for command in commands]
    words = {word for line in lines for word in (*_WORD.findall(line), *_QUOTED_PATH.findall(line))}
    absolute = (word for word in sorted(words) if os.path.isabs(word) and not word.startswith(("/proc/", "/sys/")))
    readable = (Path(word) for word in absolute if os.path.isfile(word) and os.access(word, os.R_OK))
    return [*programs_named(lines, scenario).values(), *readable]


def files_behind(check: Check, scenario: Scenario) -> list[Path]:
    """All that decides its verdict, besides its arguments and the trial's evidence."""
    values = list(leaves(check))
    commands = [value for value in values if isinstance(value, str)] if check.runs_commands else []
    named = [value for value in values if isinstance(value, Path)]
    code = [file for part in single_checks([check]) for file in code_of(type(part))]
    return [*code, *named, *files_run_by(commands, scenario)]


def program_digest(path: Path) -> str:
    """A large program is told by its size and date. A Node.js launcher never changes, so its package counts too."""
    real = Path(os.path.realpath(path))
    if not os.path.isfile(real):
        return digest({name: (file.digest, file.executable) for name, file in files_under(real).items()})
    status = real.stat()
    if status.st_size > _MAX_DIGESTED_BYTES or not os.access(real, os.R_OK):
        return digest([status.st_size, status.st_mtime_ns])
    package = [up / "package.json" for up in real.parents[:3]] if "node_modules" in real.parts else []
    return digest([(file.digest, file.executable) for part in (real, *package) for file in files_under(part).values()])


def code_of(thing: object) -> tuple[Path, ...]:
    """The files of a third party's class or function: its packages, and the uninstalled modules that they use.

    Our own code is left out, so that a stored run outlives an upgrade.
    """
    parts = thing.__mro__ if isinstance(thing, type) else (thing,)
    return _code_in(tuple(getattr(part, "__module__", None) or "" for part in parts))


@functools.cache
def _code_in(names: tuple[str, ...]) -> tuple[Path, ...]:
    pending = [sys.modules[name] for name in names if _is_foreign(name) and not name.startswith("msgspec")]
    seen: set[ModuleType] = set()
    while pending:
        if (module := pending.pop()) not in seen:
            seen.add(module)
            pending += (used for used in _used_by(module) if not _is_installed(used))
    return tuple(sorted({file for module in seen for file in _files_of(module)}))


def _is_foreign(module: str) -> bool:
    top = module.partition(".")[0]
    return module in sys.modules and top not in sys.stdlib_module_names and not _OWN_PACKAGES.fullmatch(top)


def _is_installed(module: ModuleType) -> bool:
    return bool(re.search(r"[/\\](site|dist)-packages[/\\]", getattr(module, "__file__", None) or ""))


def _used_by(module: ModuleType) -> Iterator[ModuleType]:
    """Its imports are read from its text, since an imported constant does not say where it came from."""
    file = getattr(module, "__file__", None) or ""
    text = Path(file).read_text("utf-8", "replace") if file.endswith(".py") and os.path.isfile(file) else ""
    names = re.findall(r"^\s*(?:from|import)\s+(\w[\w.]*)", text, re.MULTILINE)
    return (sys.modules[name] for name in names if _is_foreign(name))


def _files_of(module: ModuleType) -> Iterator[Path]:
    top = sys.modules.get(module.__name__.partition(".")[0], module)
    if os.path.basename(getattr(top, "__file__", None) or "") == "__init__.py":
        files = Path(str(top.__file__)).parent.rglob("*")
        yield from (file for file in files if file.suffix in _CODE_SUFFIXES and file.is_file())
    elif file := getattr(module, "__file__", None):
        yield Path(file)


@functools.lru_cache(maxsize=256)
def _listing(folder: str, _version: int) -> frozenset[str]:
    return frozenset(os.listdir(folder) if os.access(folder, os.R_OK) else ())
