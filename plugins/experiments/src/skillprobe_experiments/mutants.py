"""Small, named ways of damaging a skill."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from skillprobe_experiments.coverage import skill_files
from skillprobe_runner.collect import FRONTMATTER
from skillprobe_schema import Scenario, Skill

_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(.*\S)")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)\s*")
_DESCRIPTION = re.compile(r"^(description|when_to_use)[ \t]*:.*\n(?:(?:[ \t].*)?\n)*", re.MULTILINE)
# An agent takes a skill with no description at all for a broken one, which would measure nothing.
_BLANK_DESCRIPTION = "description: None given.\n"
_FAILING = {"python": "raise SystemExit(1)\n", "node": 'throw new Error("mutant");\n', "shell": "exit 1;\n"}


class Mutant(Struct, frozen=True):
    skill: Skill
    kind: Literal["section", "description", "reference", "script"]
    file: str
    """Inside the skill's folder."""
    line: int
    description: str
    content: str
    """What the file holds once it is damaged."""
    last_line: int = 0
    """In SKILL.md, where the damaged part ends."""
    original: str = ""
    """SKILL.md as it was read."""


def mutants_of(scenario: Scenario) -> list[Mutant]:
    skill = scenario.skill
    if skill is None:
        return []
    text = (skill.path / "SKILL.md").read_text(encoding="utf-8-sig", errors="replace")
    found = [*_blank_description(skill, text), *_drop_sections(skill, text)]
    for name, is_script in skill_files(scenario).items():
        if is_script:
            found += _break_script(skill, name)
        elif (skill.path / name).stat().st_size:
            found.append(Mutant(skill, "reference", name, 1, f"empty {name}", ""))
    return found


def _blank_description(skill: Skill, text: str) -> Iterator[Mutant]:
    front = FRONTMATTER.match(text)
    first = front and _DESCRIPTION.search(front[0])
    if front and first and skill.text.model_may_invoke:
        blanked = _DESCRIPTION.sub(lambda found: _BLANK_DESCRIPTION if found[1] == "description" else "", front[0])
        line = text.count("\n", 0, first.start()) + 1
        last = line + first[0].rstrip("\n").count("\n")
        yield Mutant(
            skill, "description", "SKILL.md", line, "blank the description", blanked + text[front.end() :], last, text
        )


def _drop_sections(skill: Skill, text: str) -> Iterator[Mutant]:
    """A section runs to the next heading of any level, so that a survivor names the smallest part at fault."""
    front = FRONTMATTER.match(text)
    lines, first = text.split("\n"), front[0].count("\n") if front else 0
    starts = [(first, first, ""), *_headings(lines, first)]
    for (start, body, title), end in zip(starts, [*(item[0] for item in starts[1:]), len(lines)], strict=True):
        filled = [index for index in range(body, end) if lines[index].strip()]
        if filled:
            what = f'the section "{title}"' if title else "the text before any heading"
            content = "\n".join([*lines[:start], *lines[end:], *[""] * (end == len(lines))])
            yield Mutant(
                skill,
                "section",
                "SKILL.md",
                (start if title else filled[0]) + 1,
                f"drop {what}",
                content,
                filled[-1] + 1,
                text,
            )


def _headings(lines: list[str], first: int) -> Iterator[tuple[int, int, str]]:
    """Find each heading's first line, the line after it, and its text. A `#` in a code block is no heading."""
    fence = ""
    for index in range(first, len(lines)):
        line, mark = lines[index], _FENCE.match(lines[index])
        if fence:
            fence = "" if line.strip().startswith(fence) and not line.strip(f"{fence[0]} \t") else fence
        elif mark:
            fence = mark[1]
        elif heading := _HEADING.match(line):
            yield index, index + 1, heading[1].rstrip("#").strip() if " #" in heading[1] else heading[1]
        elif index > first and _UNDERLINE.fullmatch(line) and _opens_paragraph(lines, index - 1, first):
            yield index - 1, index + 1, lines[index - 1].strip()


def _opens_paragraph(lines: list[str], index: int, first: int) -> bool:
    return lines[index][:1].isalnum() and (index == first or not lines[index - 1].strip())


def _break_script(skill: Skill, name: str) -> Iterator[Mutant]:
    text = (skill.path / name).read_text(encoding="utf-8", errors="replace")
    if not text.strip():
        return
    shebang = text.partition("\n")[0] + "\n" if text.startswith("#!") else ""
    suffix = Path(name).suffix
    is_node = suffix in (".js", ".mjs", ".cjs", ".ts") or "node" in shebang
    language = "python" if suffix == ".py" or "python" in shebang else "node" if is_node else "shell"
    yield Mutant(skill, "script", name, 1, f"make {name} fail", shebang + _FAILING[language])
    yield Mutant(skill, "script", name, 1, f"make {name} do nothing", shebang + "\n")
