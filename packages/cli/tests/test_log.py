import io
import logging
import sys

import pytest

from skillprobe_cli.log import RedactingHandler


@pytest.fixture
def log(capsys):
    def log(secret, *arguments, name="skillprobe_x", **options):
        logger = logging.Logger(name)
        logger.addHandler(RedactingHandler({"PASSED": secret}))
        logger.info(*arguments, **options)
        return capsys.readouterr().err

    return log


@pytest.mark.parametrize("secret", ["hunter22", "hunter'22", "hunter\"'22", "hunter\\22", "hunter\n22", "hunter\x1b22"])
def test_a_secret_is_hidden_however_python_spells_it(log, secret):
    text = log(secret, "%s %r %s", secret, secret, [f'"{secret}"'], exc_info=KeyError(secret))
    assert "hunter" not in text
    assert text.count("[redacted:PASSED") == 4


def test_a_record_that_cannot_be_formatted_shows_no_argument(log):
    text = log("hunter22", "%d", "hunter22")
    assert "could not be logged" in text
    assert "hunter" not in text


def test_text_cannot_drive_a_terminal_or_pose_as_a_line_of_its_own(log):
    first, second = log("", "a\x1b[2J\rb\n::error::x").splitlines()
    assert first.endswith(r"skillprobe_x: a\x1b[2J\rb")
    assert second == r"  | \::error::x"


def test_other_libraries_are_left_out(log):
    assert log("", "headers", name="httpcore.http11") == ""


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminals_log_goes_through_the_progress_line(monkeypatch, is_terminal):
    stderr, above_progress = io.StringIO(), io.StringIO()
    stderr.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    handler = RedactingHandler({})
    monkeypatch.setattr(sys, "stderr", above_progress)
    handler.handle(logging.makeLogRecord({"name": "skillprobe_x", "msg": "hello"}))
    assert ("hello" in above_progress.getvalue(), "hello" in stderr.getvalue()) == (is_terminal, not is_terminal)
