from typing import Annotated

from skillprobe_schema import Options, option


class LogOptions(Options, frozen=True):
    trial_log: Annotated[
        str | None, option("Append a line of JSON to this file for each trial.", "FILE", scope="output", is_path=True)
    ] = None
