from skillprobe_schema import Agent, hookimpl


@hookimpl
def skillprobe_agents() -> list[Agent]:
    from skillprobe_agents.api import PlainApi
    from skillprobe_agents.claude.adapter import ClaudeCode
    from skillprobe_agents.codex.adapter import Codex
    from skillprobe_agents.gemini.adapter import GeminiCli
    from skillprobe_agents.opencode.adapter import OpenCode

    return [ClaudeCode(), Codex(), GeminiCli(), OpenCode(), PlainApi()]
