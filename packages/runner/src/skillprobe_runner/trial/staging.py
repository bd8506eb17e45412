"""Fill a trial's workspace with its fixture and its skills."""

from collections.abc import Callable
from pathlib import Path

from skillprobe_runner.collect import fixture_exclusions
from skillprobe_runner.stubs import InstalledStubs
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.copying import fix_dates
from skillprobe_schema import Trial, Unmeasured
from skillprobe_schema.agents import Agent, Workspace
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import Skill

_GIT_COMMIT = (
    "git init --quiet --template= && git symbolic-ref HEAD refs/heads/main && mkdir -p .git/hooks .git/info"
    " && git -c core.autocrlf=false add --all && git commit --quiet --allow-empty --message 'Initial commit'"
)


def stage(
    trial: Trial, agent: Agent, workspace: Workspace, stubs: InstalledStubs, checkpoint: Callable[[], None]
) -> None:
    """`checkpoint` raises once the trial has been stopped."""
    scenario = trial.scenario
    try:
        _seed(scenario, agent, workspace)
    except (OSError, SandboxError) as error:
        raise Unmeasured("crash", f"the fixture could not be set up: {error}") from None
    fix_dates(workspace.home)

    def run(command: str, name: str) -> None:
        checkpoint()
        result = workspace.run(command, timeout=trial.settings.timeout)
        checkpoint()
        if result.timed_out:
            raise Unmeasured("timeout", f"{name} had not ended after {trial.settings.timeout:g} s")
        if result.exit_code:
            raise Unmeasured("crash", f"{name} failed with exit code {result.exit_code}:\n{result.output}")

    # Before the stubs, since git may be one of them.
    if scenario.fixture.git:
        run(_GIT_COMMIT, "`fixture.git`")
    stubs.install()
    for command in scenario.fixture.setup:
        run(command, f"the set-up command `{command}`")
    stubs.begin_run()


def skill_folder(skill: Skill, scenario: Scenario, agent: Agent) -> str:
    """The `home:` path of a skill's installed copy."""
    for plugin in scenario.plugins:
        if plugin.name == skill.plugin:
            return f"{agent.plugin_folder(plugin)}/{skill.path.relative_to(plugin.path).as_posix()}".removesuffix("/.")
    return f"{agent.skills_folder}/{skill.name}"


def _seed(scenario: Scenario, agent: Agent, workspace: Workspace) -> None:
    for source, destination in scenario.fixture.copies:
        workspace.copy(source, destination, exclude=fixture_exclusions(source, scenario))
    for name, text in scenario.fixture.files.items():
        workspace.write(name, text)
    for plugin in scenario.plugins:
        workspace.copy(plugin.path, agent.plugin_folder(plugin), exclude=scenario.withheld)
    for skill in scenario.skills:
        if skill.plugin is None:
            _install(skill, skill_folder(skill, scenario, agent), scenario.withheld, workspace)


def _install(skill: Skill, folder: str, withheld: frozenset[Path], workspace: Workspace) -> None:
    rewritten = {(skill.path / "SKILL.md").resolve()} if skill.renamed else set()
    workspace.copy(skill.path, folder, exclude=withheld | rewritten)
    for extra in skill.extras:
        workspace.copy(extra, f"{folder}/{extra.name}", exclude=withheld)
    if skill.renamed:
        workspace.write(f"{folder}/SKILL.md", skill.source)
