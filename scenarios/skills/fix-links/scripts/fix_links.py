"""Repair relative Markdown links whose file has moved, under the current folder."""

import argparse
import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

# Code is matched first, so that a link shown as an example is passed over.
CODE_OR_LINK = re.compile(r"(?P<fence>`+|~~~).*?(?P=fence)|(?<=\]\()(?P<target>[^\s()#?:<>]+)(?=[\s)#?])", re.DOTALL)


def project_files() -> list[Path]:
    found = []
    for folder, folders, names in os.walk("."):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        found += [Path(folder, name) for name in names]
    return sorted(found)


def repaired(page: Path, text: str, files: list[Path]) -> str:
    def repair(match: re.Match[str]) -> str:
        target = unquote(match["target"] or "")
        if not target or target.startswith("/") or (page.parent / target).exists():
            return match[0]
        line = text.count("\n", 0, match.start()) + 1
        candidates = [file for file in files if file.name == Path(target).name]
        verdict = {0: "missing", 1: "moved"}.get(len(candidates), "ambiguous")
        print(f"{page.as_posix()}:{line}: {verdict}: {target}", *(file.as_posix() for file in candidates), sep="\n  ")
        return quote(Path(os.path.relpath(candidates[0], page.parent)).as_posix()) if verdict == "moved" else match[0]

    return CODE_OR_LINK.sub(repair, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="report, and change nothing")
    check, files = parser.parse_args().check, project_files()
    pages = [file for file in files if file.suffix == ".md" and file.is_file()]
    changed = 0
    for page in pages:
        text = page.read_bytes().decode(errors="surrogateescape")
        if (new := repaired(page, text, files)) != text and not check:
            page.write_bytes(new.encode(errors="surrogateescape"))
            changed += 1
    print(f"Pages read: {len(pages)}. Pages changed: {changed}.")


if __name__ == "__main__":
    main()
