"""Warnings about tests that are valid, but prove less than their author may think."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from skillprobe_runner.checks import single_checks
from skillprobe_runner.grade import context_for
from skillprobe_schema import paths
from skillprobe_schema.crashes import CRASHES
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.files import FileEntry, Files, Survey
from skillprobe_schema.problems import Problem
from skillprobe_schema.scenario import Scenario


def advise(scenarios: Sequence[Scenario]) -> Iterator[Problem]:
    own = [scenario for scenario in scenarios if scenario.format == "skillprobe"]
    trapped = {scenario.subject for scenario in own if scenario.kind == "trap"}
    for scenario in own:
        if scenario.subject not in trapped:
            trapped.add(scenario.subject)
            advice = "Add one with `kind: trap`, which plants something for the skill to notice."
            yield _warning(scenario, f"`{scenario.subject}` has only happy-path scenarios. {advice}")
        if _passes_untouched(scenario):
            advice = "Add one that needs its work, such as `output_contains`."
            yield _warning(scenario, f"every check of `{scenario.name}` would hold if the agent did nothing. {advice}")


def _warning(scenario: Scenario, message: str) -> Problem:
    return Problem(severity="warning", file=str(scenario.source), line=scenario.line, message=message)


def _passes_untouched(scenario: Scenario) -> bool:
    # A `/name` prompt loads the skill whatever the agent does next.
    typed = {prompt.split()[0][1:] for prompt in scenario.prompts if prompt.startswith("/")}
    evidence = Evidence(turns=1, skills_used=[skill.name for skill in scenario.skills if typed & skill.names])
    context = context_for(scenario, evidence, _Untouched(scenario))
    try:
        return all(any(part.evaluate(context).passed for part in single_checks([check])) for check in scenario.checks)
    except CRASHES:  # Some checks need a real trial; a broken one is reported when it meets one.
        return False


class _Untouched(Files):
    """The fixture as declared. It is listed only if a check looks, since most scenarios are settled before that."""

    def __init__(self, scenario: Scenario) -> None:
        self._fixture = scenario.fixture
        self._listed = False

    def survey(self, pattern: str, *, only_files: bool = False) -> Survey:
        if self._fixture.setup or self._fixture.services or (self._fixture.git and ".git" in pattern):
            raise LookupError("only a real trial can tell what the set-up makes")
        if not self._listed:
            self._list()
        return super().survey(pattern, only_files=only_files)

    def _list(self) -> None:
        from skillprobe_sandbox.copying import walk

        sources: dict[str, Path | str] = {}
        for source, to in self._fixture.copies:
            sources |= {paths.normalize(f"{to}/{name}".replace(":/", ":", 1)): real for name, real in walk(source)}
        sources |= self._fixture.files
        entries = {folder: FileEntry("folder") for path in sources for folder in paths.lineage(path)}
        entries |= {
            path: FileEntry("file") for path, item in sources.items() if isinstance(item, str) or item.is_file()
        }

        def read(path: str) -> bytes | BinaryIO:
            source = sources[path]
            return source.encode() if isinstance(source, str) else source.open("rb")

        super().__init__(entries, read)
        self._listed = True
