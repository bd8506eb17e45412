"""What an agent adapter provides, and what it is given to work with."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol

from msgspec import Struct

from skillprobe_schema.checks import Picture
from skillprobe_schema.evidence import Listing, ToolCall, Transcript
from skillprobe_schema.scenario import Trial
from skillprobe_schema.skills import Plugin, Skill
from skillprobe_schema.workspaces import SandboxRequest as SandboxRequest  # It was released here too.
from skillprobe_schema.workspaces import Workspace


class LinuxSystem(Struct, frozen=True, kw_only=True):
    """What an image holds, as far as programs must fit it."""

    id: str
    """The image's. It changes whenever the image does."""
    cpu: Literal["x64", "arm64"]
    libc: Literal["glibc", "musl"]
    libc_version: str
    path: str
    """Its PATH."""
    python: str | None = None
    """The version of its `python3`, such as `3.11.2`, if it has one."""


class LinuxBuild(Struct, frozen=True):
    """Where npm has an agent for a `LinuxSystem`."""

    package: str
    """Its name. The version is that of the agent on this machine, and none of its scripts is run."""
    program: str
    """The path in that package of an executable, or of a script for Node.js."""


class Endpoint(Struct, frozen=True):
    """Where the agent sends its model calls, and the dummy credential that it must show there."""

    url: str
    variable: str
    """The environment variable that this kind of credential goes by."""
    token: str


class TaskLog(Protocol):
    """Where an adapter reports subagents and background commands, so that a replay can keep their order."""

    def started(self, task_id: str, tool_call_id: str) -> None: ...
    def ended(self, task_id: str) -> None: ...
    def failed_to_start(self, kind: Literal["skill_command", "mcp_server"], name: str) -> None:
        """Report an MCP server that did not start, or a command that failed while the named skill was loading."""

    def reply_handled(self, failed: Sequence[bool]) -> None:
        """If the agent `reports_failures`: after each reply to the main thread, whether each of its calls failed."""


class McpServer(Struct, frozen=True, kw_only=True):
    """A stub MCP server, which speaks over stdio. Its tools need no permission."""

    name: str
    command: tuple[str, ...]
    """The program and its arguments, as the agent sees them. It needs no environment and no particular folder."""
    tools: tuple[str, ...]
    """Report a call to one of them under the common name `mcp__<server>__<tool>`."""


class UserQuestion(Struct, frozen=True, kw_only=True):
    """One question that the agent puts to its user through a tool."""

    text: str
    header: str = ""
    options: tuple[str, ...] = ()
    descriptions: tuple[str, ...] = ()
    """One for each option, or none."""
    takes_several: bool = False
    """Whether more than one option may be chosen."""


class Decision(Struct, frozen=True):
    """The user's response to a tool call that waits for them."""

    allowed: bool
    message: str = ""
    """What to tell the agent, if not allowed."""
    answers: tuple[tuple[str, ...], ...] = ()
    """For each question in order, the labels chosen or the text typed."""


class User:
    """The person at the other end, as the scenario plays them. A method waits only for a model that plays them."""

    def next_message(self, so_far: Transcript) -> str | None:
        """Return the user's next message, or None if there is none. Call it after each turn without a fault.

        `so_far` covers the whole conversation, with this turn's response as its `output`. The files are looked at
        during the call, so the agent must be idle or gone. Add the message to the transcript's `messages`, and send
        it to the same session: in the same process, or in a new one that resumes it. Do not call `Job.begin` again.
        """
        return None

    def answer(self, questions: Sequence[UserQuestion]) -> Decision:
        """Answer one call's questions. Report that call as `AskUserQuestion`, and as refused if not allowed."""
        return Decision(False, "Nobody is here to answer. Go on without an answer, or put the question in your reply.")

    def wants_to_be_asked(self, call: ToolCall) -> bool:
        """Say whether this call must wait for `permit`, even if it would otherwise be approved ahead."""
        return False

    def permit(self, call: ToolCall) -> Decision | None:
        """Decide on a call, given its common name. None leaves it to `allow_tools` and `deny_tools`."""
        return None


