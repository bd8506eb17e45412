"""Further arguments go to pytest."""

import os
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent

if __name__ == "__main__":
    # None of the caller's own pytest settings apply, and nothing is written beside the installed package.
    apart = ["-c", os.devnull, f"--rootdir={FOLDER}", f"--confcutdir={FOLDER}", "-p", "no:cacheprovider", "-ra"]
    files = [str(FOLDER / name) for name in ("suite.py", "grid.py")]
    sys.exit(pytest.main([*files, *apart, "-p", "skillprobe_agents.conformance.options", *sys.argv[1:]]))
