"""One run of an agent in one workspace, and the evidence that it leaves."""

from skillprobe_runner.trial.attempt import Attempt
from skillprobe_runner.trial.control import Control, Stopped
from skillprobe_runner.trial.copies import (
    OWN_PARTS,
    installed_folder,
    is_part_of_skill,
    relocated,
    tested_skills,
    with_file_replaced,
)
from skillprobe_runner.trial.credentials import Credentials, api_of, find_credential, known_secrets, no_credential
from skillprobe_runner.trial.judge_model import JUDGE, USER, JudgeModel, Role
from skillprobe_runner.trial.launcher import Launcher
from skillprobe_runner.trial.played_user import UserSource
from skillprobe_runner.trial.plugin_fallback import as_agent_installs
from skillprobe_runner.trial.prices import PriceFinder
from skillprobe_runner.trial.probing import bare_scenario, probe
from skillprobe_runner.trial.staging import install_copy, skill_folder
from skillprobe_runner.trial.support import why_unsupported
from skillprobe_sandbox.credentials import delete_token, login_path, store_token
from skillprobe_sandbox.redaction import OutputRedactor

__all__ = [
    "JUDGE",
    "OWN_PARTS",
    "USER",
    "Attempt",
    "Control",
    "Credentials",
    "JudgeModel",
    "Launcher",
    "OutputRedactor",
    "PriceFinder",
    "Role",
    "Stopped",
    "UserSource",
    "api_of",
    "as_agent_installs",
    "bare_scenario",
    "delete_token",
    "find_credential",
    "install_copy",
    "installed_folder",
    "is_part_of_skill",
    "known_secrets",
    "login_path",
    "no_credential",
    "probe",
    "relocated",
    "skill_folder",
    "store_token",
    "tested_skills",
    "why_unsupported",
    "with_file_replaced",
]