class Job(Struct, frozen=True, kw_only=True):
    """What an agent is given for one trial."""

    trial: Trial
    model: str | None
    workspace: Workspace
    endpoint: Endpoint | None
    """Where to send model calls. None with `--no-gateway`."""
    direct_env: dict[str, str] = {}
    """With `--no-gateway`, the variables that let the agent reach its provider."""
    begin: Callable[[], None]
    """Wait for this trial's turn, and start its clock. Call it just before sending the prompt."""
    tasks: TaskLog
    user: User = User()
    stopped: Callable[[], bool] = lambda: False
    """Say whether the trial has been cut short. An agent with no process to kill must poll this."""
    mcp_servers: tuple[McpServer, ...] = ()
    """Stub servers to load before the first model call. Given only to an agent that `loads_mcp_servers`."""
    unpacked: Path | None = None
    """The folder that its executable filled for `Agent.unpack_variable`, if it could. Commands read it there."""


class Inquiry(Struct, frozen=True, kw_only=True):
    """A judge's question, to be put through an agent."""

    system: str
    user: str
    schema: dict[str, Any]
    model: str
    workspace: Workspace
    endpoint: Endpoint
    pictures: dict[str, Picture] = {}
    """To be sent after `user`, each after its label."""


class InputPart(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One thing that the model was told since it last spoke."""

    kind: Literal["text", "result", "notice", "context"]
    """A user's or skill's text, a tool's result, word that a background task has ended, or the agent's own remark."""
    id: str = ""
    failed: bool = False
    text: str


Heard = InputPart
"""Its name in the first release."""


class Offer(Struct, frozen=True):
    """What a scripted tool call has to fit."""

    tools: frozenset[str]
    """The tools of the request that it answers, which may differ by model. One in a namespace is `namespace.name`."""
    workspace: Workspace | None = None
    """The trial's workspace. None where the script stands in for a remote model."""


class NativeCall(Struct, frozen=True):
    """A tool call as the agent's model would make it."""

    tool: str
    input: dict[str, Any] | str
    """The arguments, or text for a free-form tool."""
    namespace: str | None = None


class Agent:
    """One agent CLI. Nothing outside its adapter knows how it is started or what it prints."""

    name: ClassVar[str]
    """What `--agent` calls it."""
    skills_folder: ClassVar[str] = "home:.agents/skills"
    """Where skills are installed for it."""
    plugins_folder: ClassVar[str | None] = None
    own_paths: ClassVar[tuple[str, ...]] = ()
    """Paths where the agent keeps its own state. Changes there are not the skill's writing."""
    guarded_paths: ClassVar[tuple[str, ...]] = ()
    """Exceptions inside `own_paths`: whatever would change its behaviour in a later session."""
    id_patterns: ClassVar[tuple[str, ...]] = ()
    """Regexes whose one group captures an id that it invents, and that the model may repeat."""
    unpack_variable: ClassVar[str | None] = None
    """The variable that says where its executable unpacks itself. `--version` is run with it once for all trials."""
    accepts_login: ClassVar[bool] = False
    """Whether it may be given a subscription token."""
    has_tools: ClassVar[bool] = True
    calls_model: ClassVar[bool] = True
    """If not, it does its work anew in every mode, and needs no credential, script or cassette."""
    lacks_tools: ClassVar[tuple[str, ...]] = ()
    """Common names that it never reports. A scenario that asserts a call of one is `unsupported`."""
    hides_descriptions: ClassVar[bool] = False
    """Whether it lists skills by name alone, unless `Settings.show_descriptions` is set."""
    holds_dialogues: ClassVar[bool] = False
    """Whether it sends on what `User.next_message` gives. If not, a scenario of several turns is `unsupported`."""
    asks_questions: ClassVar[bool] = False
    """Whether its questions reach `User.answer`. If not, a scenario that answers questions is `unsupported`."""
    asks_permission: ClassVar[bool] = False
    """Whether its calls wait for `User.permit`. If not, a scenario that answers for a tool is `unsupported`."""
    loads_mcp_servers: ClassVar[bool] = False
    """Whether it loads `Job.mcp_servers`. If not, a scenario with stub MCP tools is `unsupported`."""
    reports_failures: ClassVar[bool] = False
    """Whether it calls `TaskLog.reply_handled`, since its model requests do not show which tool calls failed."""
    calls_from_code: ClassVar[bool] = False
    """Whether its model calls tools from code. If so, the adapter must report every call, rejected ones too."""
    reports_list_cost: ClassVar[bool] = False
    """Whether the cost that it reports is the vendor's list price, or None. If so, no price need be looked up."""
    answers_for: ClassVar[str | None] = None
    """The API whose judge it can `answer` as, when there is only a subscription token."""
    model_aliases: ClassVar[tuple[str, ...]] = ()
    """Names of models that it knows, and its API does not."""

    def api(self, trial: Trial) -> str:
        """The name of the model API that it speaks."""
        raise NotImplementedError

    def programs(self) -> list[Path]:
        """List the programs that it needs, its executable first. If one is missing, raise `InputError` with advice."""
        raise NotImplementedError

    def linux_build(self, system: LinuxSystem) -> LinuxBuild | None:
        """Say what to fetch for an image in which its executable does not run. With None, that is `unsupported`."""
        return None

    def run(self, job: Job) -> Transcript:
        """Run the agent to the end. When the trial is cut short its processes are killed: return what was seen."""
        raise NotImplementedError

    def answer(self, inquiry: Inquiry) -> Transcript:
        """Make one model call with no tools, and give the reply's JSON as the output."""
        raise NotImplementedError

    def prepare(self, trial: Trial, workspace: Workspace) -> None:
        """Write what it needs into the staged workspace. This does not count as the run's writing."""

    def prepare_servers(self, servers: Sequence[McpServer], workspace: Workspace) -> None:
        """Write the config of the stub MCP servers, if the agent reads it from a file. Called after `prepare`."""

    def read_request(self, headers: dict[str, str], body: bytes) -> tuple[dict[str, str], bytes]:
        """A model request as the gateway is to understand it. The provider still gets it as it was sent.

        Take out what the agent has put in the model's mouth, or add a header for `subagent_id` to go by.
        """
        return headers, body

    def subagent_id(self, headers: Mapping[str, str]) -> str | None:
        """The subagent that sent a model request with these lower-case headers, or None for the main thread."""
        return None

    def purpose_of(
        self, headers: Mapping[str, str], heard: Sequence[InputPart], tools: Collection[str]
    ) -> Literal["compaction", "resumption", "hook"] | None:
        """Spot a request that asks for a summary of a full context, says to go on after one, or is a hook's own."""
        return None

    def common_call(self, tool: str, arguments: Any) -> ToolCall:
        """A tool call from a model's reply, under the tool's common name."""
        return ToolCall(tool, arguments if isinstance(arguments, dict) else {"input": arguments})

    def native_call(self, call: ToolCall, offer: Offer) -> NativeCall:
        """Translate a scripted call for the agent. If it has no such tool, raise `Unmeasured("unsupported", ...)`."""
        return NativeCall(call.name, call.input)

    def listed_name(self, skill: Skill) -> str:
        return skill.listed_name

    def skill_picked_by(self, call: ToolCall, folders: Mapping[Skill, str]) -> str | None:
        """The name of the skill that this call would load. `folders` says where each one is installed."""
        return None

    def skill_in_text(self, text: str, folders: Mapping[Skill, str]) -> str | None:
        """The name of the skill whose body it has put into a request as this text."""
        return None

    def unsupported(self, trial: Trial) -> str | None:
        """Say what this trial needs that the agent cannot do, if anything."""
        return None

    def is_own_call(self, command: str, variables: Collection[str]) -> bool:
        """Say whether the agent itself called this stub, to judge by the names in the caller's environment."""
        return False

    def shown_to_model(self, trial: Trial) -> dict[str, str]:
        """Digests of what else it shows the model, by names fit for a message. A change makes a recording stale."""
        return {}

    def plugin_folder(self, plugin: Plugin) -> str:
        return f"{self.plugins_folder}/{plugin.folder_name}"

    def places(self, workspace: Workspace) -> dict[str, str]:
        """Paths of its own that differ from machine to machine, by the name of their placeholder in a cassette."""
        return {}

    def direct_env(self, environ: Mapping[str, str]) -> dict[str, str]:
        """Variables with which it reaches a cloud provider by itself, if the user has set that up."""
        return {}

    def without_own_words(self, heard: InputPart) -> list[InputPart]:
        """Remove the agent's own prompt wording, which may change with any version."""
        return [] if heard.kind == "context" else [heard]

    def why_unlisted(self, skill: Skill) -> str | None:
        """Explain an `unlisted` skill, if the agent lists every skill that it has loaded."""
        return None

    def listing(self, skill: Skill, request_text: str) -> Listing | None:
        """How much of the skill's description a model request shows."""
        return None
