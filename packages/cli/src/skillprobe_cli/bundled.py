"""The files that ship inside this package, under `data/`."""

from pathlib import Path

_DATA = Path(__file__).with_name("data")


def bundled_files(folder: str) -> dict[str, str]:
    """The text of each file in a folder, by its path from there."""
    top = _DATA / folder
    files = sorted(path for path in top.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(top).as_posix(): path.read_text(encoding="utf-8") for path in files}
