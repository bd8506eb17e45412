"""The ids of the texts that an agent passes on to the model inside its own remarks."""

INSTRUCTIONS = "instructions"
EDITED_FILE = "edited-file"
MCP_INSTRUCTIONS = "mcp-instructions"
MCP_TOOLS = "mcp-tools"
ATTACHMENTS = "attachments"
