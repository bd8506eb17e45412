"""What OpenCode stores of a session, and leaves out of its stream."""

import contextlib
import json
import sqlite3
from typing import Any

from skillprobe_schema import Unmeasured, Workspace

_FILE = "home:.local/share/opencode/opencode.db"
_SUBAGENT_CALLS = """
    select part.id, part.data from part join session on session.id = part.session_id
    where session.parent_id = ? and json_extract(part.data, '$.type') = 'tool' order by part.id
"""
_SUBAGENTS = "select id from session where parent_id = ? order by time_created"


def version(workspace: Workspace) -> str | None:
    with contextlib.suppress(sqlite3.Error, IndexError):
        return str(_rows(workspace, "select version from session")[0][0])
    return None


def subagent_calls(workspace: Workspace, session: str) -> list[dict[str, Any]]:
    """Return the tool calls of a session's subagents, in the form of the stream's parts."""
    try:
        parts = [json.loads(data) | {"id": name} for name, data in _rows(workspace, _SUBAGENT_CALLS, session)]
        children = _rows(workspace, _SUBAGENTS, session)
    except sqlite3.Error as error:
        raise Unmeasured("unsupported", f"a subagent's calls cannot be read from OpenCode's files: {error}") from None
    return parts + [part for (child,) in children for part in subagent_calls(workspace, child)]


def _rows(workspace: Workspace, query: str, *values: str) -> list[Any]:
    with contextlib.closing(sqlite3.connect(f"{workspace.path(_FILE).as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(query, values).fetchall()
