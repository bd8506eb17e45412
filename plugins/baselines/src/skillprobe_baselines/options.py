from typing import Annotated

from skillprobe_runner.checks import Text
from skillprobe_runner.project import Share
from skillprobe_schema import Options, option


class BaselineOptions(Options, frozen=True):
    baseline: Annotated[
        Text,
        option("Compare with sqlite, sanity, none, or a report's PATH.json.", "STORE", scope="gate", group="Baselines"),
    ] = "sqlite"
    base_branch: Annotated[
        Text | None,
        option(
            "The baseline's branch: a pull request's base, else the trunk.", "NAME", scope="gate", group="Baselines"
        ),
    ] = None
    regression_margin: Annotated[
        Share, option("How far a skill's rate may fall below its baseline.", "SHARE", scope="gate", group="Baselines")
    ] = 0.1
    confirm: Annotated[
        bool,
        option(
            "Rerun the scenarios that flipped, to confirm a regression.",
            scope="gate",
            group="Baselines",
            negatable=True,
        ),
    ] = True
    fail_on_regression: Annotated[
        bool, option("Exit with 1 if a regression stands.", scope="gate", group="Baselines", negatable=True)
    ] = True
