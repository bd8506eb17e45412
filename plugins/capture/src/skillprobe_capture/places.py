"""From the paths of the machine that held the conversation to those of a trial."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from skillprobe_capture.skills import SkillCopy

_START, _END = r"(?<![\w./~}-])", r"(?![\w-]|\.\w)"
_CD = re.compile(r"(?<![\w./-])cd\s+[^\s;&|]+")
_UPWARD = re.compile(r"(?<![^\s='\"])\.\.(?:/[\w./-]*)?(?![^\s;&|)'\"*])")


class Places:
    def __init__(self, cwd: str, home: Path, skills: Sequence[SkillCopy]) -> None:
        self.workdir, self._home = Path(cwd), home
        self.skill_folders = [folder for copy in skills for folder in (Path(copy.used.folder), copy.skill.path)]
        self.skill_under_test = skills[0].skill.path
        names = {str(home): "{{home}}", cwd: "{{workdir}}"}
        for copy in reversed(skills):
            installed = "{{skill_dir}}" if copy is skills[0] else "{{home}}/.claude/skills/" + copy.skill.name
            if copy.plugin and copy is skills[0]:
                up = os.path.relpath(copy.plugin.path, copy.skill.path)
                names.setdefault(os.path.normpath(Path(copy.used.folder, up)), f"{installed}/{up}")
            for folder in (Path(copy.used.folder), copy.skill.path):
                if not self.workdir.is_relative_to(folder):
                    names |= dict.fromkeys(self._spellings(folder), installed)
        self._names = names
        self._pattern = re.compile(f"{_START}({'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))}){_END}")

    def _spellings(self, folder: Path) -> list[str]:
        spellings = [str(folder)]
        for base, prefixes in ((self.workdir, ("./", "")), (self._home, ("~/", "$HOME/", "${HOME}/"))):
            if folder.is_relative_to(base):
                paths = (prefix + folder.relative_to(base).as_posix() for prefix in prefixes)
                spellings += [path for path in paths if "/" in path]  # A bare name is also just a word.
        return spellings

    def in_script(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._names[found[1]], text)

    def in_command(self, command: str, cwd: str) -> str:
        """For one that began in `cwd`, after an earlier `cd`.

        A trial's skills lie outside its workdir, and Claude Code does not stay in such a folder between commands.
        """
        if not (cwd and command) or Path(cwd) == self.workdir:
            return self.in_script(command)
        end = moved.end() if (moved := _CD.search(command)) else len(command)
        before = _UPWARD.sub(lambda found: os.path.normpath(Path(cwd, found[0])), command[:end])
        return self.in_script(f'cd "{cwd}"; ' * self._is_in_skill(Path(cwd)) + before + command[end:])

    def in_prompt(self, text: str) -> str:
        """A prompt takes no placeholders."""
        for folder, name in ((self.workdir, "."), (self._home, "~")):
            text = re.sub(f"{_START}{re.escape(str(folder))}{_END}", name, text)
        return text

    def key(self, path: str | Path) -> str | None:
        """The path as a scenario writes it. None for one outside the workdir and HOME, or within a skill."""
        full = Path(os.path.normpath(self.workdir / path))
        if self._is_in_skill(full):
            return None
        for base, prefix in ((self.workdir, ""), (self._home, "home:")):
            if full.is_relative_to(base):
                return prefix + full.relative_to(base).as_posix()
        return None

    def _is_in_skill(self, path: Path) -> bool:
        return any(path.is_relative_to(at) and not self.workdir.is_relative_to(at) for at in self.skill_folders)

    def on_disk(self, key: str) -> Path:
        return self._home / key.removeprefix("home:") if key.startswith("home:") else self.workdir / key
