"""Ids that an agent or a model invents afresh in each run. A cassette numbers them, and a replay pairs them."""

import re
from collections.abc import Iterable, Mapping, Sequence


class IdPairs:
    """Each of the agent's recorded ids, with the one that it has given to the same thing today."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._today: dict[str, str] = {}

    def learn(self, recorded: str, now: str) -> None:
        """Pair the ids in two tellings of the same thing, in the order in which they appear."""
        for pattern in self._patterns:
            old, new = (dict.fromkeys(pattern.findall(text)) for text in (recorded, now))
            # An id that both have is data, not an invention, wherever it stands now or later.
            for shared in old.keys() & new.keys():
                self.pair(shared, shared)
            if len(old) == len(new):
                for old_id, new_id in zip(old, new, strict=True):
                    if old_id not in new and new_id not in old:
                        self.pair(old_id, new_id)

    def pair(self, recorded: str, now: str) -> None:
        if recorded not in self._today and now not in self._today.values():
            self._today[recorded] = now

    def with_todays(self, text: str) -> str:
        return replace_all(text, self._today)

    def with_recorded(self, text: str) -> str:
        return replace_all(text, {now: recorded for recorded, now in self._today.items()})


def numbered(ids: Iterable[str]) -> dict[str, str]:
    """A stand-in for each id, of the same length and shape, that depends only on its position."""
    names = {}
    for number, name in enumerate(dict.fromkeys(ids), 1):
        prefix = _prefix(name)
        blank = re.sub("[A-Za-z0-9]", "0", name[len(prefix) :])
        # An id that is a number must not start with 0, and a short one would be taken for other text.
        blank = blank if prefix or not blank.isdigit() else f"9{blank[1:]}"
        names[name] = name if is_short(name) else prefix + blank[: -len(str(number))] + str(number)
    return names


def is_short(name: str) -> bool:
    return len(name) - len(_prefix(name)) < 8


def _prefix(name: str) -> str:
    found = re.match(r"[A-Za-z]+_|[a-z](?=\w+$)", name)
    return found[0] if found else ""


def replace_all(text: str, replacements: Mapping[str, str]) -> str:
    """In one pass, so that what has just been put in is not replaced in its turn."""
    changed = sorted((old for old, new in replacements.items() if old not in ("", new)), key=len, reverse=True)
    if not changed:
        return text
    return re.sub(rf"(?:{'|'.join(map(re.escape, changed))})(?!\d)", lambda found: replacements[found[0]], text)
