"""Have an agent that unpacks itself do so once, into the cache, and not in each trial."""

import logging
from collections.abc import Sequence
from pathlib import Path

from skillprobe_runner.inputs.programs import program_digest
from skillprobe_runner.requirements import cache
from skillprobe_runner.requirements.provider import Caller
from skillprobe_sandbox import Confinement, Sandbox, SandboxError
from skillprobe_sandbox.locks import holding
from skillprobe_schema import Agent

_UNPACK_SECONDS = 120
_log = logging.getLogger(__name__)


class Unpacker:
    """One for a run. Safe to use from several threads."""

    def __init__(self, hidden: Sequence[Path], *, confined: bool) -> None:
        self._hidden, self._confined = hidden, confined
        self._failed: set[str] = set()

    def folder(self, agent: Agent, programs: Sequence[Path], caller: Caller) -> Path | None:
        """None if it unpacks nothing, or if that failed. Its trials then do it for themselves, which is only slower."""
        if not agent.unpack_variable:
            return None
        folder = cache.environments_folder().with_name("agents") / f"{agent.name}-{program_digest(programs[0])}"
        if cache.is_whole(folder):
            return folder
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with holding(folder.with_name(f"{folder.name}.lock"), caller.refuse_if_cancelled):
                if agent.name not in self._failed and not cache.is_whole(folder):
                    self._unpack(agent.unpack_variable, programs, folder, caller)
        except (OSError, SandboxError) as error:
            _log.info("%s could not be unpacked into %s: %s", agent.name, folder, error)
            self._failed.add(agent.name)
        return None if agent.name in self._failed else folder

    def _unpack(self, variable: str, programs: Sequence[Path], folder: Path, caller: Caller) -> None:
        # With no network, it cannot fetch a later version of itself.
        with Sandbox(confinement=Confinement(self._hidden, programs, only_ports=()) if self._confined else None) as box:
            caller.new_attempt(box)
            built = box.workdir / "unpacked"
            result = box.run(
                [str(programs[0]), "--version"], env={variable: box.inside(built)}, timeout=_UNPACK_SECONDS
            )
            caller.refuse_if_cancelled()
            if result.exit_code or result.timed_out or not built.is_dir():
                raise SandboxError(result.output.strip())
            cache.publish(built, folder)
        _log.info("unpacked %s into %s", programs[0], folder)
