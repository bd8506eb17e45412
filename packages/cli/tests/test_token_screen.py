import pytest

from skillprobe_cli.token_screen import TokenScreen

TOKEN = "sk-ant-oat01-" + "MadeUp_0123456789-" * 5 + "endAA"
BEFORE = "Paste\x1b[8Gcode, it asks\r\r\n Your OAuth token:\r\r\n\r\r\n"
AFTER = "\r\r\n\r\r\n \x1b[2mStore\x1b[8Gthis token securely.\x1b[22m\r\r\n"
DRAWINGS = {
    "plain": TOKEN,
    "coloured": f"\x1b[93m{TOKEN}\x1b[39m",
    "each letter coloured": "".join(f"\x1b[38;5;{n}m{letter}" for n, letter in enumerate(TOKEN)),
    "wrapped": "\r\r\n".join(f"\x1b[2G\x1b[93m{TOKEN[at : at + 40]}\x1b[39m" for at in (0, 40, 80)),
    "wrapped evenly": "\r\n ".join(TOKEN[at : at + 54] for at in (0, 54)),
    "drawn twice": f"{TOKEN[:50]}\r\n\x1b[1A\x1b[2K{TOKEN}",
    "words on the next line": f"{TOKEN}\r\nKeep\x1b[6Git\x1b[9Gsafe",
}


@pytest.mark.parametrize("drawing", DRAWINGS.values(), ids=DRAWINGS)
@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_the_token_is_read_whole_and_never_shown(drawing, size):
    screen, output = TokenScreen(), (BEFORE + drawing + AFTER).encode()
    shown = b"".join(screen.visible_part(output[at : at + size]) for at in range(0, len(output), size)).decode()
    assert screen.token() == TOKEN
    assert shown.startswith(BEFORE)
    assert (BEFORE + drawing[: drawing.index("o")]).startswith(shown)


def test_talk_of_tokens_is_shown_and_is_no_token():
    screen, output = TokenScreen(), b"A key looks like sk-ant-...\r\nPaste code here"
    assert (screen.visible_part(output), screen.token()) == (output, None)
