"""What each turn of a conversation did, and the files as it left them."""

import contextlib
import functools
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from skillprobe_gateway.session import Exchange
from skillprobe_runner.trial.commits import CommitLog
from skillprobe_runner.trial.file_changes import FileChangeTracker, TimeLimit
from skillprobe_runner.trial.work import tokens_of
from skillprobe_sandbox.permissions import granted, open_file, open_without_atime
from skillprobe_sandbox.snapshots import MAX_READ_BYTES, Snapshot, blocks
from skillprobe_sandbox.temp_folders import TempFolder
from skillprobe_schema import Unmeasured
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Change, Message, Transcript, Turn
from skillprobe_schema.files import Files
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.workspaces import Workspace

_LOOKS = 10
_LIMIT = f" (the size limit is {MAX_READ_BYTES / 1e6:,.0f} MB)"


class TurnFiles(Struct):
    """A copy of HOME, with the workdir in it, made as a turn ended."""

    home: Path
    files: Files
    snapshot: Snapshot
    is_whole: bool


class TurnLog:
    """Keeps what each turn did. Turns are graded at the very end, so that no check can affect a later one."""

    def __init__(self, scenario: Scenario, workspace: Workspace, agent: Agent, time_limit: TimeLimit) -> None:
        self.turns: list[Turn] = []
        self.copies: dict[int, TurnFiles] = {}
        """For each turn that has checks, but the last."""
        self._scenario, self._workspace, self._time_limit = scenario, workspace, time_limit
        self._tracker = FileChangeTracker(workspace, agent, time_limit)
        self._commits, self._exchanges = CommitLog(scenario, workspace), 0
        # Outside the sandbox, where the agent does not come across it.
        self._folder = TempFolder("turns-")

    def close(self) -> None:
        self._folder.close()

    def end_turn(
        self, prompt: Message, so_far: Transcript, stub_calls: int, exchanges: Sequence[Exchange], *, is_last: bool
    ) -> None:
        number, last = len(self.turns) + 1, self.turns[-1] if self.turns else None
        changes, files, redated = self._look()
        turn = Turn(
            prompt=prompt.text,
            by_model=prompt.by_model,
            output=so_far.output,
            calls=(last.calls[1] if last else 0, len(so_far.tool_calls)),
            messages=(last.messages[1] if last else 0, len(so_far.messages)),
            stub_calls=(last.stub_calls[1] if last else 0, stub_calls),
            turns=so_far.turns - sum(earlier.turns for earlier in self.turns),
            skills_used=list(so_far.skills_used),
            changes=changes,
            redated=redated,
            unfinished=list(so_far.unfinished),
            commits=self._commits.take(),
            tokens=tokens_of(exchanges[self._exchanges :]),
        )
        self.turns.append(turn)
        self._exchanges = len(exchanges)
        if not is_last and number in self._scenario.check_turns:
            self.copies[number] = self._copy(self._folder.path / str(number), files)

    @contextlib.contextmanager
    def restored(self, number: int | None) -> Iterator[None]:
        """For a while, put that turn's files where the final ones are, so that a command finds them."""
        copy = self.copies.get(number or 0)
        if copy is None:
            yield
            return
        if not copy.is_whole:
            raise Unmeasured("unsupported", f"some files could not be copied when turn {number} ended{_LIMIT}")
        home, final = self._workspace.home, self._folder.path / "final"
        workdir = self._workspace.workdir.name
        with _moved(home, final, workdir), _moved(copy.home, home, workdir):
            yield

    def _look(self) -> tuple[list[Change], Files, list[str]]:
        for _ in range(_LOOKS):
            # The agent is alive, and its lock files come and go.
            with contextlib.suppress(FileNotFoundError):
                changes, files = self._tracker.finish()
                redated = self._tracker.redated()
                self._tracker.start_over()
                return changes, files, redated
            time.sleep(0.05)
        raise Unmeasured("unsupported", "files kept vanishing after a turn had ended, so its result cannot be told")

    def _copy(self, home: Path, files: Files) -> TurnFiles:
        workspace, is_whole = self._workspace, True
        copy_file = functools.partial(_copy_if_regular, self._time_limit())
        try:
            shutil.copytree(workspace.home, home, symlinks=True, copy_function=copy_file)
        except shutil.Error as error:
            is_whole = not any(os.path.lexists(source) for source, *_ in error.args[0])
        read = functools.partial(_open, home, home / workspace.workdir.relative_to(workspace.home))
        return TurnFiles(home, Files(files.entries, read, files.own), self._tracker.after, is_whole)


@contextlib.contextmanager
def _moved(source: Path, destination: Path, workdir: str) -> Iterator[None]:
    _move_contents(source, destination, workdir)
    try:
        yield
    finally:
        _move_contents(destination, source, workdir)


def _move_contents(source: Path, destination: Path, workdir: str | None = None) -> None:
    """HOME and the workdir themselves stay, since a container's mount would go with them."""
    destination.mkdir(exist_ok=True)
    with granted(source, stat.S_IRWXU), granted(destination, stat.S_IRWXU):
        for path in list(source.iterdir()):
            target, mode = destination / path.name, path.lstat().st_mode
            if path.name == workdir and stat.S_ISDIR(mode):
                _move_contents(path, target)
            elif stat.S_ISDIR(mode):
                path.chmod(stat.S_IRWXU)  # A folder that cannot be written to cannot be moved.
                shutil.move(path, target)
                target.chmod(stat.S_IMODE(mode))
            else:
                if path.name == workdir and target.is_dir():
                    target.rmdir()
                shutil.move(path, target)


def _copy_if_regular(checkpoint: Callable[[], None], source: str, destination: str) -> None:
    checkpoint()
    if os.path.isfile(source):
        if os.path.getsize(source) > MAX_READ_BYTES:
            raise OSError(f"{source} is too large")
        # Coverage goes by access times, which a plain copy would move.
        with open(source, "rb", opener=open_without_atime) as original, open(destination, "wb") as copy:
            copy.writelines(blocks(original, checkpoint))
        shutil.copystat(source, destination)


def _open(home: Path, workdir: Path, path: str) -> BinaryIO:
    root, _, rest = path.partition(":")
    try:
        return open_file(home if root == "home" else workdir, rest)
    except OSError as error:
        raise Unmeasured("unsupported", f"{path} could not be copied when its turn ended{_LIMIT}") from error
