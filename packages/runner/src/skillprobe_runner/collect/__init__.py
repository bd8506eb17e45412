"""From test files to scenarios."""

from skillprobe_runner.collect.collection import collect, name_with_source
from skillprobe_runner.collect.discovery import CASE_FILE, DEFAULT_FOLDER, PROMPT_FILE, YAML
from skillprobe_runner.collect.loading import Collection, read_markdown
from skillprobe_runner.collect.locations import (
    PLUGIN_MANIFEST,
    Locator,
    chosen_skill,
    is_skill,
    nearest_skill,
    read_plugin,
)
from skillprobe_runner.collect.scenario_file import (
    Argument,
    FixtureEntry,
    Prompt,
    ScenarioFile,
    SkillEntry,
    fixture_path,
    folder_name,
)
from skillprobe_runner.collect.scenario_loader import ScenarioLoader, find_fixture, find_rivals
from skillprobe_runner.collect.stub_entries import check_schema
from skillprobe_runner.collect.withholding import fixture_exclusions, with_tests_withheld

__all__ = [
    "CASE_FILE",
    "DEFAULT_FOLDER",
    "PLUGIN_MANIFEST",
    "PROMPT_FILE",
    "YAML",
    "Argument",
    "Collection",
    "FixtureEntry",
    "Locator",
    "Prompt",
    "ScenarioFile",
    "ScenarioLoader",
    "SkillEntry",
    "check_schema",
    "chosen_skill",
    "collect",
    "find_fixture",
    "find_rivals",
    "fixture_exclusions",
    "fixture_path",
    "folder_name",
    "is_skill",
    "name_with_source",
    "nearest_skill",
    "read_markdown",
    "read_plugin",
    "with_tests_withheld",
]
