"""Read a task's folder, in either layout: `task.toml` with `instruction.md`, or `task.md` alone."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from skillprobe_harbor.config import Config, parse_config
from skillprobe_schema import InputError, Problem

FORMAT = "harbor"
TASK_FILES = ("task.md", "task.toml", "instruction.md")
VERIFIER_FOLDERS = ("verifier", "tests")
SOLUTION_FOLDERS = ("oracle", "solution")

_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_HEADING = r"##[ \t]+(prompt|role:[\w.-]+|scene:[\w.-]+|user-persona)[ \t]*$"
_CANARY = re.compile(r"\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+", re.IGNORECASE)


class Task(Struct, frozen=True):
    folder: Path
    config: Config
    unknown_keys: list[str]
    prompt: str
    strategy: dict[str, Any]
    """How `verifier.md` says to score the work. Empty without that file."""
    outputs: dict[str, Any]
    """Where `verifier.md` says that the reward is written."""

    @property
    def environment(self) -> Path:
        return self.folder / "environment"

    @property
    def dockerfile(self) -> Path | None:
        path = self.environment / "Dockerfile"
        return path if path.is_file() else None

    @property
    def reference(self) -> str | None:
        return self.config.environment.docker_image or self.config.image

    @property
    def skills(self) -> Path:
        return self.environment / "skills"

    @property
    def verifier(self) -> Path:
        return _first_folder(self.folder, VERIFIER_FOLDERS)

    @property
    def solution(self) -> Path:
        return _first_folder(self.folder, SOLUTION_FOLDERS)


def is_task(folder: Path) -> bool:
    """Other tools have files of these names too, but not with these beside them."""
    has_verifier = any((folder / name / "test.sh").exists() for name in VERIFIER_FOLDERS)
    has_environment = (folder / "environment").is_dir()
    if (folder / "task.toml").exists():
        return has_verifier or has_environment or (folder / "instruction.md").exists() or (folder / "steps").is_dir()
    return has_environment or (has_verifier and (folder / "verifier").is_dir())


def read_task(folder: Path) -> Task:
    """Raises `InputError`."""
    single, split = folder / "task.md", folder / "task.toml"
    given, body = _markdown(single) if single.exists() else (None, "")
    source = split if given is None else single
    if given is None and not split.exists():
        lack = "it has no frontmatter between two `---` lines" if single.exists() else "task.toml is missing beside it"
        raise refusal(single if single.exists() else folder / "instruction.md", lack)
    try:
        config, unknown = parse_config(_toml(split) if given is None else given)
    except ValueError as error:
        raise refusal(source, str(error).replace("`$.", "`")) from None
    if given is not None:
        prompt = _prompt_section(body, single)
    else:
        prompt = "" if config.steps else read_text(folder / "instruction.md")
    strategy, outputs = _scoring(folder / "verifier/verifier.md")
    return Task(folder, config, unknown, _CANARY.sub("", prompt.lstrip()).strip(), strategy, outputs)


def refusal(path: Path, message: str, line: int | None = None) -> InputError:
    return InputError(Problem(file=str(path), line=line, message=message))


def read_text(path: Path) -> str:
    if not path.is_file():
        raise refusal(path, "the task needs this file, and it is not there")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise refusal(path, "the file is not UTF-8 text. Save it with the encoding UTF-8.")
    return text


def _first_folder(folder: Path, names: tuple[str, ...]) -> Path:
    return next((folder / name for name in names if (folder / name).is_dir()), folder / names[-1])


def _toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise refusal(path, f"this is not valid TOML: {error}") from None


def _markdown(path: Path) -> tuple[dict[str, Any] | None, str]:
    """The frontmatter, if there is any, and the body."""
    import yaml

    text = read_text(path)
    if not (found := _FRONTMATTER.match(text)):
        return None, text
    try:
        given = yaml.safe_load("\n" * text.count("\n", 0, found.start(1)) + found[1]) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise refusal(path, f"the frontmatter is not valid YAML: {error.problem}", line) from None
    except (yaml.YAMLError, ValueError) as error:
        raise refusal(path, f"the frontmatter is not valid YAML: {error}") from None
    if not isinstance(given, dict):
        raise refusal(path, "the frontmatter must hold keys and their values")
    return given, text[found.end() :]


def _prompt_section(body: str, path: Path) -> str:
    """What stands under `## prompt`, or else before the first heading that is reserved for another party."""
    flags = re.IGNORECASE | re.MULTILINE
    opening, *parts = re.split(f"^{_HEADING}", body, flags=flags)
    prompts = [text for name, text in zip(parts[::2], parts[1::2], strict=True) if name.lower() == "prompt"]
    if len(prompts) > 1:
        raise refusal(path, "it has the heading `## prompt` twice")
    return re.sub(rf"^\\(?={_HEADING})", "", prompts[0] if prompts else opening, flags=flags)


def _scoring(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    if not path.exists():
        return {}, {}
    try:
        verifier = (_markdown(path)[0] or {})["verifier"]
        strategies = verifier["strategies"]
        chosen = strategies[verifier.get("default_strategy") or next(iter(strategies))]
        return {**chosen, "type": chosen["type"]}, {**(verifier.get("outputs") or {})}
    except (LookupError, TypeError, AttributeError, StopIteration):
        raise refusal(path, "`verifier.strategies` must hold the default strategy, with its `type`") from None
