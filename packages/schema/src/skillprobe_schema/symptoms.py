"""Marks by which an agent's adapter tells a replay what it has seen."""

COMMAND_FAILED = "a command that the skill runs as it loads failed"
"""Opens the message of a fault."""
SERVER_FAILED = "failed to start"
"""Ends a warning about an MCP server."""

# The ids of the texts that an agent passes on inside its own remarks.
INSTRUCTIONS = "instructions"
EDITED_FILE = "edited-file"
MCP_INSTRUCTIONS = "mcp-instructions"
MCP_TOOLS = "mcp-tools"
