"""skill-creator's `evals/evals.json`: prompts with input files, and checks that are mostly sentences for a judge."""

import functools
import os
import re
from pathlib import Path

from msgspec import Struct, structs

from skillprobe_formats import triggers
from skillprobe_formats.criteria import (
    ACCOUNTS,
    CHECK_LISTS,
    SENTENCE_KEYS,
    is_graded,
    other_criteria,
    other_criteria_keys,
)
from skillprobe_formats.expect import WorkPath
from skillprobe_formats.graders import RegexGrader
from skillprobe_formats.reading import ForeignEntry, Reader, case_list, inside, items_of, keys_of, without, wrapper_of
from skillprobe_formats.subjects import in_plugin, plugin_around, skill_of_case, skill_of_file
from skillprobe_runner.checks import OutputContains, OutputNotContains, SkillNotUsed, SkillUsed, Text
from skillprobe_runner.collect import FixtureEntry, Prompt, find_fixture, fixture_path, has_key, repository_of
from skillprobe_schema import Check, Document, LoadContext, Loader, Node, Scenario, Skill

_DEFAULTS = {"max_turns": None, "timeout": 600}
_WRAPPERS = ("evals", "cases", "output_evals", "queries", "eval_queries", "trigger_evals")
_ASKING_KEYS = {"prompt", "question", "query"}
_PROMPT_STAND_INS = ("query", "user_prompt", "task", "input")
_TELLING_KEYS = {"expectations", "expected_behavior", "expected_behaviors", *ACCOUNTS, "expected_skill"}
_SHARED_CHECKS = re.compile(r"(\w+_)?(assertions|expectations)")
_JUDGE_SEES = ("prompt", "response", "transcript", "changes")


class Suite(ForeignEntry):
    spellings = {"skill": "skill_name"}
    others = ("description", "version", "$schema", "skill_path", "notes")
    skill_name: Text | None = None


class WrittenFile(Struct):
    path: WorkPath
    content: str


class Case(ForeignEntry):
    spellings = {"question": "prompt", "ground_truth": "expected_output"}
    others = (*CHECK_LISTS, "description", "notes", "skill", "skill_name", "skills")
    prompt: Prompt
    id: str = ""
    name: str = ""
    eval_name: str = ""
    category: str = ""
    tags: tuple[Text, ...] = ()
    expected_output: str = ""
    files: tuple[Text | WrittenFile, ...] = ()
    expected_skill: str = ""
    expected_script: str = ""
    should_trigger: bool | None = None


class Assertion(ForeignEntry):
    spellings = {"value": "pattern"}
    others = (*SENTENCE_KEYS, "check", "criteria", "id", "name")
    type: Text | None = None
    pattern: Text | None = None
    flags: str = ""


class EvalsLoader(Loader):
    format = "evals-json"
    ignored_files = ("eval_metadata.json", "grading.json", "benchmark.json")
    suite_folders = ("evals",)

    def resembles(self, path: Path, text: str) -> bool:
        is_in_place = (path.parent.name, path.name) == ("evals", "evals.json")
        return is_in_place or has_key(text, in_json="evals|expected_behaviors?")

    def recognises(self, document: Document) -> bool:
        root, is_named_so = document.root, document.path.stem.startswith("evals")
        holder = case_list(root, _WRAPPERS)
        cases = [node for node in (root, *items_of(holder)) if keys_of(node) & _ASKING_KEYS]
        if "assert" in keys_of(root):
            return False
        if any(node.get("should_trigger") for node in items_of(holder)) and any(map(is_graded, cases)):
            return True
        if document.path.suffix.lower() != ".json":
            return False
        if root.get("evals") and (is_named_so or root.get("skill_name")):
            return True
        telling = _TELLING_KEYS | ({"assertions"} if isinstance(holder.value, list) else set())
        # Lists of search queries, with what each should find, are common.
        asked = [keys_of(node) for node in cases if is_named_so or is_graded(node) or not node.get("query")]
        return any(keys & telling for keys in asked) or (
            is_named_so and (bool(asked) or isinstance(holder.value, list))
        )

    def load(self, document: Document, context: LoadContext) -> list[Scenario]:
        reader, root = Reader(document, context), document.root
        holder = case_list(root, _WRAPPERS)
        wrapper = wrapper_of(root, holder)
        shared = sorted(key for key in keys_of(wrapper) if _SHARED_CHECKS.fullmatch(key))
        query_lists = [
            key for key in triggers.WRAPPERS if (found := wrapper.get(key)) and triggers.holds_queries(found)
        ]
        suite = reader.entry(without(wrapper, [*shared, *query_lists]), Suite, "the file")
        nodes = [root] if holder is root and keys_of(root) else reader.cases(holder)
        of_file = functools.cache(lambda: skill_of_file(reader, suite.skill_name) if suite else None)
        plugin_of = functools.cache(lambda skill: plugin_around(reader, skill))
        scenarios: list[Scenario | None] = []
        for node in nodes:
            others = other_criteria_keys(node)
            case = reader.entry(_with_prompt(without(node, others)), Case, "a case")
            skill = _own_skill(reader, node, by_expectation=bool(suite and not suite.skill_name)) or of_file()
            if case and skill:
                further = [*other_criteria(reader, node, others), *other_criteria(reader, wrapper, shared)]
                scenarios.append(in_plugin(_scenario(reader, node, case, skill, further), plugin_of(skill)))
        for queries in filter(None, map(wrapper.get, query_lists)):
            scenarios += triggers.queries_in(reader, queries, triggers.TriggerSet(), of_file())
        return reader.all_or_none(scenarios)


