from typing import Annotated

from msgspec import Meta

from skillprobe_schema import Options, option


class ReportOptions(Options, frozen=True):
    coverage: Annotated[bool, option("List each file of a skill, and what used it.", scope="output")] = False
    artifacts: Annotated[
        Annotated[str, Meta(min_length=1)] | None,
        option("Copy each trial's added and changed files here.", "DIR", scope="storage", is_path=True),
    ] = None
