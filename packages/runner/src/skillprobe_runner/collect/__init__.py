"""From test files to scenarios."""

from skillprobe_runner.collect.checkouts import skill_at
from skillprobe_runner.collect.collection import NONE_FOUND, collect
from skillprobe_runner.collect.defaults import DEFAULTS_NAMES
from skillprobe_runner.collect.discovery import DEFAULT_FOLDER
from skillprobe_runner.collect.formats import YAML, has_key
from skillprobe_runner.collect.identity import path_label
from skillprobe_runner.collect.loading import Collection
from skillprobe_runner.collect.locations import Locator, chosen_skill, is_skill, nearest_skill
from skillprobe_runner.collect.lookalikes import UNKNOWN_FORMAT, is_among_tests
from skillprobe_runner.collect.neighbours import repository_of, skills_around
from skillprobe_runner.collect.plugin_needs import why_plugin_is_needed
from skillprobe_runner.collect.plugins import enclosing_plugin, is_plugin, read_plugin, sole_skill
from skillprobe_runner.collect.rivals import find_rivals, rival_globs
from skillprobe_runner.collect.scenario_file import (
    Argument,
    FixtureEntry,
    PartialScenarioFile,
    Prompt,
    ScenarioFile,
    ScenarioKeys,
    SkillEntry,
    fixture_path,
    folder_name,
)
from skillprobe_runner.collect.scenario_loader import ScenarioLoader, find_fixture
from skillprobe_runner.collect.stub_entries import check_schema
from skillprobe_runner.collect.survey import ProjectFiles
from skillprobe_runner.collect.withholding import fixture_exclusions, with_tests_withheld
from skillprobe_schema.decoding import BoolOrText, Decoder, bare
from skillprobe_schema.documents import parse_json_document, parse_yaml_document, read_text
from skillprobe_schema.json_schema import json_schema
from skillprobe_schema.skills import FRONTMATTER, PLUGIN_MANIFEST, SLASH_COMMAND, SkillText, parse_skill

__all__ = [
    "DEFAULTS_NAMES",
    "DEFAULT_FOLDER",
    "FRONTMATTER",
    "NONE_FOUND",
    "PLUGIN_MANIFEST",
    "SLASH_COMMAND",
    "UNKNOWN_FORMAT",
    "YAML",
    "Argument",
    "BoolOrText",
    "Collection",
    "Decoder",
    "FixtureEntry",
    "Locator",
    "PartialScenarioFile",
    "ProjectFiles",
    "Prompt",
    "ScenarioFile",
    "ScenarioKeys",
    "ScenarioLoader",
    "SkillEntry",
    "SkillText",
    "bare",
    "check_schema",
    "chosen_skill",
    "collect",
    "enclosing_plugin",
    "find_fixture",
    "find_rivals",
    "fixture_exclusions",
    "fixture_path",
    "folder_name",
    "has_key",
    "is_among_tests",
    "is_plugin",
    "is_skill",
    "json_schema",
    "nearest_skill",
    "parse_json_document",
    "parse_skill",
    "parse_yaml_document",
    "path_label",
    "read_plugin",
    "read_text",
    "repository_of",
    "rival_globs",
    "skill_at",
    "skills_around",
    "sole_skill",
    "why_plugin_is_needed",
    "with_tests_withheld",
]