def _with_prompt(node: Node) -> Node:
    """Keys that have other meanings too stand for the prompt only in a case that has no other."""
    key = next((key for key in _PROMPT_STAND_INS if (found := node.get(key)) and isinstance(found.value, str)), None)
    if key is None or not isinstance(node.value, dict) or keys_of(node) & {"prompt", "question"}:
        return node
    return Node({"prompt" if name == key else name: item for name, item in node.value.items()}, node.line)


def _own_skill(reader: Reader, node: Node, *, by_expectation: bool) -> Skill | None:
    """One file may hold the cases of several skills."""
    given = [node.get("skill"), node.get("skill_name"), *items_of(node.get("skills"))[:1]]
    given += [node.get("expected_skill")] * by_expectation
    names = (item.value for item in given if item and isinstance(item.value, str) and item.value and not item.is_null)
    return next(filter(None, (skill_of_case(reader, name) for name in names)), None)


def _scenario(reader: Reader, node: Node, case: Case, skill: Skill, further: list[str]) -> Scenario:
    title = case.name or (f"eval-{case.id}" if case.id.isdigit() else case.id) or case.prompt
    name, is_renamed = reader.name(title, skill), not case.name and case.eval_name not in ("", title)
    copies = _inputs(reader, node, case, skill)
    written = {item.path: item.content for item in case.files if isinstance(item, WrittenFile)}
    inputs = ", ".join(to.removeprefix("ws:") for to in (*(to for _, to in copies), *written))
    return Scenario(
        name=reader.name(case.eval_name, skill) if is_renamed else name,
        former_name=name if is_renamed else None,
        source=reader.path,
        line=node.line,
        format=EvalsLoader.format,
        tags=(*case.tags, case.category) if case.category else case.tags,
        skill=skill,
        fixture=structs.replace(find_fixture(FixtureEntry(files=written), node, reader.locator), copies=copies),
        prompt=case.prompt,
        system_prompt=f"The input files for this task are in the working directory: {inputs}" if inputs else "",
        checks=_checks(reader, node, case, skill, further),
        defaults=_DEFAULTS,
    )


def _inputs(reader: Reader, node: Node, case: Case, skill: Skill) -> tuple[tuple[Path, str], ...]:
    """A file goes where the prompt says it is, or else to the workdir less the folders that all the files share."""
    top = repository_of(reader.path, reader.context)
    bases = tuple(dict.fromkeys((skill.path, reader.path.parent, reader.path.parent.parent)))
    sources = {}
    for typed in (item for item in case.files if isinstance(item, str)):
        # A bare name, such as README.md, never means the repository's own file.
        farther = (inside(top, os.path.join(base, typed)) for base in (*bases, top) if "/" in typed)
        if source := next(filter(None, (*(inside(base, typed) for base in bases), *farther)), None):
            sources[typed.replace("\\", "/")] = source
        else:
            reader.error(node.get("files") or node, f"the input `{typed}` is not in {' or '.join(map(str, bases))}")
    if not sources:
        return ()
    shared = Path(os.path.commonpath([source.parent for source in sources.values()]))
    spelt_out = {typed for typed in sources if typed in case.prompt and ".." not in typed}
    places = {typed: typed if typed in spelt_out else str(path.relative_to(shared)) for typed, path in sources.items()}
    try:
        return tuple((sources[typed], fixture_path(f"ws:{place}")) for typed, place in places.items())
    except ValueError as error:
        reader.error(node.get("files") or node, f"`files`: {error}")
        return ()


