"""The log of `--verbose`: what skillprobe's own loggers say, on stderr, fit to attach to a bug report."""

import contextlib
import logging
import os
import platform
import sys
from collections.abc import Iterator, Mapping, Sequence

import click

from skillprobe_cli import errors
from skillprobe_reporters import strip_control_chars
from skillprobe_runner.project import Registry, describe_crash
from skillprobe_runner.trial import Credentials, OutputRedactor
from skillprobe_schema import ExitCode, InputError, Scenario, Settings

_log = logging.getLogger(__name__)


class RedactingHandler(logging.Handler):
    def __init__(self, secrets: Mapping[str, str]) -> None:
        super().__init__()
        self._redactor = OutputRedactor(secrets)
        self._stderr = sys.stderr
        self.setFormatter(logging.Formatter("%(asctime)s.%(msecs)03d %(threadName)s %(name)s: %(message)s", "%H:%M:%S"))
        # Other libraries log headers and bodies.
        self.addFilter(lambda record: record.name.startswith("skillprobe"))

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record)
        except Exception as error:
            # `handleError` would print the record's arguments unredacted.
            text = f"{record.pathname}:{record.lineno} could not be logged: {error!r}"
        text = self._redactor.text(text)
        # The progress line swaps `sys.stderr` for a stream that prints above it, on the terminal.
        stream = sys.stderr if self._stderr.isatty() else self._stderr
        with contextlib.suppress(OSError):
            stream.write(strip_control_chars(text).replace("\n", "\n  | ") + "\n")
            stream.flush()


@contextlib.contextmanager
def verbose_log(settings: Settings, registry: Registry, scenarios: Sequence[Scenario] = ()) -> Iterator[None]:
    """Log what happens inside the block, if `--verbose` asks for it."""
    passed = {name: os.environ.get(name, "") for scenario in scenarios for name in scenario.pass_env}
    errors.hide(passed)
    if not settings.verbose:
        yield
        return
    from importlib.metadata import version

    handler = RedactingHandler(Credentials(registry, uses_gateway=settings.gateway).secrets | passed)
    root = logging.getLogger()
    level = root.level
    root.addHandler(handler)
    root.setLevel(logging.DEBUG)
    try:
        _log.info("skillprobe %s, Python %s, %s", version("skillprobe-harness"), sys.version, platform.platform())
        _log.info("arguments: %s", sys.argv[1:])
        yield
    except (InputError, OSError, click.ClickException, click.Abort, click.exceptions.Exit):
        raise
    except Exception as error:
        _log.exception("error: %s", describe_crash(error))
        raise click.exceptions.Exit(ExitCode.UNMEASURED) from None
    finally:
        root.removeHandler(handler)
        root.setLevel(level)
