"""pluggy calls the hooks. This notes which plugin gave each thing, and names the plugin whose hook fails."""

import contextlib
from collections.abc import Generator, Iterator
from typing import Any

import pluggy

from skillprobe_schema.crashes import CRASHES
from skillprobe_schema.problems import InputError


class NamedHook:
    """One hook, once all plugins are registered."""

    def __init__(self, caller: pluggy.HookCaller) -> None:
        self._caller = caller
        self._is_single = bool(caller.spec and caller.spec.opts.get("firstresult"))
        self._given: list[tuple[str, Any]] = []
        self._wrappers: list[str] = []
        for implementation in caller.get_hookimpls():
            self._watch(implementation)

    def __call__(self, **arguments: Any) -> list[tuple[str, Any]]:
        """Return each thing that the plugins offer, after the name of its plugin."""
        self._given = []
        # Each implementation answers for itself. What remains is a wrapper that breaks pluggy's rules.
        wrappers = "` or `".join(self._wrappers)
        with self._blaming(wrappers):
            return [(self._giver(item) or wrappers, item) for item in self._items(self._caller(**arguments))]

    def _watch(self, implementation: pluggy.HookImpl) -> None:
        plugin, function = implementation.plugin_name, implementation.function

        def plain(*arguments: Any) -> Any:
            with self._blaming(plugin):
                result = function(*arguments)
                if result is None:
                    return None
                items = [result] if self._is_single else _as_list(result)
                self._given += [(plugin, item) for item in items]
                return result if self._is_single else items

        def wrapper(*arguments: Any) -> Generator[None, Any, Any]:
            with self._blaming(plugin):
                result = yield from function(*arguments)  # type: ignore[misc]
                if implementation.wrapper:
                    self._given += [(plugin, item) for item in self._items(result)]
                return result

        is_wrapper = implementation.wrapper or implementation.hookwrapper
        self._wrappers += [plugin] if is_wrapper else []
        implementation.function = wrapper if is_wrapper else plain  # type: ignore[misc]

    def _items(self, result: Any) -> list[Any]:
        """pluggy's result is one answer, or else a list that holds each plugin's list."""
        if self._is_single:
            if result is None:
                raise TypeError("an answer is needed, not None")
            return [result]
        return [item for offer in _as_list(result) for item in _as_list(offer)]

    def _giver(self, item: Any) -> str | None:
        """The first that gave it. Should two plugins give the same thing, each is named once."""
        index = next((index for index, (_, given) in enumerate(self._given) if given is item), None)
        return None if index is None else self._given.pop(index)[0]

    @contextlib.contextmanager
    def _blaming(self, plugin: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except CRASHES as error:
            raise InputError(f"the plugin `{plugin}` failed in {self._caller.name}: {error!r}") from None


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        raise TypeError(f"a list is needed, not {type(value).__name__}")
    return list(value)