def _checks(reader: Reader, node: Node, case: Case, skill: Skill, further: list[str]) -> tuple[Check, ...]:
    """`further` are criteria from keys that the format does not define."""
    lists = [found for key in CHECK_LISTS if (found := node.get(key)) and not found.is_null]
    read = [
        _check(reader, item) for found in lists for item in (found.value if isinstance(found.value, list) else [found])
    ]
    criteria, reference = [item for item in read if isinstance(item, str)], case.expected_output.strip()
    if reference and not read:
        criteria, reference = [f"The outcome agrees in substance with this account of a good one: {reference}"], ""
    criteria += further
    if case.expected_script:
        criteria.append(f"The agent runs or writes the script `{case.expected_script}`.")
    checks = [*_activation(reader, node, case, skill), *(item for item in read if isinstance(item, Check))]
    if criteria:
        checks += reader.judge(node, criteria=tuple(criteria), reference=reference, sees=_JUDGE_SEES)
    elif reference:
        reader.warn(node, "`expected_output` is not checked in a case whose other checks need no judge")
    if not checks and not read:
        reader.error(node, "the case has nothing to check. Give it `expectations` or `expected_output`.")
    return tuple(checks)


def _activation(reader: Reader, node: Node, case: Case, skill: Skill) -> list[Check]:
    wanted = case.should_trigger
    if case.expected_skill and case.expected_skill.rpartition(":")[2] not in {*skill.names, skill.path.name}:
        reader.warn(node, f"`expected_skill` is not checked: `{case.expected_skill}` is not the skill under test")
    elif wanted is None and node.get("expected_skill"):
        wanted = bool(case.expected_skill)
    return [] if wanted is None else [SkillUsed() if wanted else SkillNotUsed()]


def _check(reader: Reader, node: Node) -> Check | str | None:
    """A check that needs no model, or a sentence for the judge."""
    if isinstance(node.value, str) and node.value.strip() and not node.is_null:
        return node.value
    if not isinstance(node.value, dict):
        reader.error(node, "a check must be a sentence or a mapping")
        return None
    if not (assertion := reader.entry(node, Assertion, "a check")):
        return None
    # One that looks elsewhere than in the response would be run wrongly.
    looks_elsewhere = keys_of(node) & {"file", "path"} and keys_of(node) & set(SENTENCE_KEYS)
    kind, operand = assertion.type, None if looks_elsewhere else assertion.pattern
    if operand and kind in ("contains", "not_contains") and not assertion.flags:
        return OutputContains((operand,)) if kind == "contains" else OutputNotContains((operand,))
    if operand and kind in ("contains", "not_contains", "regex"):
        try:
            pattern = operand if kind == "regex" else re.escape(operand)
            return RegexGrader(pattern, assertion.flags, 0 if kind == "not_contains" else None)
        except ValueError as error:
            reader.error(node, str(error))
            return None
    return _sentence(reader, node, assertion)


def _sentence(reader: Reader, node: Node, assertion: Assertion) -> str | None:
    given = [found for key in SENTENCE_KEYS if (found := node.get(key)) and not found.is_null]
    # `check` holds a sentence in some files, and the name of a kind in others.
    given += [found for key in ("check", "criteria") if (found := node.get(key)) and " " in found.value]
    sentences = [item.value for item in given if isinstance(item.value, str) and item.value.strip()]
    sentence = next(iter(sentences), None)
    if len(set(sentences)) > 1:
        reader.warn(node, "a check has a sentence under several keys, and the judge gets only one. `text` comes first.")
    what = f"a check of the kind `{assertion.type}`" if assertion.type else "a check with no `type`"
    if sentence is None:
        usable = "`contains`, `not_contains` or `regex` with a `value`, or any with a sentence in `text`"
        reader.error(node, f"{what} and the keys {', '.join(sorted(keys_of(node)))} cannot be run. Use {usable}.")
    elif assertion.type or assertion.pattern:
        reader.warn(node, f"{what} is not run as such: its sentence goes to the judge")
    return sentence
