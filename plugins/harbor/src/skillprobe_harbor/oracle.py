"""`--agent oracle`: the task's own reference solution, which shows that the task can be passed here."""

import hashlib
from pathlib import Path

from skillprobe_harbor.scripts import bring_in, run_script, why_not_runnable
from skillprobe_harbor.task import FORMAT, Task, read_task
from skillprobe_harbor.variables import asked_of_machine, with_defaults
from skillprobe_schema import Agent, GuestWorkspace, Job, Message, ToolCall, Transcript, Trial

_SCRIPT = "solve.sh"


class Oracle(Agent):
    name = "oracle"
    calls_model = False

    def api(self, trial: Trial) -> str:
        return trial.settings.provider

    def programs(self) -> list[Path]:
        return []

    def unsupported(self, trial: Trial) -> str | None:
        if trial.scenario.format != FORMAT:
            return "the agent `oracle` runs a Harbor task's reference solution, and this scenario is no such task"
        task = _task_of(trial)
        if asked := asked_of_machine(task.config.solution.env):
            return f"the reference solution needs this machine's variable {asked[0]}, which a task is not given"
        why = why_not_runnable(task.solution / _SCRIPT)
        return why and f"{task.solution.name}/{_SCRIPT}: {why}"

    def shown_to_model(self, trial: Trial) -> dict[str, str]:
        """With no model this serves only `--resume`, which must not keep the result of another solution."""
        if trial.scenario.format != FORMAT:
            return {}
        task = _task_of(trial)
        digest = hashlib.sha256(repr(task.config.solution).encode())
        for file in filter(Path.is_file, sorted(task.solution.rglob("*"))):
            digest.update(repr(file.relative_to(task.solution).parts).encode() + file.read_bytes())
        return {"the reference solution": digest.hexdigest()}

    def run(self, job: Job) -> Transcript:
        task, guest = _task_of(job.trial), job.workspace
        assert isinstance(guest, GuestWorkspace)
        place = f"/{task.solution.name}"
        bring_in(guest, task.solution, place, _SCRIPT)
        script = f"{place}/{_SCRIPT}"
        env = {"DEBIAN_FRONTEND": "noninteractive", **with_defaults(task.config.solution.env)}
        job.begin()
        result = run_script(guest, script, env, None)
        # As in Harbor, the verifier decides, however the script ended.
        ending = f"{script} ended with exit code {result.exit_code}"
        last_line = result.output.strip().rpartition("\n")[2]
        return Transcript(
            output=ending,
            messages=[Message("user", task.prompt), Message("assistant", ending, after_calls=1)],
            tool_calls=[ToolCall("Bash", {"command": script}, result=result.output, failed=bool(result.exit_code))],
            warnings=[f"{ending}: {last_line}".removesuffix(": ")] if result.exit_code and not job.stopped() else [],
        )


def _task_of(trial: Trial) -> Task:
    return read_task(trial.scenario.source.parent)
