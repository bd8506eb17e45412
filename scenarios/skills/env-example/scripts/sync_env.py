"""Add the environment variables that the code under the current folder reads to .env.example."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

EXAMPLE = Path(".env.example")
SUFFIXES = {".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"}
SKIPPED = {"node_modules", "venv", "dist", "build"}
READ = re.compile(
    r"""(?:(?:getenv\(|environ\.get\(|environ\[|process\.env\[)\s*["']|process\.env\.)(?P<name>[A-Z][A-Z0-9_]*)\b"""
    r"""(?:(?:["']\s*,|\s*\?\?|\s*\|\|)\s*["'](?P<default>[^"'\n]+)["'])?"""
)
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL")
URL_WITH_LOGIN = re.compile(r"://[^/]*@")


def sources() -> Iterator[Path]:
    for folder, folders, names in os.walk("."):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in SKIPPED)
        yield from (Path(folder, name) for name in sorted(names) if Path(name).suffix in SUFFIXES)


def variables() -> dict[str, str]:
    """Each variable that the code reads, with its default if that is safe to publish."""
    found: dict[str, str] = {}
    for source in sources():
        for name, default in READ.findall(source.read_text(encoding="utf-8", errors="replace")):
            is_secret = default and (SECRET_NAME.search(name) or URL_WITH_LOGIN.search(default))
            if is_secret:
                print(f"hard-coded secret: the default of {name} in {source.as_posix()}")
            found[name] = found.get(name) or ("" if is_secret else default)
    return found


def main() -> None:
    text = EXAMPLE.read_text(encoding="utf-8-sig") if EXAMPLE.exists() else ""
    listed = set(re.findall(r"^(?:#\s*)?(?:export\s+)?(\w+)\s*=", text, re.MULTILINE))
    added = {name: default for name, default in sorted(variables().items()) if name not in listed}
    if added:
        with EXAMPLE.open("a", encoding="utf-8") as file:
            file.write("\n" if text and not text.endswith("\n") else "")
            file.writelines(f"{name}={default}\n" for name, default in added.items())
    print("added:", ", ".join(added) or "nothing")


if __name__ == "__main__":
    main()
