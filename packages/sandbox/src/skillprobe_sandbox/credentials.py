"""The stored login: one token in a file that only its owner can read."""

import json
import os
import tempfile
from pathlib import Path

from skillprobe_sandbox.errors import SandboxError

FORMAT_VERSION = 1


def login_path() -> Path:
    return Path.home() / ".skillprobe" / "credentials.json"


def load_token() -> str | None:
    path = login_path()
    try:
        stored = json.loads(path.read_bytes())
        version, token = stored["version"], stored.get("token")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SandboxError(f"cannot read the stored login {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        version = token = None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SandboxError(f"the stored login {path} was written by a newer skillprobe. Upgrade, or log in again.")
    if not isinstance(token, str) or not token:
        raise SandboxError(f"the stored login {path} is damaged. Run `skillprobe login` again.")
    return token


def store_token(token: str) -> Path:
    path = login_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # mkstemp creates the file with mode 0600, so it is never readable by others, not even briefly.
    descriptor, partial = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            json.dump({"version": FORMAT_VERSION, "token": token}, file)
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
    return path


def delete_token() -> bool:
    """Whether there was one to delete."""
    try:
        login_path().unlink()
    except FileNotFoundError:
        return False
    return True
