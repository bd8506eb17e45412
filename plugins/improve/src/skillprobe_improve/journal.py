"""What has been paid for, kept as JSON. The search is deterministic, so playing it again from this resumes it."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, structs

from skillprobe_improve.cases import Exposure, Split, Texts
from skillprobe_runner.store import write_atomically
from skillprobe_schema import Improvement, InputError

_VERSION = 1


class Measurement(Struct, frozen=True, omit_defaults=True):
    """How one trial went."""

    passed: bool | None
    """None if it could not be measured."""
    reason: str | None = None
    account: str = ""
    """What went wrong, in words. Empty for a sealed case that was measured."""
    cost: float = 0.0
    model: str | None = None


class Journal(Struct):
    """One search and its final test, for one set of inputs."""

    split: Split
    version: int = _VERSION
    trials: dict[str, Measurement] = {}
    answers: dict[str, str] = {}
    """The rewriter's replies."""
    winner: Texts | None = None
    """Fixed before the sealed cases are opened, so that no other text can take its place."""
    is_opened: bool = False
    result: Improvement | None = None
    """Set once the sealed cases have decided."""


T = TypeVar("T", Journal, Exposure)


class Records:
    """One skill's files under `.skillprobe/improve/`."""

    def __init__(self, folder: Path, inputs: str) -> None:
        self._journal, self._exposure = folder / f"{inputs}.json", folder / "cases.json"

    def journal(self) -> Journal | None:
        """Ready to go on from. Errors are tried again, but for a finalist's timeouts, which may hide failures."""
        found = _read(self._journal, Journal)
        if found is None:
            return None
        found.trials = {
            key: item
            for key, item in found.trials.items()
            if item.passed is not None or (item.reason == "timeout" and (found.winner or " guard-" in key))
        }
        if not found.is_opened:  # Another search may have opened the same cases since.
            found.split = structs.replace(found.split, earlier_uses=self.exposure().uses_of(found.split.sealed))
        return found

    def exposure(self) -> Exposure:
        return _read(self._exposure, Exposure) or Exposure()

    def save(self, journal: Journal) -> None:
        write_atomically(self._journal, msgspec.json.encode(journal))

    def forget(self) -> None:
        self._journal.unlink(missing_ok=True)

    def note_use(self, split: Split, *, opens: bool) -> None:
        exposure = self.exposure()
        exposure.searched |= {case.key for case in split.searched}
        for key in {case.key for case in split.sealed if opens}:
            exposure.opened[key] = exposure.opened.get(key, 0) + 1
        write_atomically(self._exposure, msgspec.json.encode(exposure))


def _read(path: Path, kind: type[T]) -> T | None:
    try:
        found = msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as skillprobe's: {error}. Delete it to start afresh.") from None
    if found.version > _VERSION:
        raise InputError(f"{path} was written by a newer skillprobe. Upgrade to read it.")
    return found
