from typing import Annotated

from skillprobe_schema import Options, option


class GitHubOptions(Options, frozen=True):
    github: Annotated[bool, option("Write GitHub's job summary, annotations and step outputs.", scope="output")] = False
