"""OpenCode, through `opencode run`. Its own logins are never used.

It does not tell the model a command's exit code, so failures are taken from its stream, which has none of a subagent's.
In frontmatter it forgives a byte order mark or an unquoted colon, but not both.
"""
