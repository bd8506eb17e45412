"""Tell, of a file that no loader reads, whether it is a test in a format that we lack, or no test at all."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from skillprobe_runner.collect.scenario_file import ScenarioFile
from skillprobe_schema.documents import Node

UNKNOWN_FORMAT = "this looks like a test, but is in no known format, so it is not run"

_EVAL_WORDS = {"eval", "evals", "evaluation", "evaluations", "trigger", "triggers", "triggering", "promptfooconfig"}
_TEST_WORDS = {"test", "tests", "testing", "benchmark", "benchmarks", "bench", "scenario", "scenarios", "cases"}
_TEST_WORDS |= {"checks", "routing", "promptfoo"}
_OUTPUT_FOLDER = re.compile(r"(.+[_-])?results|outputs|runs|reports|transcripts|logs|iteration-.+|.+-workspace")
_PROSE_FOLDERS = {"reference", "references", "docs", "agents", "rules", "templates", "assets"}
_NO_TESTS = {"readme", "skill", "changelog", "agents", "claude", "contributing", "license"}

_PROMPT = r"(?:\w+_)?prompts?|user_(?:message|input|request|query|says)|utterances?"
_REQUEST = rf"{_PROMPT}|quer(?:y|ies)|questions?|instructions?|task|turns|vars|stimuli"
_ANY_INPUT = rf"{_REQUEST}|inputs?|request|messages?|scenario|user|given|situation|phrase"
_CRITERION = (
    r"(?:\w+_)?(?:expect\w*|assert\w*|criteri\w+|rubrics?|graders?|validators?|should_\w+|must_\w+|checks|checklist)"
    r"|ground_truth|ideal|golden\w*|forbidden\w*|must|then|pass_if|fail_if|verif\w+"
)
_SURE_CRITERION = r"expect\w*|assert\w*|graders|rubric"
_WRITTEN_CRITERION = r"expect\w*|assertions?|rubric|\w+ criteria|should[ _](?:not[ _])?(?:trigger|activate|fire)"
_OUTCOMES = {"trigger_rate", "pass_rate", "passed", "triggered", "did_trigger", "actual_output", "actual", "verdict"}
_MAX_DEPTH, _MAX_ITEMS = 5, 20
_OWN_KEYS = ScenarioFile.__struct_encode_fields__

_TEXT_SUFFIXES = (
    ".md",
    ".yaml",
    ".yml",
    ".jsonl",
    ".csv",
    ".tsv",
    ".toml",
    ".txt",
    ".xml",
    ".json5",
    ".jsonc",
    ".feature",
)
_CODE_TEST = re.compile(r"(?:.+[._-])?evals?\.(?:[cm]?[jt]s)|.+\.eval\.py|promptfooconfig\.\w+", re.IGNORECASE)
_TASK_FILES = ("prompt.md", "prompt.txt", "task.md", "scenario.md")
_GRADING_FILE = re.compile(r"rubric|criteri|expect|grad|eval|check|assert|verif|tests?$", re.IGNORECASE)
_LABEL = r"(?:^[#>*\s\d.-]*|[\"'<|,\t]\s*|\*\*)(?:(?:user|test|the) )?(?:{})(?:[ _-]\w+){{0,3}}[*\"' ]*(?:[:=>|,\t(]|$)"


def words_in(path: Path) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(path)).lower()))


def is_among_tests(relative: Path) -> bool:
    """Whether the file's name or folders say that it is for testing."""
    return not words_in(relative).isdisjoint(_EVAL_WORDS | _TEST_WORDS)


def is_record(root: Node) -> bool:
    """Whether it quotes tests along with how they went."""
    lists = [root, *(root.value.values() if isinstance(root.value, dict) else ())]
    cases = [case for node in lists if isinstance(node.value, list) for case in node.value]
    asked = [node for node in (root, *cases) if _has(node, _REQUEST)]
    return bool(asked) and all(any((got := node.get(key)) and not got.is_null for key in _OUTCOMES) for node in asked)


def has_foreign_keys(root: Node) -> bool:
    """Whether a file that shares some keys with a scenario has others that are not even slips of ours."""
    keys = list(root.value) if isinstance(root.value, dict) else []
    foreign = [key for key in keys if not difflib.get_close_matches(key, (*_OWN_KEYS, "assertions"), 1, 0.75)]
    is_surely_ours = (skill := root.get("skill")) and skill.get("path")
    return not is_surely_ours and len(foreign) > ("assert" in keys)


