from skillprobe_agents.options import AgentOptions
from skillprobe_schema import Agent, Options, hookimpl


@hookimpl
def skillprobe_options() -> list[type[Options]]:
    return [AgentOptions]


@hookimpl
def skillprobe_agents() -> list[Agent]:
    from skillprobe_agents.api import PlainApi
    from skillprobe_agents.claude.adapter import ClaudeCode
    from skillprobe_agents.codex.adapter import Codex
    from skillprobe_agents.gemini.adapter import GeminiCli
    from skillprobe_agents.opencode.adapter import OpenCode

    return [ClaudeCode(), Codex(), GeminiCli(), OpenCode(), PlainApi()]
