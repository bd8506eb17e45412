"""The shape of `requires`, `image` and `fixture.services` in a scenario file."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from skillprobe_runner.collect.locations import Locator
from skillprobe_schema.checks import Text
from skillprobe_schema.images import Image, ImageReference
from skillprobe_schema.scenario import Requirements, Service
from skillprobe_schema.settings import Seconds

_PYTHON = re.compile(r"[A-Za-z0-9][\w.-]*\s*(\[[\w\s,.-]*\])?\s*([<>=!~(;].*|@\s*(git\+)?https?://.+)?")
_NPM = re.compile(r"(@[\w.~-]+/)?[A-Za-z0-9][\w.~-]*(@([\w\s.^~<>=|*+-]+|npm:\S+|(git\+)?https?://\S+))?")
_ARCHIVES = (".whl", ".tgz", ".tar.gz", ".zip", ".txt")


def _package(typed: str, form: re.Pattern[str], example: str) -> str:
    text = typed.strip()
    if re.search(r"://[^/]*@", text):
        raise ValueError("this address holds a login, which a cassette would keep. Give it in your index settings.")
    if "\0" in text or not form.fullmatch(text) or ("://" not in text and text.endswith(_ARCHIVES)):
        raise ValueError(f"`{text}` is not one package by its name, such as `{example}`")
    return text


def _python_package(typed: str) -> str:
    return _package(typed, _PYTHON, "openpyxl>=3.1")


def _npm_package(typed: str) -> str:
    return _package(typed, _NPM, "docx@9")


def _command_name(typed: str) -> str:
    if not re.fullmatch(r"[^\s/\\\0<>=]+", typed.strip()):
        raise ValueError(f"`{typed}` is not the name of one program on PATH, such as `soffice`")
    return typed.strip()


def _shell_line(line: str) -> str:
    if not line.strip() or "\0" in line:
        raise ValueError("it is blank, or holds a NUL character")
    return line


class RequiresEntry(Struct):
    commands: tuple[Annotated[str, Meta(extra={"validate": _command_name})], ...] = ()
    """Programs that must be on PATH. They are looked for, not installed."""
    python: tuple[Annotated[str, Meta(extra={"validate": _python_package})], ...] = ()
    """Python packages to install, such as `openpyxl>=3.1`."""
    npm: tuple[Annotated[str, Meta(extra={"validate": _npm_package})], ...] = ()
    """npm packages to install, such as `docx@9`."""

    def build(self) -> Requirements:
        return Requirements(*(tuple(sorted(set(names))) for names in (self.commands, self.python, self.npm)))


class ImageEntry(Struct):
    shorthand = "reference"
    exclusive_keys = ("reference", "dockerfile")  # Where defaults give one, a scenario may give the other.
    reference: ImageReference | None = None
    """An image that is there, or can be pulled."""
    dockerfile: Text | None = None
    """A Dockerfile, which is built once and cached."""
    context: Text | None = None
    """The folder that it copies from. By default its own."""

    def __post_init__(self) -> None:
        if (self.reference is None) == (self.dockerfile is None):
            raise ValueError("give either an image's name, or `dockerfile`")

    def build(self, locator: Locator, line: int) -> Image:
        if self.dockerfile is None:
            return Image(reference=self.reference)
        context = locator.folder(self.context, line) if self.context else None
        return Image(dockerfile=locator.file(self.dockerfile, line), context=context)


class ServiceEntry(Struct):
    run: Annotated[str, Meta(extra={"validate": _shell_line})]
    """A line of shell that stays in the foreground. It runs in the workdir, isolated like the agent."""
    port: Annotated[int, Meta(ge=1, le=65535)]
    """The TCP port on which it listens, on loopback."""
    timeout: Seconds = 30
    """Seconds in which it must start to listen. Running out is `error` `timeout`."""

    def build(self) -> Service:
        return Service(self.run, self.port, self.timeout)
