"""The check that runs a task's verifier."""

import re
import shlex

from skillprobe_harbor.rewards import REWARD_JSON, REWARD_TEXT, parse_reward
from skillprobe_harbor.scripts import as_root, bring_in, run_script
from skillprobe_schema import Check, Context, GuestShell, ProjectFile, Unmeasured, Verdict

_SHOWN_LINES = 20
_KILLED = (-9, 137)
# Most verifiers install pytest first, and write 0 whatever then goes wrong.
_NOT_INSTALLED = re.compile(
    r"^.*(?:\b(?:pytest|uvx?|pip3?|python3?|curl): (?:command )?not found|No module named '?pytest'?$"
    r"|pytest: error: unrecognized arguments|error: Failed to (?:fetch|download)|Failed to download `).*",
    re.MULTILINE,
)
_TESTS_RAN = re.compile(r"test session starts|\b\d+ (?:passed|failed|errors?)\b|^Ran \d+ tests?", re.MULTILINE)


class Verifier(Check, frozen=True, omit_defaults=True):
    """The task's verifier gives the full reward."""

    type = "harbor_verifier"
    runs_commands = True
    folder: ProjectFile
    timeout: float
    command: str | None = None
    """From `verifier.md`. Unlike the usual `test.sh`, it starts in the verifier's folder."""
    user: str | None = None
    env: dict[str, str] = {}

    def evaluate(self, context: Context) -> Verdict:
        if context.guest is None:
            raise Unmeasured("unsupported", "the verifier needs the task's container, which exists only during a run")
        output = self._run(context.guest)
        end = "\n".join(output.splitlines()[-_SHOWN_LINES:]).strip()
        said = f"The verifier's output ends:\n{end}" if end else "The verifier printed nothing."
        reward = parse_reward(_read(context.guest, REWARD_JSON), _read(context.guest, REWARD_TEXT))
        if reward is None:
            raise Unmeasured("check_crashed", f"the verifier wrote no reward to {REWARD_TEXT}. {said}")
        if reward <= 0 and (lack := _NOT_INSTALLED.search(output)) and not _TESTS_RAN.search(output):
            raise Unmeasured("unsupported", f"the verifier could not start its tests: {lack[0].strip()}\n{said}")
        notes = (f"partial reward: {reward}",) if 0 < reward < 1 else ()
        return Verdict(reward == 1, "the verifier gives a reward of 1", f"a reward of {reward:g}. {said}", notes=notes)

    def _run(self, guest: GuestShell) -> str:
        place = f"/{self.folder}"
        # A task that was converted from the older layout may still look under /tests.
        alias = f"{{ [ -e /tests ] || ln -s {place} /tests; }}"
        program = shlex.split(self.command)[0] if self.command else "test.sh"
        bring_in(guest, self.folder.path, place, program, then=f"{alias} && rm -rf {REWARD_JSON} {REWARD_TEXT}")
        line = f"cd {place} && {self.command}" if self.command else f"{place}/test.sh"
        result = run_script(guest, line, self.env, self.timeout, self.user)
        # Either way, a reward that is there may be the 0 that a script starts from.
        if result.timed_out:
            raise Unmeasured("timeout", f"the verifier had not ended after {self.timeout:g} s")
        if result.exit_code in _KILLED:
            raise Unmeasured("check_crashed", "the verifier was killed, perhaps for want of memory")
        return result.output


def _read(guest: GuestShell, path: str) -> str | None:
    result = as_root(guest, f"[ -f {path} ] || exit 44; cat {path}")
    if result.exit_code not in (0, 44):
        raise Unmeasured("crash", f"{path} could not be read: {result.output.strip()}")
    return None if result.exit_code else result.output
