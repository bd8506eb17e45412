"""Notice a full temp disk. An agent carries on after a write fails, and the skill would get the blame."""

import errno
import os
import re
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.problems import Fault

_PROBE = os.urandom(256_000)
_COMPLAINT = re.compile("No space left on device|Disk quota exceeded|ENOSPC|EDQUOT")
_AMPLE_BYTES = 1_000_000_000


class TempDisk:
    """Shared by a run's trials: the one that filled the disk may have ended, and freed it, before another looks."""

    def __init__(self) -> None:
        self._last_full = float("-inf")

    def fault(self, folder: Path, since: float, calls: Sequence[ToolCall]) -> Fault | None:
        """Set if the disk that holds this trial's folder was full at some time after `since`."""
        if _is_full(folder):
            self._last_full = time.monotonic()
        if self._last_full < since and not _was_full(folder, calls):
            return None
        return Fault("crash", f"the disk that holds {folder.parent} was full. Free some space, or set TMPDIR.")


def _is_full(folder: Path) -> bool:
    """By trying, since a count of free bytes misses quotas and inodes."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(_PROBE)
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False


def _was_full(folder: Path, calls: Sequence[ToolCall]) -> bool:
    """A command may tidy up after its write has failed. On a roomy disk, such words are more likely a fixture's."""
    complained = any(_COMPLAINT.search(call.result or "") for call in calls)
    return complained and shutil.disk_usage(folder.parent).free < _AMPLE_BYTES
