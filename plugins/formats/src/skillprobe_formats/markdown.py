"""Read a Markdown file with YAML frontmatter."""

from pathlib import Path

from skillprobe_runner.collect import FRONTMATTER, parse_yaml_document, read_text
from skillprobe_schema import Document, InputError, Problem


def read_markdown(path: Path) -> tuple[Document, str]:
    """Return the frontmatter, which may be absent, and the body."""
    text = read_text(path)
    opening = len(text) - len(text.lstrip())
    found = FRONTMATTER.match(text, opening)
    if not found and text.startswith("---", opening):
        raise InputError(Problem(file=str(path), line=1, message="the frontmatter is never closed by a `---` line"))
    if not found:
        return parse_yaml_document("", path), text.strip()
    lines_before = "\n" * text.count("\n", 0, found.start(1))
    return parse_yaml_document(lines_before + found[1], path), text[found.end() :].strip()
