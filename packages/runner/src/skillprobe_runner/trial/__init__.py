"""One run of an agent in one workspace, and the evidence that it leaves."""

from skillprobe_runner.trial.attempt import Attempt
from skillprobe_runner.trial.control import Control, Stopped
from skillprobe_runner.trial.credentials import find_credential, no_credential
from skillprobe_runner.trial.graders import Grader, asks_live_judge
from skillprobe_runner.trial.probing import bare_scenario, learn_price, probe, require_prices
from skillprobe_runner.trial.resources import Resources
from skillprobe_runner.trial.staging import skill_folder
from skillprobe_runner.trial.user import lack_of

__all__ = [
    "Attempt",
    "Control",
    "Grader",
    "Resources",
    "Stopped",
    "asks_live_judge",
    "bare_scenario",
    "find_credential",
    "lack_of",
    "learn_price",
    "no_credential",
    "probe",
    "require_prices",
    "skill_folder",
]
