"""One run of an agent in one workspace, and the evidence that it leaves."""

from skillprobe_runner.trial.attempt import Attempt
from skillprobe_runner.trial.control import Control, Stopped
from skillprobe_runner.trial.credentials import find_credential, no_credential
from skillprobe_runner.trial.graders import Grader, asks_live_judge
from skillprobe_runner.trial.probing import bare_scenario, learn_price, probe, require_prices
from skillprobe_runner.trial.resources import Resources
from skillprobe_runner.trial.staging import skill_folder
from skillprobe_runner.trial.user import lack_of
from skillprobe_sandbox.credentials import delete_token, login_path, store_token

__all__ = [
    "Attempt",
    "Control",
    "Grader",
    "Resources",
    "Stopped",
    "asks_live_judge",
    "bare_scenario",
    "delete_token",
    "find_credential",
    "lack_of",
    "learn_price",
    "login_path",
    "no_credential",
    "probe",
    "require_prices",
    "skill_folder",
    "store_token",
]
