"""Assertions that run a command in the finished workdir."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType, field

from skillprobe_runner.checks.any_of import single_checks
from skillprobe_schema import Check, Context, Unmeasured, Verdict, paths
from skillprobe_schema.checks import Text
from skillprobe_schema.project_files import ProjectPath, located
from skillprobe_schema.settings import Seconds


def _destination(typed: str) -> str:
    """A final `/` stays, since it says that a file goes into that folder, whether or not the agent made it."""
    path = paths.normalize(typed)
    return f"{path}/" if typed.endswith(("/", "\\")) and paths.split(path)[1] else path


class HiddenFiles(Struct, frozen=True):
    """A file or folder of the project's that the agent never sees. It is copied in just before the command runs."""

    shorthand = "source"
    source: ProjectPath = field(name="from")
    """The file, or the folder whose contents are copied."""
    to: Annotated[str, Meta(min_length=1, extra={"validate": _destination})] = "ws:"
    """Where it goes, over whatever is there. A file goes into a path that ends in `/`."""


class CommandSucceeds(Check, frozen=True):
    """This line of shell exits with 0 in the finished workdir. Commands run after all other checks, in order."""

    type = "command_succeeds"
    shorthand = "command"
    runs_commands = True
    command: Text
    """The line of shell. It is isolated like the agent."""
    timeout: Seconds = 60
    """Seconds that it may take. Running out is an `error`."""
    copy: tuple[HiddenFiles, ...] | UnsetType = UNSET
    """Hidden tests: files that the agent never sees. They are copied in first, and stay for later commands."""

    def evaluate(self, context: Context) -> Verdict:
        for hidden in self.copy or ():
            source = located(hidden.source)
            name = source.name if hidden.to.endswith("/") and source.is_file() else ""
            context.copy_in(source, (hidden.to + name).removesuffix("/"))
        result = context.run(self.command, self.timeout)
        if result.timed_out:
            raise Unmeasured("timeout", f"`{self.command}` had not ended after {self.timeout:g} s")
        found = f"exit code {result.exit_code}\n{result.output}".strip()
        return Verdict(result.exit_code == 0, f"`{self.command}` succeeds", found)


def hidden_files(checks: Iterable[Check]) -> frozenset[Path]:
    """The real paths of all that these checks copy in."""
    commands = (check for check in single_checks(checks) if isinstance(check, CommandSucceeds))
    return frozenset(located(hidden.source).resolve() for check in commands for hidden in check.copy or ())
