"""A task's settings, as `task.toml` and the frontmatter of `task.md` give them.

A field of type `Any` is only looked at to see that it is there, or is known and changes nothing here.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, convert, field, structs

Seconds = Annotated[float, Meta(gt=0)]
Variables = dict[Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")], str]
NetworkMode = Literal["public", "no-network", "allowlist"]

_OTHER_NAMES = {"sandbox": "environment", "oracle": "solution", "version": "schema_version", "profiles": "profile"}


class Phase(Struct):
    timeout_sec: Seconds | None = None
    user: str | int | None = None
    network_mode: NetworkMode | None = None
    allowed_hosts: Any = None


class AgentPhase(Phase):
    prompt_prefix: str | None = None


class VerifierPhase(Phase):
    env: Variables = {}
    type: str = "test-script"
    service: str = "main"
    environment_mode: str | None = None
    sandbox_mode: str | None = None
    environment: Any = None
    sandbox: Any = None
    collect: Any = None
    reward_range: Any = None
    judge: Any = None
    memory: Any = None
    hardening: Any = None
    pytest_plugins: Any = None


class Environment(Struct):
    docker_image: str | None = None
    build_timeout_sec: Seconds | None = None
    workdir: Annotated[str, Meta(pattern="^/")] | None = None
    env: Variables = {}
    network_mode: NetworkMode | None = None
    allow_internet: bool = True
    skills_dir: str | None = None
    os: str = "linux"
    gpus: int | None = None
    tpu: Any = None
    mcp_servers: Any = None
    healthcheck: Any = None
    setup_commands: Any = None
    allowed_hosts: Any = None
    gpu_types: Any = None
    cpus: Any = None
    memory: Any = None
    memory_mb: Any = None
    storage: Any = None
    storage_mb: Any = None


class Solution(Struct):
    env: Variables = {}
    timeout_sec: Any = None


class Config(Struct):
    agent: AgentPhase = field(default_factory=AgentPhase)
    verifier: VerifierPhase = field(default_factory=VerifierPhase)
    environment: Environment = field(default_factory=Environment)
    solution: Solution = field(default_factory=Solution)
    metadata: dict[str, Any] = {}
    image: str | None = None
    profile: str | list[str] = []
    benchflow: dict[str, Any] = {}
    steps: Any = None
    agents: Any = None
    scenes: Any = None
    user: Any = None
    schema_version: Any = None
    task: Any = None
    name: Any = None
    source: Any = None
    artifacts: Any = None
    reward: Any = None
    multi_step_reward_strategy: Any = None

    def network_of(self, phase: Phase) -> NetworkMode:
        usual: NetworkMode = "public" if self.environment.allow_internet else "no-network"
        return phase.network_mode or self.environment.network_mode or usual


def parse_config(given: Mapping[str, Any]) -> tuple[Config, list[str]]:
    """Return the settings and the unknown keys. Raises `ValueError` for a value of the wrong kind."""
    # `verifier: verifier/` only names the usual folder.
    kept = {key: value for key, value in given.items() if value not in (None, key, f"{key}/")}
    for other, usual in _OTHER_NAMES.items():
        if other in kept and usual in kept and usual != "schema_version":
            raise ValueError(f"`{other}` and `{usual}` mean the same. Keep one")
    named = {_OTHER_NAMES.get(key, key): value for key, value in kept.items()}
    config = convert(named, Config, strict=False)
    return config, list(_unknown_keys(named, config))


def _unknown_keys(given: Mapping[str, Any], parsed: Struct) -> Iterator[str]:
    known = structs.asdict(parsed)
    for key, value in given.items():
        if key not in known:
            yield key
        elif isinstance(known[key], Struct):
            yield from (f"{key}.{inner}" for inner in _unknown_keys(value, known[key]))
