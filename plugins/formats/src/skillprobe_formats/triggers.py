"""Trigger sets: queries, each with whether it should make the agent pick the skill."""

from pathlib import Path
from typing import Any

from skillprobe_formats.reading import ForeignEntry, Reader, case_list, items_of, keys_of, wrapper_of
from skillprobe_formats.subjects import in_plugin, plugin_around, skill_of_file
from skillprobe_runner.checks import SkillNotUsed, SkillUsed, Text
from skillprobe_runner.collect import FixtureEntry, Prompt, SkillEntry, find_fixture, find_rivals, has_key, rival_globs
from skillprobe_schema import Document, Fixture, LoadContext, Loader, Node, Scenario, ScriptedReply, Skill

_WRAPPERS = ("queries", "eval_queries", "trigger_evals", "evals", "cases")
_GRADED_KEYS = {"assertions", "expectations", "expected_behavior", "expected_output", "ground_truth"}


class TriggerSet(ForeignEntry):
    spellings = {"skill": "skill_name"}
    others = ("description", "version", "$schema")
    skill_name: Text | None = None
    plugin: Text | None = None
    fixture: FixtureEntry | None = None
    rivals: tuple[SkillEntry, ...] = ()


class Query(ForeignEntry):
    spellings = {"prompt": "query"}
    others = ("id", "note", "notes")
    query: Prompt
    should_trigger: bool
    split: Text | None = None
    fixture: FixtureEntry | None = None
    rivals: tuple[SkillEntry, ...] | None = None
    script: tuple[ScriptedReply, ...] = ()


class TriggerLoader(Loader):
    format = "trigger"

    def resembles(self, path: Path, text: str) -> bool:
        return has_key(text, in_json="should_trigger")

    def recognises(self, document: Document) -> bool:
        holder = case_list(document.root, _WRAPPERS)
        keys = set().union(keys_of(holder), *map(keys_of, items_of(holder)))
        if "should_trigger" in keys:
            return "query" in keys or not keys & _GRADED_KEYS
        labels = [key for key in keys if key.lower().startswith("should")]
        # With its label misspelt throughout, only the word tells it from other lists of queries.
        return "query" in keys and any("trigger" in name.lower() for name in (document.path.stem, *labels))

    def load(self, document: Document, context: LoadContext) -> list[Scenario]:
        reader, root = Reader(document, context), document.root
        holder = case_list(root, _WRAPPERS)
        shared = reader.entry(wrapper_of(root, holder), TriggerSet, "the trigger set")
        skill = skill_of_file(reader, shared.skill_name) if shared else None
        queries = [(node, reader.entry(node, Query, "a query")) for node in reader.cases(holder)]
        if not shared or not skill:
            return []
        fixture = find_fixture(shared.fixture or FixtureEntry(), root, reader.locator)
        if shared.plugin:
            plugin = reader.locator.plugin(shared.plugin, (root.get("plugin") or root).line, skill)
        else:
            plugin = plugin_around(reader, skill)
        plugins = [plugin] if plugin else []

        def rivals_of(entries: tuple[SkillEntry, ...] | None, node: Node) -> dict[str, Any]:
            if entries is None:
                return usual
            found = find_rivals(entries, skill, node, reader.locator, plugins)
            return {"rivals": found, "rival_globs": rival_globs(entries, node, reader.locator)}

        usual: dict[str, Any] = rivals_of(shared.rivals, root)
        scenarios = [
            _scenario(reader, node, query, skill, fixture, rivals_of(query.rivals, node))
            for node, query in queries
            if query
        ]
        return reader.all_or_none(
            [in_plugin(item, plugin, "named" if shared.plugin else "implied") for item in scenarios]
        )


def _scenario(
    reader: Reader, node: Node, query: Query, skill: Skill, fixture: Fixture, rivals: dict[str, Any]
) -> Scenario:
    """A query's own `fixture` or `rivals` replaces that of the set."""
    return Scenario(
        name=reader.name(query.query, skill),
        source=reader.path,
        line=node.line,
        format=TriggerLoader.format,
        tags=(query.split,) if query.split else (),
        skill=skill,
        **rivals,
        fixture=fixture if query.fixture is None else find_fixture(query.fixture, node, reader.locator),
        prompt=query.query,
        should_trigger=query.should_trigger,
        checks=(SkillUsed(),) if query.should_trigger else (SkillNotUsed(),),
        script=query.script,
    )
