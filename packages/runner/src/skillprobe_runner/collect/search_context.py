"""Let the files of one search share what is looked up for each of them."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from skillprobe_schema import LoadContext

T = TypeVar("T")


class SearchContext(LoadContext, kw_only=True):
    known: dict[Hashable, Any] = {}


def once_a_search(context: LoadContext, look_up: Callable[..., T], *arguments: Hashable) -> T:
    known, key = context.known if isinstance(context, SearchContext) else {}, (look_up, arguments)
    if key not in known:
        known[key] = look_up(*arguments)
    found: T = known[key]
    return found
