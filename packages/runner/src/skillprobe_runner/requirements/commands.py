"""Look for the programs that a scenario requires, and say how to get one that is missing."""

import shutil
import sys
from collections.abc import Iterable

# Where the package does not go by the program's name: Debian's, and then Homebrew's.
_PACKAGES = {
    ("soffice", "libreoffice"): ("libreoffice", "--cask libreoffice"),
    ("pdftotext", "pdftoppm", "pdfimages", "pdfinfo"): ("poppler-utils", "poppler"),
    ("convert", "magick", "identify"): ("imagemagick", "imagemagick"),
    ("tesseract",): ("tesseract-ocr", "tesseract"),
    ("ffprobe",): ("ffmpeg", "ffmpeg"),
    ("dot",): ("graphviz", "graphviz"),
    ("gs",): ("ghostscript", "ghostscript"),
    ("rg",): ("ripgrep", "ripgrep"),
    ("node",): ("nodejs", "node"),
    ("npm", "npx"): ("npm", "node"),
    ("java", "javac"): ("default-jdk", "openjdk"),
    ("go",): ("golang", "go"),
    ("psql",): ("postgresql-client", "libpq"),
    ("pdflatex",): ("texlive-latex-base", "--cask basictex"),
}


def missing_commands(names: Iterable[str], path: str) -> list[str]:
    """For each of these programs that is not on `path`, a sentence that says how to get it."""
    return [
        f"`requires` needs the command `{name}`, which is not on PATH. {_how_to_get(name)}"
        for name in names
        if not shutil.which(name, path=path)
    ]


def _how_to_get(name: str) -> str:
    debian, brew = next((found for names, found in _PACKAGES.items() if name in names), (name, name))
    line = {"darwin": f"brew install {brew}", "win32": f"winget search {name}"}.get(sys.platform)
    return f"Install it (try `{line or f'apt-get install {debian}'}`), or name its package under `python` or `npm`."
