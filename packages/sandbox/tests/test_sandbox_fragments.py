"""No secret survives a cut, wherever it falls."""

import base64
import json
import random
import string
import textwrap

import pytest

from skillprobe_sandbox.redaction import OutputRedactor

chance = random.Random(7)
ALPHABETS = [string.ascii_letters + string.digits, "0123456789abcdef", string.ascii_letters + "0123456789+/=-_.\"'\\é"]
SECRETS = [
    lead + "".join(chance.choices(alphabet, k=length))
    for alphabet in ALPHABETS
    for lead, length in [("", 9), ("", 20), ("ghp_", 36), ("madeup_", 27), ("", 108)]
]
CUTS = {
    "head": lambda text, at: text[:at],
    "tail": lambda text, at: text[at:],
    "preview": lambda text, at: f"it said: {text[:at]}... and more",
    "middle": lambda text, at: f"{text[:at]}\n[3 characters left out]\n{text[at + 3 :]}",
    "wrapped": lambda text, at: f"+{text[:at]}\n+{text[at:]}",
    "bytes": lambda text, at: text.encode()[:at].decode(errors="replace"),
}


def survivors(secret, shown, size):
    return {secret[at : at + size] for at in range(len(secret) - size + 1) if secret[at : at + size] in shown}


@pytest.mark.parametrize("cut", CUTS)
def test_no_secret_survives_a_cut_at_any_offset(cut):
    for secret in SECRETS:
        redactor = OutputRedactor({"KEY": secret})
        for spelling in (secret, json.dumps(secret)[1:-1]):
            text = f"Token: {spelling} was used"
            for at in range(len(text.encode())):
                assert not survivors(spelling, redactor.text(CUTS[cut](text, at)), 8), (secret, at)


def test_a_long_secret_is_hidden_on_every_line_of_a_narrow_page():
    secret = SECRETS[4]
    redactor = OutputRedactor({"KEY": secret})
    for width in range(12, 80):
        assert not survivors(secret, redactor.text(textwrap.fill(f"key {secret}", width)), 6)
    encoded = base64.encodebytes(secret.encode()).decode()
    assert not survivors(encoded, redactor.text(encoded), 6)


def test_what_only_resembles_a_secret_is_left():
    redactor = OutputRedactor(
        {
            "KEY": f"sk-ant-api03-{SECRETS[1]}",
            "URL": "postgres://app:hunter22@localhost:5432/app",
            "MODE": "production",
            "JAVA_HOME": "/usr/lib/jvm/java-17",
        }
    )
    text = "KEY=sk-ant-api03-...\nUse postgres:// or postgres on localhost:5432 for this product\nin /usr/lib/jvm too"
    assert redactor.text(text) == text


def test_whole_secrets_keep_their_names_and_overlapping_ones_leave_nothing():
    redactor = OutputRedactor({"A": "abc123def", "B": "abc123def456", "C": "def456xyz", "D": "redacted"})
    assert redactor.text("xabc123defx abc123def456 abc123def456xyz") == "x[redacted:A]x [redacted:B] [redacted:B]"


def test_a_dummy_token_is_hidden():
    assert OutputRedactor({}).text("KEY=skillprobe-dummy-0af3\n") == "KEY=[redacted:dummy token]\n"
