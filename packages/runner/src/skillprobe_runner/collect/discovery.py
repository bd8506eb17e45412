"""Turn the PATHs of a command into test files."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from skillprobe_runner.project import CASSETTE_FOLDER, CONFIG_NAME, Project
from skillprobe_schema import paths
from skillprobe_schema.problems import Problem

DEFAULT_FOLDER = "scenarios"
YAML = (".yaml", ".yml")
TEST_SUFFIXES = (*YAML, ".json")
# Either makes its folder a case of `claude plugin eval`.
CASE_FILE, PROMPT_FILE = "case.yaml", "prompt.md"

_NEVER_SEARCHED = {"node_modules", "__pycache__", "venv", CASSETTE_FOLDER}
# Other tools' results, which quote the tests that they came from.
_RESULT_FILES = {"eval_metadata.json", "grading.json", "benchmark.json", "aggregate-result.json"}
_SEARCHED_THOUGH_HIDDEN = {".claude", ".agents", ".codex", ".gemini", ".opencode"}
_LOOKS_LIKE_A_TEST = re.compile(
    rb"^(?:\xef\xbb\xbf)?(?:prompt|assert\w*|expectations|graders|max_turns):"
    # A JSON key, in straight or curly quotes.
    rb'|(?:"|\xe2\x80\x9c)(?:prompt|should_trigger|evals|evalName|graders|expected_behavior)(?:"|\xe2\x80\x9d)\s*:',
    re.MULTILINE,
)


class Candidate(Struct, frozen=True):
    path: Path
    named: bool
    """Meant as a test, so it must load. A file that was only come across is a test if its content says so."""


def discover(typed_paths: Sequence[str], project: Project, problems: list[Problem]) -> list[Candidate]:
    if typed_paths or project.scenario_paths:
        base = Path.cwd() if typed_paths else project.root
        found = [item for typed in typed_paths or project.scenario_paths for item in _expand(typed, base, problems)]
    else:
        found = list(search_folder(project.root / DEFAULT_FOLDER, YAML))
    unique: dict[str, Candidate] = {}
    real_folder = functools.cache(os.path.realpath)
    for candidate in map(_as_case, found):
        folder, name = os.path.split(candidate.path)
        is_link = os.path.islink(candidate.path)
        real = os.path.realpath(candidate.path) if is_link else os.path.join(real_folder(folder), name)
        if real not in unique or (candidate.named and not unique[real].named):
            unique[real] = candidate
    return list(unique.values())


def search_folder(top: Path, suffixes: Sequence[str] = TEST_SUFFIXES) -> Iterator[Candidate]:
    seen = set()
    for folder, folders, files in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if _is_searched(name))
        holds_only_tests = folder == str(top) and top.name == DEFAULT_FOLDER
        for name in sorted(files):
            suffix = Path(name).suffix.lower()
            if _may_be_a_test(name, suffixes) and not name.startswith(".") and name != CONFIG_NAME:
                yield Candidate(Path(folder, name), holds_only_tests and suffix in YAML)


def looks_like_a_test(path: Path) -> bool:
    """For a file that cannot be parsed: is that our user's problem, or is it no test at all?"""
    try:
        if not path.is_file():
            return False
        if path.name in (CASE_FILE, PROMPT_FILE) and path.with_name("graders").is_dir():
            return True
        with path.open("rb") as file:
            return bool(_LOOKS_LIKE_A_TEST.search(file.read(100_000).replace(b"\0", b"").lstrip(b"\xff\xfe")))
    except OSError:
        return False


def _may_be_a_test(name: str, suffixes: Sequence[str]) -> bool:
    return name == PROMPT_FILE or (Path(name).suffix.lower() in suffixes and name not in _RESULT_FILES)


def _as_case(candidate: Candidate) -> Candidate:
    """A case that has both files is loaded once."""
    if candidate.path.name == PROMPT_FILE and os.path.isfile(twin := candidate.path.with_name(CASE_FILE)):
        return Candidate(twin, candidate.named)
    return candidate


def _is_searched(name: str) -> bool:
    return name in _SEARCHED_THOUGH_HIDDEN or not (name.startswith(".") or name in _NEVER_SEARCHED)


def _expand(typed: str, base: Path, problems: list[Problem]) -> Iterator[Candidate]:
    pattern = os.path.expanduser(typed.replace("\\", "/").replace("\0", "\\0"))
    literal = Path(os.path.normpath(base / pattern))
    if os.path.exists(literal):
        matches = [literal]
    elif paths.is_glob(pattern):
        from wcmatch import glob

        names = glob.glob(pattern, root_dir=base, flags=glob.GLOBSTAR | glob.BRACE, limit=0)
        matches = sorted(Path(os.path.normpath(base / name)) for name in names)
        matches = [path for path in matches if path.is_dir() or _may_be_a_test(path.name, TEST_SUFFIXES)]
    else:
        matches = []
    if not matches:
        problems.append(Problem(message=f"`{typed}` matches no test file or folder. Tried {literal}."))
    for path in matches:
        if path.is_dir():
            yield from search_folder(path)
        else:
            yield Candidate(path.parent.resolve() / path.name, named=path == literal or "**" not in pattern)
