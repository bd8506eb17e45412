import sys

from . import PAGES
from .markdown import REPOSITORY, UndescribedError

try:
    for name, render in PAGES.items():
        (REPOSITORY / "docs" / name).write_text(render(), encoding="utf-8", newline="\n")
except UndescribedError as error:
    sys.exit(f"error: {error}")
