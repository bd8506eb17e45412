"""Markdown as a tree of harmless elements, from which the page builds text nodes. It holds no link and no picture."""

import functools
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONTMATTER = re.compile(r"\A---\r?\n.*?\n---\r?\n", re.DOTALL)
_MAX_DEPTH = 40


@functools.lru_cache(maxsize=256)
def tree(source: str) -> list[Any]:
    """Each node is a text, or a list of a tag and its nodes."""
    front = _FRONTMATTER.match(source)
    top: list[Any] = [["pre", front[0].rstrip()]] if front else []
    _add(_parser().parse(source[front.end() :] if front else source), top)
    return top


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"maxNesting": 20})  # Raw HTML is off, and tables are on.


def _add(tokens: "list[Token]", top: list[Any]) -> None:
    # For each element that is open: where its nodes go, and what follows its end.
    opened: list[tuple[list[Any], list[str]]] = [(top, [])]
    for token in tokens:
        parent = opened[-1][0]
        if token.nesting < 0:
            after = opened.pop()[1]
            opened[-1][0].extend(after)
        elif token.nesting > 0 and (token.hidden or len(opened) > _MAX_DEPTH):
            opened.append((parent, []))
        elif token.nesting > 0:
            is_link = token.tag == "a"
            parent.append(node := ["u" if is_link else token.tag, *_start_of(token)])
            opened.append((node, [f" ({token.attrs['href']})"] if is_link and token.markup != "autolink" else []))
        elif token.type == "inline":
            _add(token.children or [], parent)
        else:
            parent.append(_leaf(token))


def _start_of(token: "Token") -> list[int]:
    """A numbered list that does not start at 1 has its number before its items."""
    return [int(token.attrs["start"])] if "start" in token.attrs else []


def _leaf(token: "Token") -> Any:
    if token.type == "image":
        return f"[picture: {token.content or token.attrs['src']}]"
    if token.type in ("fence", "code_block"):
        return ["pre", token.content.rstrip("\n")]
    return [token.tag, token.content] if token.tag else token.content
