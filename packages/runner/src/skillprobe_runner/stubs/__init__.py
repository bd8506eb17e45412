"""Stub commands and stub MCP tools. They are answered from this process, where the agent cannot read or edit them."""
