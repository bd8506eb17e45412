"""Which of a skill's references were read, and which of its scripts were run, by which scenarios."""

import re
from collections import Counter
from pathlib import Path

from skillprobe_runner.checks import compact_json
from skillprobe_runner.collect import path_label
from skillprobe_runner.project import Project
from skillprobe_runner.store import walk
from skillprobe_runner.trial import tested_skills
from skillprobe_schema import Analyser, CoveredFile, FinishedRun, Scenario, TrialResult

SCRIPT_SUFFIXES = frozenset({".py", ".sh", ".bash", ".zsh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1"})

_NOT_FOR_THE_AGENT = re.compile(r"(^|/)(\.|node_modules/)|^(SKILL\.md$|README|LICEN[CS]E|CHANGELOG|agents/openai)")
_VIEWERS = frozenset({"cat", "head", "tail", "less", "more", "grep", "rg", "sed", "wc", "ls", "file", "nl", "chmod"})


class CoverageCounter(Analyser):
    def analyse(self, run: FinishedRun) -> None:
        """Count the coverage. Merged shards have nothing to count: their own lists are joined."""
        covered: dict[tuple[str, str], CoveredFile] = {}
        for file in run.report.coverage:
            joined = covered.setdefault((file.skill, file.path), file)
            joined.scenarios = list(dict.fromkeys([*joined.scenarios, *file.scenarios]))
        listed: dict[Path, dict[str, bool]] = {}
        labels = _labels([trial.scenario for trial, _ in run.finished if trial.variant == "default"], run.root)
        for trial, result in run.finished:
            is_own = trial.variant == "default" and trial.calls_model
            if result.measured and is_own and trial.scenario.should_trigger is None:
                for scenario in tested_skills(trial.scenario):
                    assert scenario.skill
                    if scenario.skill.path not in listed:
                        listed[scenario.skill.path] = skill_files(scenario)
                    # Among a plugin's skills, a file's name alone does not tell whose it is.
                    is_in_play = bool(trial.scenario.skill) or scenario.skill.name in result.skills_used
                    label = scenario.subject if trial.scenario.skill else labels[scenario.skill.path]
                    for path, is_script in listed[scenario.skill.path].items():
                        blank = CoveredFile(label, path, "script" if is_script else "reference", [])
                        users = covered.setdefault((label, path), blank).scenarios
                        if is_in_play and (_ran if is_script else _opened)(result, path) and scenario.name not in users:
                            users.append(scenario.name)
        run.report.coverage = list(covered.values())


def _labels(scenarios: list[Scenario], root: Path) -> dict[Path, str]:
    """What each skill goes by. One that is tested only through its plugin has no label yet."""
    skills = {item.skill.path: item.skill.name for each in scenarios for item in tested_skills(each) if item.skill}
    uses = Counter(skills.values())
    labels = {path: path_label(name, path, Project(root)) if uses[name] > 1 else name for path, name in skills.items()}
    return labels | {item.skill.path: item.subject for item in scenarios if item.skill}


def skill_files(scenario: Scenario) -> dict[str, bool]:
    """Return the files that the skill offers the agent, and whether each is a script."""
    if scenario.skill is None:
        return {}
    top = scenario.skill.path.resolve()
    # A link to another of its files is that file under a second name.
    found = (
        (name, real) for name, real in walk(top, scenario.withheld) if real == top / name or top not in real.parents
    )
    return {name: _is_script(real) for name, real in found if real.is_file() and not _NOT_FOR_THE_AGENT.search(name)}


def _is_script(file: Path) -> bool:
    with file.open("rb") as opened:
        return file.suffix in SCRIPT_SUFFIXES or opened.read(2) == b"#!"


def _opened(result: TrialResult, path: str) -> bool:
    if result.opened_files is not None:
        return path in result.opened_files
    return any(names_file(compact_json(call.input), path) for call in result.tool_calls if not call.refused)


def _ran(result: TrialResult, path: str) -> bool:
    """Say whether a script was run, not just read. One opened with no call naming it was run by another."""
    if not _opened(result, path):
        return False
    calls = [call for call in result.tool_calls if not call.refused and names_file(compact_json(call.input), path)]
    lines = [str(call.input.get("command", "")) for call in calls if call.name == "Bash"]
    commands = [part for line in lines for part in re.split(r"[;&|\n]", line) if names_file(part, path)]
    return not calls or any(command.split()[0] not in _VIEWERS for command in commands)


def names_file(text: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(Path(path).name)}(?![\w-])", text))
