"""Keep folders first on PATH in a login shell, which takes its PATH from /etc/profile and then reads these files."""

import shlex
from collections.abc import Sequence

from skillprobe_schema.workspaces import Workspace

_MADE_PROFILES = (".profile", ".zlogin")
_OTHER_PROFILES = (".bash_profile", ".bash_login", ".bashrc", ".zshenv", ".zshrc")


def keep_first_on_path(workspace: Workspace, folders: Sequence[str]) -> None:
    """`folders` are spelt as a command in the workspace sees them."""
    line = f'\nexport PATH={shlex.quote(":".join(folders))}:"$PATH"\n'.encode()
    for name in (*_MADE_PROFILES, *_OTHER_PROFILES) if folders else ():
        file = workspace.path(f"home:{name}")
        text = file.read_bytes() if file.is_file() else b""
        if (file.is_file() or name in _MADE_PROFILES) and not text.endswith(line):
            workspace.write(f"home:{name}", text + line)
