from typing import Annotated

from skillprobe_schema import Options, option


class AgentOptions(Options, frozen=True):
    show_descriptions: Annotated[
        bool, option("Have Codex list skills with descriptions, not by name alone.", scope="trial")
    ] = False
