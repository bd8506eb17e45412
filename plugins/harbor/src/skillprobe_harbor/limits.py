"""What a task may ask for that cannot be given here. Without it a verdict would be false, so the task is skipped."""

import re
from collections.abc import Iterator

from skillprobe_harbor.dockerfile import last_instruction
from skillprobe_harbor.rewards import REWARD_JSON, REWARD_TEXT
from skillprobe_harbor.task import Task
from skillprobe_harbor.variables import asked_of_machine

_COMPOSE_FILES = ("docker-compose.yaml", "docker-compose.yml")
_ORCHESTRATION = ("verifier", "oracle", "prompt", "teams", "nudges", "runtime_policy", "environment")
_NO_ENTRYPOINT = re.compile(r'\[\s*(""\s*)?\]')
# The agent has a HOME of its own, so of all that the image's holds, it finds only the skills there.
_IN_HOME = re.compile(r"(?:(?<![\w/])~(?=/)|\$HOME\b|\$\{HOME\})(?!/\.\w+/skills)")


def unmet_needs(task: Task) -> list[str]:
    return [*_of_the_container(task), *_of_the_agent(task), *_of_the_verifier(task)]


def _of_the_container(task: Task) -> Iterator[str]:
    config, environment = task.config, task.config.environment
    networks = {config.network_of(config.agent), config.network_of(config.verifier)}
    entrypoint = last_instruction(task.dockerfile, "ENTRYPOINT")
    uploads = not task.dockerfile and task.reference and set(task.environment.glob("*")) - {task.skills}
    needs = {
        "the services of a Compose file": any((task.environment / name).exists() for name in _COMPOSE_FILES),
        "its ENTRYPOINT to be run": not _NO_ENTRYPOINT.fullmatch(entrypoint or "[]"),
        "a `healthcheck`": environment.healthcheck,
        "`setup_commands`": environment.setup_commands,
        "a GPU or TPU": environment.gpus or environment.tpu,
        f"a {environment.os} container": environment.os.lower() != "linux",
        "a network that allows only some hosts": "allowlist" in networks,
        "one network for the agent and another for the verifier": networks == {"public", "no-network"},
        "files to be copied into a prebuilt image": uploads,
        "skills that are only in its image (`skills_dir`)": environment.skills_dir and not task.skills.is_dir(),
    }
    yield from (what for what, is_needed in needs.items() if is_needed)
    asked = asked_of_machine(environment.env) + asked_of_machine(config.verifier.env)
    yield from (f"this machine's variable {name}" for name in dict.fromkeys(asked))


def _of_the_agent(task: Task) -> Iterator[str]:
    config = task.config
    profiles = [config.profile] if isinstance(config.profile, str) else config.profile
    needs = {
        "several `steps`": config.steps,
        "several roles, scenes or a simulated user": config.agents or config.scenes or config.user,
        "the image's HOME for the agent (its instruction names `~` or $HOME)": _IN_HOME.search(task.prompt),
        "MCP servers": config.environment.mcp_servers,
        **{f"the profile `{name}`": name != "harbor-compatible" for name in profiles},
        **{f"`benchflow.{key}`": config.benchflow.get(key) for key in _ORCHESTRATION},
    }
    return (what for what, is_needed in needs.items() if is_needed)


def _of_the_verifier(task: Task) -> Iterator[str]:
    verifier, kind = task.config.verifier, task.strategy.get("type", "script")
    is_separate = "separate" in (verifier.environment_mode, verifier.sandbox_mode) or verifier.service != "main"
    usual = {"reward_text": REWARD_TEXT, "reward_json": REWARD_JSON}
    needs = {
        "another container for its verifier": is_separate or (verifier.environment, verifier.sandbox) != (None, None),
        "`verifier.collect`": verifier.collect,
        f"a verifier of the type `{verifier.type}`": verifier.type != "test-script",
        f"a verifier of the type `{kind}`": kind != "script",
        "a `reward_range` of its own": verifier.reward_range,
        "its reward in another file": any(task.outputs.get(key, path) != path for key, path in usual.items()),
    }
    return (what for what, is_needed in needs.items() if is_needed)
