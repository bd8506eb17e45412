"""Follow a page of the manual as its reader would: save the files that it gives, and type its commands."""

import re
import subprocess
from dataclasses import dataclass

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SAVE_AS = re.compile(r"\bas `([^`]+)`:\s*\Z")
DURATION = re.compile(r"\b\d+(\.\d)? s\b")
PROGRESS = re.compile(r"(?:^(?:(?:PASS|FAIL|ERROR) .*N s\b.*|caught .*)\n)+", re.MULTILINE)


@dataclass
class Step:
    command: str
    shown: str
    printed: str
    code: int

    @property
    def is_as_shown(self):
        """A line of three dots stands for any lines."""
        shown, printed = settled(self.shown), settled(self.printed)
        pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line.rstrip()) + "\n" for line in shown)
        return bool(re.fullmatch(pattern, "".join(line.rstrip() + "\n" for line in printed)))


def settled(text):
    """Its lines, without the durations, or the order in which trials happened to end."""
    text = DURATION.sub("N s", text)
    return PROGRESS.sub(lambda lines: "".join(sorted(lines[0].splitlines(keepends=True))), text).splitlines()


def follow(page, project):
    """Each `$ ` line of a console block is a step. A block that comes after "as `NAME`:" is saved under that name."""
    text, steps = page.read_text("utf-8"), []
    for block in FENCE.finditer(text):
        if name := SAVE_AS.search(text, 0, block.start()):
            project.write(name[1], block[2])
        elif block[1] == "console":
            for typed in re.split(r"^\$ ", block[2], flags=re.MULTILINE)[1:]:
                command, _, shown = typed.partition("\n")
                done = subprocess.run(
                    ["sh", "-c", command],
                    cwd=project.root,
                    env=project.env,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    encoding="utf-8",
                    timeout=180,
                    check=False,
                )
                steps.append(Step(command, shown, done.stdout, done.returncode))
    return steps
