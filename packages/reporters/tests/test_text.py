import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillprobe_reporters.text import strip_control_chars


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("日本語 🎉\ta::b </script>\r\n## [x]", "日本語 🎉\ta::b </script>\n## [x]"),
        ("\x1b[2J\x9b\x07\rover", r"\x1b[2J\x9b\x07\rover"),
        ("\u202egpj\ud83d", r"\u202egpj\ud83d"),
        ("::error::a\n\n \t::stop-commands::b", "\\::error::a\n\n \t\\::stop-commands::b"),
        ("a ##[error] ##vso[task] ##teamcity[x]", r"a ##\[error] ##\vso[task] ##\teamcity[x]"),
    ],
)
def test_text_is_shown_and_never_obeyed(text, shown):
    assert strip_control_chars(text) == shown


@given(st.lists(st.sampled_from([*":#[ \n\r\x85\xa0\u2028", "::", "##"]) | st.characters()).map("".join))
def test_no_text_can_drive_a_terminal_or_a_ci_log(text):
    shown = strip_control_chars(text)
    assert {character for character in shown if unicodedata.category(character) in ("Cc", "Cs")} <= {"\n", "\t"}
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in shown.splitlines())
