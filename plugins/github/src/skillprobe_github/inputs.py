"""Turn the Action's inputs into the arguments of `skillprobe run`."""

import os
import shlex
from pathlib import Path

from skillprobe_gateway import APIS
from skillprobe_github.events import base_of_event
from skillprobe_github.workflow import annotate
from skillprobe_runner.collect import YAML, is_skill
from skillprobe_runner.project import suggest
from skillprobe_schema import InputError

_PREFIX = "SKILLPROBE_INPUT_"
_RUN_FLAGS = {
    "provider": "--provider",
    "grader-model": "--grader-model",
    "max-evals-per-skill": "--max-per-skill",
    "mode": "--mode",
    "image": "--image",
    "repeat": "--repeat",
    "shard": "--shard",
    "budget": "--max-cost",
}
_GATE_FLAGS = {
    "pass-threshold": "--pass-threshold",
    "sanity-project-id": "--sanity-project-id",
    "sanity-dataset": "--sanity-dataset",
    "baseline": "--baseline",
}


class Inputs:
    """An empty input is one that was not given. That is also how a fork's pull request sees a secret."""

    def __init__(self) -> None:
        names = [name for name in os.environ if name.startswith(_PREFIX)]
        self._values = {name.removeprefix(_PREFIX).lower().replace("_", "-"): os.environ.pop(name) for name in names}

    def text(self, name: str) -> str:
        return self._values.get(name, "").strip()

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.text(name).splitlines() if line.strip()]

    def is_on(self, name: str) -> bool:
        typed = self.text(name) or "true"
        if typed.lower() not in ("true", "false"):
            raise InputError(f"the input `{name}` must be true or false, not `{typed}`")
        return typed.lower() == "true"

    def export_secrets(self) -> None:
        provider = self.text("provider") or "anthropic"
        if provider not in APIS:
            raise InputError(f"unknown provider `{provider}`. {suggest(provider, ('anthropic', 'openai', 'google'))}")
        for name, variable in (("api-key", APIS[provider].key_variables[0]), ("sanity-token", "SANITY_AUTH_TOKEN")):
            if self.text(name):
                os.environ[variable] = self.text(name)

    def run_arguments(self) -> list[str]:
        paths = self.lines("paths")
        flags = [*self._flags(_RUN_FLAGS), *(f"--model={model}" for model in self.lines("model"))]
        flags += [f"--agent={agent}" for agent in self.lines("agent") or ([] if paths else ["api"])]
        flags += [] if paths else ["--format=expectations"]
        return [*flags, *self._changed_only(), *self._gate(), "--", *(paths or self._skill_eval_tests())]

    def merge_arguments(self) -> list[str]:
        folder = Path(self.text("merge"))
        reports = sorted(map(str, folder.rglob("*.json")))
        if not reports:
            raise InputError(f"the input `merge` must be a folder of the shards' JSON reports: {folder} holds none")
        return [*self._gate(), "--", *reports]

    def _flags(self, table: dict[str, str]) -> list[str]:
        return [f"{flag}={self.text(name)}" for name, flag in table.items() if self.text(name)]

    def _gate(self) -> list[str]:
        flags = ["--github", "--fail-on-regression" if self.is_on("fail-on-regression") else "--no-fail-on-regression"]
        if self.text("sanity-token") or (self.text("sanity-project-id") and os.environ.get("SANITY_AUTH_TOKEN")):
            flags.append("--baseline=sanity")
        elif self.text("sanity-project-id") and not self.text("baseline"):
            annotate("warning", "`sanity-token` is empty, so nothing is compared with Sanity or saved there.")
        try:
            return [*flags, *self._flags(_GATE_FLAGS), *shlex.split(self.text("args"))]
        except ValueError as error:
            raise InputError(f"the input `args` cannot be split into words: {error}") from None

    def _changed_only(self) -> list[str]:
        if not self.is_on("changed-only"):
            return []
        if base := base_of_event():
            return [f"--changed-since={base}", "--allow-empty"]
        annotate("notice", "This event has no earlier commit to compare with, so `changed-only` runs every test.")
        return []

    def _skill_eval_tests(self) -> list[str]:
        top = Path(self.text("skills-path") or "skills")
        tests: list[str] = []
        for folder in _listed(top):
            files = _listed(folder / "tests")
            found = [str(file) for file in files if file.suffix.lower() in YAML and not file.name.startswith(".")]
            if is_skill(folder):
                tests += found
            elif found:
                annotate("warning", f"{folder} has no SKILL.md, so the files in its tests/ are not run.")
        if tests:
            return tests
        raise InputError(f"no skill in `{top}` has a tests/*.yml. Set `skills-path`, or `paths` for other test files.")


def _listed(folder: Path) -> list[Path]:
    """Unlike a glob, this does not take a folder that cannot be read for an empty one."""
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        if isinstance(error, NotADirectoryError) or (isinstance(error, FileNotFoundError) and not folder.is_symlink()):
            return []
        raise InputError(f"cannot look for tests in {folder}: {error.strerror}") from None
