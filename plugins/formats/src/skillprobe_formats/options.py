from typing import Annotated

from skillprobe_schema import Options, option


class FormatOptions(Options, frozen=True):
    scaffold: Annotated[bool, option("Run the scaffold scripts of `claude plugin eval` cases.", scope="execution")] = (
        False
    )
