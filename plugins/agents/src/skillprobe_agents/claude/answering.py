"""Have Claude Code answer one question, with no tools that act and nothing of the user's set-up."""

import json
from pathlib import Path

from skillprobe_agents.claude.launch import DEFAULT_ENV, temp_folder
from skillprobe_schema import AgentProcess, Fault, Inquiry, Transcript, Usage


def answer(program: Path, inquiry: Inquiry) -> Transcript:
    workspace, endpoint = inquiry.workspace, inquiry.endpoint
    system_file = workspace.tmp / "claude-system-prompt.txt"
    system_file.write_text(inquiry.system, encoding="utf-8")
    argv = [str(program), "--print", "--verbose", "--output-format=stream-json", "--max-turns=1"]
    argv += ["--tools=", "--setting-sources=", "--strict-mcp-config", "--disable-slash-commands"]
    argv += [f"--system-prompt-file={workspace.inside(system_file)}", f"--model={inquiry.model}"]
    argv += [f"--json-schema={json.dumps(inquiry.schema)}"] if inquiry.schema else []
    argv += ["--input-format=stream-json"] if inquiry.pictures else []
    env = DEFAULT_ENV | temp_folder(workspace) | {"ANTHROPIC_BASE_URL": endpoint.url, endpoint.variable: endpoint.token}
    # Without the first it would attach any file that the quoted text names with `@`.
    child = AgentProcess(
        workspace, argv, env | {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_MAX_RETRIES": "1"}
    )
    if inquiry.pictures:
        child.send({"type": "user", "message": {"role": "user", "content": _content(inquiry)}})
    else:
        child.write(inquiry.user.encode())
    child.close_input()
    return _read(child)


def _content(inquiry: Inquiry) -> list[dict[str, object]]:
    content: list[dict[str, object]] = [{"type": "text", "text": inquiry.user}]
    for label, picture in inquiry.pictures.items():
        source = {"type": "base64", "media_type": picture.media_type, "data": picture.base64}
        content += [{"type": "text", "text": label}, {"type": "image", "source": source}]
    return content


def _read(child: AgentProcess) -> Transcript:
    said = ""
    for event in child.events():
        if event.get("type") == "assistant":
            said += "".join(block.get("text", "") for block in event["message"]["content"])
        elif event.get("type") == "result":
            structured = event.get("structured_output")
            output = said if structured is None else json.dumps(structured)
            tokens = int((event.get("usage") or {}).get("output_tokens") or 0)
            usage = Usage(output_tokens=tokens, cost_usd=event.get("total_cost_usd") or None)
            return Transcript(output=output, usage=usage)
    return Transcript(fault=Fault("crash", f"Claude Code ended with no answer, and {child.exit_report()}"))
