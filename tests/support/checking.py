"""Checks as a scenario spells them, run on what a line of shell left in a real sandbox."""

import contextlib
from pathlib import Path

import yaml
from msgspec import structs

from skillprobe_runner.checks.built_in import BUILT_IN
from skillprobe_runner.checks.git import GitCommit
from skillprobe_runner.grade.evaluation import context_for, run_checks
from skillprobe_runner.stubs.installation import InstalledStubs
from skillprobe_runner.trial.check_commands import CheckCommands
from skillprobe_runner.trial.commits import CommitLog
from skillprobe_runner.trial.file_changes import FileChangeTracker
from skillprobe_sandbox import Sandbox
from skillprobe_schema import Agent, Check, Files, Scenario, Stubs
from skillprobe_schema.decoding import Decoder
from skillprobe_schema.documents import parse_yaml_document
from skillprobe_schema.evidence import Evidence

SCENARIO = Scenario(name="case", source=Path("case.yaml"), skill=None, prompt="go", checks=())


def decoded(check, more=()):
    """The check and the messages about it. It is given as YAML, or as the data that YAML would hold."""

    decoder = Decoder("case.yaml", {kind.type: kind for kind in (*BUILT_IN, *more)})
    text = check if isinstance(check, str) else yaml.safe_dump(check)
    value = decoder.decode(parse_yaml_document(text, Path("case.yaml")).root, Check, "assert")
    return value, [problem.message for problem in decoder.problems]


def result_of(check, context, *, more=(), judges=True):
    value, problems = decoded(check, more)
    assert value is not None, problems
    return run_checks([value], [context], {}, judges=judges)[0]


def context_with(files=None, **evidence):
    return context_for(SCENARIO, Evidence(**evidence), files or Files({}, bytes))


@contextlib.contextmanager
def after(work, *, before="", stubs=None):
    """The context of a trial whose fixture is `before` and whose agent ran `work`."""

    scenario, agent = structs.replace(SCENARIO, stubs=stubs or Stubs(), checks=(GitCommit(),)), Agent()
    with Sandbox() as box, contextlib.closing(InstalledStubs(scenario, agent, box)) as installed:
        installed.install()
        assert box.run(f"set -e\n{before}").exit_code == 0
        commits = CommitLog(scenario, box)
        tracker = FileChangeTracker(box, agent, lambda: lambda: None)
        done = box.run(f"set -e\n{work}")
        assert done.exit_code == 0, done.output
        changes, files = tracker.finish()
        commands = CheckCommands(box, installed, changes)
        yield context_for(
            scenario,
            Evidence(changes=changes, commits=commits.take()),
            files,
            run=commands.run,
            copy_in=commands.copy_in,
        )
