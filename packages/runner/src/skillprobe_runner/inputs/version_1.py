"""The digests that a stored trial of version 1 holds. Their layout is fixed, so that it can be resumed and regraded."""

from msgspec import structs

from skillprobe_runner.grade import arguments_of
from skillprobe_runner.inputs.folders import files_under
from skillprobe_runner.inputs.shown import fixture_marks, shown_to_model
from skillprobe_schema import Trial
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import digest

_IN_FIXED_LAYOUT = (
    *("mode", "max_turns", "timeout", "confine", "gateway", "min_score", "trigger_calls", "provider"),
    *("judge", "grader_model", "judge_votes"),
)


def fingerprint(trial: Trial) -> str:
    scenario, settings = trial.scenario, trial.settings
    extras = [folder for skill in scenario.skills for folder in skill.extras]
    folders = [files_under(folder, scenario.withheld) for folder in (*scenario.folders, *extras)]
    further = settings.trial_options(changed_only=True).items()
    return digest(
        [
            shown_to_model(trial, (), version=1),
            [{name: file.digest for name, file in files.items()} for files in folders],
            [(check.type, arguments_of(check)) for check in scenario.checks],
            [scenario.script, scenario.network, scenario.background_wait, scenario.replay_ignore],
            [settings.mode, settings.max_turns, settings.timeout, settings.confine, settings.gateway],
            [scenario.scoring, scenario.reruns, settings.min_score, settings.trigger_calls, settings.provider],
            [settings.judges, settings.grader_model, settings.judge_votes],
            *(item for item in further if item[0] not in _IN_FIXED_LAYOUT),
        ]
    )


def task_digest(scenario: Scenario) -> str:
    scenario = structs.replace(
        scenario,
        fixture=scenario.first_fixture or scenario.fixture,
        withheld=scenario.withheld - scenario.withheld_unread,
    )
    said = [*scenario.prompts, *scenario.answers, *filter(None, [scenario.user])]
    return digest([*said, fixture_marks(scenario, version=1), scenario.fixture.git, scenario.fixture.setup])