def holds_cases(root: Node, relative: Path) -> bool:
    """The less that its path says, the more its keys must."""
    words = words_in(relative)
    if is_record(root) or _is_output(relative):
        return False
    is_eval, is_test = bool(words & _EVAL_WORDS), bool(words & _TEST_WORDS)
    if _has(root, _SURE_CRITERION) and any(_has(node, _PROMPT) for node, _ in _mappings(root)):
        return True
    asks = _ANY_INPUT if is_eval else _REQUEST if is_test else _PROMPT
    for node, is_listed in _mappings(root):
        if _has(node, asks) and _has(node, _CRITERION) and (is_eval or is_test or is_listed):
            return True
        if (is_eval or is_test) and _has(node, r"should_(?:not_)?(?:trigger|activate|fire)\w*"):
            return True
        if (is_eval and _has(node, f"{_PROMPT}|quer(?:y|ies)")) or (is_test and is_listed and _has(node, _PROMPT)):
            return True
    return is_eval and _has(
        root, r"graders|assertions|expectations|criteria|checklist|tasks|tests|test_cases|cases|evals"
    )


def prompts_in(root: Node) -> set[str]:
    found = (item for node, _ in _mappings(root) for key in ("prompt", "query", "question") if (item := node.get(key)))
    return {item.value for item in found if isinstance(item.value, str)}


def is_test_in_other_text(path: Path, relative: Path) -> bool:
    """Of a file that we cannot parse, such as Markdown, CSV, JSON lines, or YAML with several documents."""
    suffix = path.suffix.lower()
    if _CODE_TEST.fullmatch(path.name):
        return not path.name.startswith("run") and not {"src", "lib", "scripts", "dist", "bin"} & set(relative.parts)
    if suffix not in _TEXT_SUFFIXES or path.stem.lower() in _NO_TESTS or _is_output(relative):
        return False
    # Prose about testing is common, so a document must lie in a folder that is for tests and nothing else.
    folders = {part.lower() for part in relative.parts[:-1]}
    is_in_place = bool(folders & (_EVAL_WORDS | _TEST_WORDS)) or any(
        re.search(r"^evals?-|-evals?$", n) for n in folders
    )
    is_named_so = bool(words_in(Path(path.name)) & _EVAL_WORDS) and not folders & _PROSE_FOLDERS
    if not (is_in_place or is_named_so or (suffix != ".md" and is_among_tests(relative))):
        return False
    if is_in_place and words_in(Path(path.stem)) >= {"trigger"}:
        return True
    try:
        if path.name.lower() in _TASK_FILES:
            beside = {item.name.lower() for item in path.parent.iterdir()}
            if words_in(relative.parent) & _EVAL_WORDS or any(map(_GRADING_FILE.match, beside)):
                return path.name.lower() == next(name for name in _TASK_FILES if name in beside)
        if not path.is_file():
            return False
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(20_000)
    except OSError:
        return False
    asks = f"{_REQUEST}|input|scenario" if is_in_place and words_in(relative) & _EVAL_WORDS else f"{_PROMPT}|query"
    criterion = _WRITTEN_CRITERION if suffix in (".md", ".txt") else _CRITERION
    return all(re.search(_LABEL.format(label), text, re.IGNORECASE | re.MULTILINE) for label in (asks, criterion))


def _is_output(relative: Path) -> bool:
    folders = (name.lower() for name in relative.parts[:-1])
    is_in_output = any(_OUTPUT_FOLDER.fullmatch(name) for name in folders)
    return is_in_output or bool(re.fullmatch(r"(.+[._-])?(results?|grading)", relative.stem.lower()))


def _has(node: Node, keys: str) -> bool:
    names = node.value if isinstance(node.value, dict) else ()
    return any(re.fullmatch(keys, re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", name).lower()) for name in names)


def _mappings(node: Node, depth: int = 0, is_listed: bool = False) -> Iterator[tuple[Node, bool]]:
    """Each with whether it is an item of a list. A JSON Schema describes cases, and holds none."""
    if isinstance(node.value, str) or depth > _MAX_DEPTH or (node.get("properties") and node.get("type")):
        return
    if isinstance(node.value, dict):
        yield node, is_listed
    for item in list(node.value.values() if isinstance(node.value, dict) else node.value)[:_MAX_ITEMS]:
        yield from _mappings(item, depth + 1, isinstance(node.value, list))
