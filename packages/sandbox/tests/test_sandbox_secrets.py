"""Redaction and the stored login."""

import base64
import json
import os
import stat
import sys
import urllib.parse

import pytest

from skillprobe_sandbox import Redactor, SandboxError, credentials

SECRET = 'made/up+"sécret"-0123456789'
REDACTOR = Redactor({"KEY": SECRET, "LONGER": SECRET + "-more", "FLAG": "true", "EMPTY": ""})


def test_each_spelling_is_hidden_and_short_values_are_not():
    for spelling in (SECRET, json.dumps(SECRET)[1:-1], urllib.parse.quote(SECRET, safe="")):
        assert REDACTOR.text(f"true <{spelling}>") == "true <[redacted:KEY]>"
    for before in ("", "a", "ab"):
        assert "[redacted:KEY]" in REDACTOR.text(base64.b64encode(f"{before}{SECRET}\n".encode()).decode())
    assert REDACTOR.text(SECRET + "-more") == "[redacted:LONGER]"
    assert Redactor({"PEM": "first-line-of-the-key\nsecond-line-of-the-key"}).text("2 second-line-of-the-key") == (
        "2 [redacted:PEM]"
    )


def test_broken_unicode_comes_out_valid():
    assert REDACTOR.text(f"\udcff \ud83d {SECRET} 😀") == "\ufffd \ufffd [redacted:KEY] 😀"


def test_a_folder_is_cleaned_without_touching_what_it_links_to(box, user, put):
    outside = put(user / "outside", SECRET)
    locked = box.write("locked/file", b"\0" + SECRET.encode())
    box.write("empty", "")
    box.path("soft").symlink_to(outside)
    box.path("hard").hardlink_to(outside)
    os.mkfifo(box.path("fifo"))
    locked.chmod(0)
    locked.parent.chmod(0o500)

    REDACTOR.folder(box.home)

    assert [stat.S_IMODE(path.stat().st_mode) for path in (locked, locked.parent)] == [0, 0o500]
    locked.chmod(0o400)
    assert locked.read_bytes() == b"\0[redacted:KEY]"
    assert (box.path("hard").read_text(), outside.read_text()) == ("[redacted:KEY]", SECRET)


def test_the_login_is_private_replaced_whole_and_deleted(user):
    assert credentials.load_token() is None
    credentials.store_token("first").chmod(0o644)
    path = credentials.store_token("second")
    assert list((user / ".skillprobe").iterdir()) == [path]
    assert [stat.S_IMODE(item.stat().st_mode) for item in (path, path.parent)] == [0o600, 0o700]
    with pytest.raises(TypeError):
        credentials.store_token(object())
    assert (credentials.load_token(), list(path.parent.iterdir())) == ("second", [path])
    assert [credentials.delete_token(), credentials.delete_token()] == [True, False]


@pytest.mark.parametrize("text", ["", "[]", '"a"', '{"version": 1}', '{"version": 1, "token": 5}', '{"version": 2}'])
def test_a_damaged_or_newer_login_is_explained(put, text):
    put(credentials.login_path(), text)
    with pytest.raises(SandboxError, match="newer skillprobe" if "2" in text else "damaged"):
        credentials.load_token()


@pytest.mark.skipif(sys.platform != "linux", reason="it needs sparse files")
def test_the_holes_of_a_sparse_file_are_not_searched(tmp_path):
    with (tmp_path / "huge").open("wb") as huge, (tmp_path / "small").open("wb") as small:
        huge.truncate(200 * 10**9)
        small.seek(1_000_000)
        small.write(b"hunter22")
        small.truncate(2_000_000)
    Redactor({"KEY": "hunter22"}).folder(tmp_path)
    (tmp_path / "huge").unlink()
    assert (tmp_path / "small").read_bytes().strip(b"\0") == b"[redacted:KEY]"
