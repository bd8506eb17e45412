from typing import Annotated

from skillprobe_runner.checks import Text
from skillprobe_schema import Options, option


class SanityOptions(Options, frozen=True):
    sanity_project_id: Annotated[
        Text | None, option("The project of `--baseline sanity`.", "ID", scope="gate", group="Baselines")
    ] = None
    sanity_dataset: Annotated[
        Text, option("The dataset of `--baseline sanity`.", "NAME", scope="gate", group="Baselines")
    ] = "skill-evals"
