from typing import Annotated

from skillprobe_runner.checks import Text
from skillprobe_schema import Options, option


class ExperimentOptions(Options, frozen=True):
    ablate: Annotated[bool, option("Also run each scenario without the skill, and compare.", scope="variants")] = False
    against: Annotated[
        Text | None, option("Also run with the skill as of this git revision.", "REF", scope="variants")
    ] = None
