"""Fill a trial's workspace with its fixture and its skills."""

from collections.abc import Callable, Sequence
from pathlib import Path

from skillprobe_runner.collect import fixture_exclusions
from skillprobe_runner.requirements import require_in_image
from skillprobe_runner.stubs import InstalledStubs, keep_first_on_path
from skillprobe_runner.trial.services import Services
from skillprobe_sandbox import Sandbox, SandboxError
from skillprobe_sandbox.copying import fix_dates
from skillprobe_sandbox.leftovers import LEFT_RUNNING, watched
from skillprobe_sandbox.linking import lay_out
from skillprobe_schema import GuestWorkspace, Trial, Unmeasured
from skillprobe_schema.agents import Agent
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import PLUGIN_MANIFEST, Plugin, Skill
from skillprobe_schema.workspaces import Workspace

_GIT_COMMIT = (
    "git init --quiet --template= && git symbolic-ref HEAD refs/heads/main && mkdir -p .git/hooks .git/info"
    " && git -c core.autocrlf=false add --all && git commit --quiet --allow-empty --message 'Initial commit'"
)


def stage(
    trial: Trial,
    agent: Agent,
    workspace: Workspace,
    stubs: InstalledStubs,
    services: Services,
    bins: Sequence[Path],
    checkpoint: Callable[[], None],
    warn: Callable[[str], None],
) -> None:
    """`bins` hold the required packages' programs. `checkpoint` raises once the trial has been stopped."""
    scenario = trial.scenario
    try:
        _seed(scenario, agent, workspace)
        keep_first_on_path(workspace, [str(folder) for folder in bins])
    except (OSError, SandboxError) as error:
        raise Unmeasured("crash", f"the fixture could not be set up: {error}") from None
    fix_dates(workspace.home)

    if isinstance(workspace, GuestWorkspace):
        require_in_image(scenario, workspace)

    def run(command: str | Sequence[str], name: str) -> bool:
        """Return whether it left a process running."""
        checkpoint()
        result = workspace.run(command, timeout=trial.settings.timeout)
        checkpoint()
        if result.timed_out:
            raise Unmeasured("timeout", f"{name} had not ended after {trial.settings.timeout:g} s")
        if result.exit_code:
            raise Unmeasured("crash", f"{name} failed with exit code {result.exit_code}:\n{result.output}")
        return getattr(result, "left_running", LEFT_RUNNING in result.output)

    # Before the stubs, since git may be one of them.
    if scenario.fixture.git:
        run(_GIT_COMMIT, "`fixture.git`")
    stubs.install()
    for command in scenario.fixture.setup:
        name = f"the set-up command `{command}`"
        if run(watched(command) if isinstance(workspace, Sandbox) else command, name):
            warn(f"{name} left a background process, which was ended with it. Start a server in `fixture.services`.")
    services.start()
    stubs.begin_run()


def skill_folder(skill: Skill, scenario: Scenario, agent: Agent) -> str:
    """The `home:` path of a skill's installed copy."""
    for plugin in scenario.plugins:
        if plugin.name == skill.plugin:
            return f"{agent.plugin_folder(plugin)}/{skill.path.relative_to(plugin.path).as_posix()}".removesuffix("/.")
    return f"{agent.skills_folder}/{skill.name}"


def install_copy(source: Path, destination: Path, scenario: Scenario) -> None:
    """Copy one of the scenario's skills or plugins to a folder on this machine, as a trial would get it."""
    lay_out(source, scenario.withheld, scenario.linked).write(destination)


def _seed(scenario: Scenario, agent: Agent, workspace: Workspace) -> None:
    for source, destination in scenario.fixture.copies:
        workspace.copy(source, destination, exclude=fixture_exclusions(source, scenario))
    for name, text in scenario.fixture.files.items():
        workspace.write(name, text)
    for plugin in scenario.plugins:
        _install_plugin(plugin, agent.plugin_folder(plugin), scenario, workspace)
    for skill in scenario.skills:
        if skill.plugin is None:
            _install_skill(skill, skill_folder(skill, scenario, agent), scenario, workspace)


def _install_plugin(plugin: Plugin, folder: str, scenario: Scenario, workspace: Workspace) -> None:
    _copy(plugin.path, folder, scenario, workspace)
    if manifest := plugin.written_manifest:
        workspace.write(f"{folder}/{PLUGIN_MANIFEST}", manifest)
    if plugin.only_listed:
        # Given a folder, the agent loads all of `skills/`, where a marketplace would have it load only some.
        listed = {skill.path for skill in plugin.skills}
        for file in workspace.path(folder).glob("skills/*/SKILL.md"):
            if plugin.path / "skills" / file.parent.name not in listed:
                (file.parent if file.parent.is_symlink() else file).unlink(missing_ok=True)


def _install_skill(skill: Skill, folder: str, scenario: Scenario, workspace: Workspace) -> None:
    _copy(skill.path, folder, scenario, workspace)
    for extra in skill.extras:
        _copy(extra, f"{folder}/{extra.name}", scenario, workspace)
    if skill.renamed:
        workspace.write(f"{folder}/SKILL.md", skill.source)


def _copy(source: Path, folder: str, scenario: Scenario, workspace: Workspace) -> None:
    layout = lay_out(source, scenario.withheld, scenario.linked)
    if layout.is_plain or not (scenario.keeps_links or layout.unfollowed):
        workspace.copy(source, folder, exclude=scenario.withheld)
    else:
        layout.write(workspace.path(folder))
