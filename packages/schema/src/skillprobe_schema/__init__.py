"""skillprobe's vocabulary and plugin API. The names listed here are public; the modules behind them are not."""

from functools import partial
from typing import TYPE_CHECKING

from skillprobe_schema.agents import (
    Agent,
    Decision,
    Endpoint,
    InputPart,
    Inquiry,
    Job,
    LinuxBuild,
    LinuxSystem,
    McpServer,
    NativeCall,
    Offer,
    TaskLog,
    User,
    UserQuestion,
)
from skillprobe_schema.answers import Answer
from skillprobe_schema.baselines import BaselineStore, CheckOutcome, ScenarioOutcome, SkillResult, StoreError, Subject
from skillprobe_schema.checks import (
    Ask,
    Check,
    CommandResult,
    Context,
    CriterionResult,
    GuestShell,
    PathPattern,
    Picture,
    Question,
    Regex,
    Verdict,
)
from skillprobe_schema.evidence import Change, Listing, Message, ToolCall, Transcript, Usage
from skillprobe_schema.experiments import Analyser, FinishedRun, Variants
from skillprobe_schema.extensions import LoadContext, Loader, Sink
from skillprobe_schema.files import Files
from skillprobe_schema.findings import (
    BaselineComparison,
    ComparisonStatus,
    CoveredFile,
    HistoryPoint,
    Improvement,
    ModelSummary,
    SealedCase,
    VariantComparison,
)
from skillprobe_schema.guests import GuestResult, GuestWorkspace, HostCall, ImageRunner, Installer
from skillprobe_schema.hooks import SandboxFactory, hookimpl
from skillprobe_schema.images import Image
from skillprobe_schema.lazy import lazy_export
from skillprobe_schema.options import Options, Scope, option
from skillprobe_schema.patterns import search
from skillprobe_schema.playing import UserAnswer, UserPlayer
from skillprobe_schema.problems import Fault, InputError, Problem, Reason, Unmeasured
from skillprobe_schema.project_files import ProjectFile
from skillprobe_schema.rates import Rate
from skillprobe_schema.results import CheckResult, ExitCode, Report, ScenarioResult, Status, Totals, TrialResult
from skillprobe_schema.scenario import (
    Dependency,
    Fixture,
    Persona,
    Scenario,
    Scoring,
    ScriptedCall,
    ScriptedReply,
    Trial,
)
from skillprobe_schema.settings import Mode, Settings
from skillprobe_schema.skills import Plugin, Skill
from skillprobe_schema.stubs import CommandAnswer, InputRule, StubCall, Stubs, StubTool, ToolAnswer
from skillprobe_schema.workspaces import RunningService, SandboxRequest, ServingWorkspace, Workspace

if TYPE_CHECKING:
    from skillprobe_schema.agent_process import AgentProcess, npm_program
    from skillprobe_schema.agent_tools import ToolTable
    from skillprobe_schema.documents import Document, Node
    from skillprobe_schema.patches import as_patch, calls_in_patch
    from skillprobe_schema.shell_syntax import is_read_only, simple_commands
    from skillprobe_schema.skill_lookup import invoked_skill, skill_called, skill_read_by
else:
    __getattr__ = partial(lazy_export, __name__)

__all__ = [
    "Agent",
    "AgentProcess",
    "Analyser",
    "Answer",
    "Ask",
    "BaselineComparison",
    "BaselineStore",
    "Change",
    "Check",
    "CheckOutcome",
    "CheckResult",
    "CommandAnswer",
    "CommandResult",
    "ComparisonStatus",
    "Context",
    "CoveredFile",
    "CriterionResult",
    "Decision",
    "Dependency",
    "Document",
    "Endpoint",
    "ExitCode",
    "Fault",
    "Files",
    "FinishedRun",
    "Fixture",
    "GuestResult",
    "GuestShell",
    "GuestWorkspace",
    "HistoryPoint",
    "HostCall",
    "Image",
    "ImageRunner",
    "Improvement",
    "InputError",
    "InputPart",
    "InputRule",
    "Inquiry",
    "Installer",
    "Job",
    "LinuxBuild",
    "LinuxSystem",
    "Listing",
    "LoadContext",
    "Loader",
    "McpServer",
    "Message",
    "Mode",
    "ModelSummary",
    "NativeCall",
    "Node",
    "Offer",
    "Options",
    "PathPattern",
    "Persona",
    "Picture",
    "Plugin",
    "Problem",
    "ProjectFile",
    "Question",
    "Rate",
    "Reason",
    "Regex",
    "Report",
    "RunningService",
    "SandboxFactory",
    "SandboxRequest",
    "Scenario",
    "ScenarioOutcome",
    "ScenarioResult",
    "Scope",
    "Scoring",
    "ScriptedCall",
    "ScriptedReply",
    "SealedCase",
    "ServingWorkspace",
    "Settings",
    "Sink",
    "Skill",
    "SkillResult",
    "Status",
    "StoreError",
    "StubCall",
    "StubTool",
    "Stubs",
    "Subject",
    "TaskLog",
    "ToolAnswer",
    "ToolCall",
    "ToolTable",
    "Totals",
    "Transcript",
    "Trial",
    "TrialResult",
    "Unmeasured",
    "Usage",
    "User",
    "UserAnswer",
    "UserPlayer",
    "UserQuestion",
    "VariantComparison",
    "Variants",
    "Verdict",
    "Workspace",
    "as_patch",
    "calls_in_patch",
    "hookimpl",
    "invoked_skill",
    "is_read_only",
    "npm_program",
    "option",
    "search",
    "simple_commands",
    "skill_called",
    "skill_read_by",
]
