"""Show skills to the real agent, many at a time, and see what it tells the model of each."""

import bisect
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct, structs

from skillprobe_runner.trial import Launcher, as_agent_installs, probe
from skillprobe_schema import Listing, Scenario, Skill, Trial
from skillprobe_schema.agents import Agent

_BATCH_CHARACTERS = 16_000
"""Of descriptions. An agent shortens a list that outgrows its budget, and the batch is then split."""
_BYTES_PER_TOKEN = 4
_MAX_AGENTS = 4


class Sighting(Struct):
    listing: Listing | None = None
    fault: str | None = None
    listed_tokens: int | None = None


class _Shown(Struct, frozen=True):
    number: int
    skill: Skill
    scenario: Scenario


def estimated_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN)


class SkillViewer:
    """Starting the agent is what takes time, so a skill is shown alone only if a crowd leaves a doubt about it."""

    def __init__(self, trial: Trial, agent: Agent, launcher: Launcher, credential_kind: str | None) -> None:
        self._trial, self._agent, self._launcher, self._kind = trial, agent, launcher, credential_kind

    def view(self, scenarios: Sequence[Scenario]) -> list[Sighting]:
        """One for each scenario, of its skill."""
        installed = (as_agent_installs(structs.replace(self._trial, scenario=s), self._agent)[0] for s in scenarios)
        shown = [_Shown(n, skill, t.scenario) for n, t in enumerate(installed) if (skill := t.scenario.skill)]
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_AGENTS))
        seen, waiting = dict[int, Sighting](), list(_batches(shown, _BATCH_CHARACTERS))
        try:
            while waiting:
                outcomes, waiting = list(pool.map(self._settle, waiting)), []
                for settled, smaller in outcomes:
                    seen |= settled
                    waiting += smaller
        finally:
            pool.shutdown(cancel_futures=True)
        return [seen[number] for number in range(len(scenarios))]

    def _settle(self, batch: list[_Shown]) -> tuple[dict[int, Sighting], list[list[_Shown]]]:
        """What is now known, and smaller batches of the rest."""
        evidence, attempt = probe(
            self._launcher, structs.replace(self._trial, scenario=_joined(batch)), kind=self._kind
        )
        request, seen = attempt.session.first_request, dict[int, Sighting]()
        if evidence.fault and len(batch) == 1:
            return {batch[0].number: Sighting(fault=evidence.fault.message)}, []
        alone: list[_Shown] = []
        # A plugin's skills share the list wherever it is installed.
        is_as_installed = len({item.scenario.plugins or item.number for item in batch}) == 1
        for item in () if evidence.fault else batch:
            skill, text = item.skill, request.text if request else ""
            listing = self._agent.listing(skill, text) if request else None
            if len(batch) > 1 and (self._may_be_refused(skill, listing, evidence.warnings)):
                alone.append(item)
            elif is_as_installed or listing not in ("cut", "dropped"):
                seen[item.number] = Sighting(listing, listed_tokens=_listed_tokens(skill, listing, text))
        doubtful = [item for item in batch if item.number not in seen and item not in alone]
        # What was shown whole says how much room the agent has.
        room = sum(len(_entry(item.skill)) for item in batch if evidence.fault or item.number in seen)
        smaller = list(_batches(doubtful, room // 2 if evidence.fault else room))
        if len(smaller) == 1 and len(doubtful) == len(batch):
            smaller = [doubtful[: len(doubtful) // 2], doubtful[len(doubtful) // 2 :]]
        return seen, [*smaller, *([item] for item in alone)]

    def _may_be_refused(self, skill: Skill, listing: Listing | None, warnings: Sequence[str]) -> bool:
        asks_to_be_unlisted = not skill.text.model_may_invoke or skill.text.paths
        is_missed = listing == "unlisted" and (not asks_to_be_unlisted or self._agent.why_unlisted(skill))
        return bool(is_missed) or any(f"`{skill.name}` never reaches" in warning for warning in warnings)


def _batches(shown: Sequence[_Shown], limit: int) -> Iterator[list[_Shown]]:
    """A plugin's skills stay together, and namesakes apart."""
    units: dict[object, list[_Shown]] = {}
    for item in shown:
        units.setdefault(item.scenario.plugins or item.number, []).append(item)
    batches: list[tuple[list[_Shown], set[str], list[int]]] = []
    for unit in units.values():
        scenario = unit[0].scenario
        names = {name for skill in scenario.skills for name in skill.names}
        names |= {f"plugin {name}" for plugin in scenario.plugins for name in (plugin.name, plugin.folder_name)}
        size = sum(len(_entry(skill)) for skill in scenario.skills)
        fitting = (b for b in batches if names.isdisjoint(b[1]) and sum(b[2]) + size <= limit)
        if (batch := next(fitting, None)) is None:
            batches.append(batch := ([], set(), []))
        batch[0].extend(unit)
        batch[1].update(names)
        batch[2].append(size)
    return (members for members, _, _ in batches)


def _joined(batch: Sequence[_Shown]) -> Scenario:
    scenarios = [item.scenario for item in batch]
    return structs.replace(
        scenarios[0],
        rivals=tuple(item.skill for item in batch[1:] if not item.skill.plugin),
        plugins=tuple(dict.fromkeys(plugin for scenario in scenarios for plugin in scenario.plugins)),
        withheld=frozenset().union(*(scenario.withheld for scenario in scenarios)),
        linked=tuple(dict.fromkeys(folder for scenario in scenarios for folder in scenario.linked)),
    )


def _entry(skill: Skill) -> str:
    parts = [skill.text.description, str(skill.text.fields.get("when_to_use") or "")]
    return " ".join(" - ".join(filter(None, parts)).split())


def _listed_tokens(skill: Skill, listing: Listing | None, request_text: str) -> int | None:
    """Of its name, and as much of its description as the request holds."""
    if listing is None or listing == "unlisted":
        return 0 if listing else None
    entry, text = _entry(skill) * (listing != "dropped"), " ".join(request_text.split())
    length = bisect.bisect_left(range(1, len(entry) + 1), True, key=lambda end: entry[:end] not in text)
    return estimated_tokens(f"- {skill.listed_name}: {entry[:length] if length or listing == 'cut' else entry}")
