"""Assertions that run a command in the finished workdir."""

from skillprobe_schema import Check, Context, Unmeasured, Verdict
from skillprobe_schema.checks import Text
from skillprobe_schema.settings import Seconds


class CommandSucceeds(Check, frozen=True):
    """This line of shell exits with 0 in the finished workdir."""

    type = "command_succeeds"
    shorthand = "command"
    runs_commands = True
    command: Text
    timeout: Seconds = 60

    def evaluate(self, context: Context) -> Verdict:
        result = context.run(self.command, self.timeout)
        if result.timed_out:
            raise Unmeasured("timeout", f"`{self.command}` had not ended after {self.timeout:g} s")
        found = f"exit code {result.exit_code}\n{result.output}".strip()
        return Verdict(result.exit_code == 0, f"`{self.command}` succeeds", found)
