from pathlib import PurePosixPath, PureWindowsPath

from skillprobe_sandbox import Sandbox
from skillprobe_sandbox.environment import build_environment

OUTER = {"APPDATA": "roaming", "LOCALAPPDATA": "local", "SYSTEMROOT": "win", "USERPROFILE": "real", "AWS_KEY": "k"}


def test_only_the_allowlist_is_inherited(monkeypatch, request):
    outer = {"ANTHROPIC_API_KEY": "k", "CLAUDECODE": "1", "SSH_AUTH_SOCK": "s", "XDG_CONFIG_HOME": "x"}
    for name, value in (outer | {"TZ": "Asia/Tokyo", "PATH": ".:/usr/bin::bin:/bin"}).items():
        monkeypatch.setenv(name, value)
    with Sandbox(env={"A": "1", "B": "1"}) as box:
        env = dict(line.split("=", 1) for line in box.run(["env"], env={"B": "2"}).output.splitlines())
    assert not env.keys() & outer.keys()
    assert [env[name] for name in ("TZ", "PATH", "A", "B")] == ["Asia/Tokyo", "/usr/bin:/bin", "1", "2"]
    assert [env["HOME"], env["CLAUDE_CONFIG_DIR"]] == [str(box.home), str(box.home / ".claude")]


def test_windows_moves_the_profile_and_keeps_application_data():
    env = build_environment(OUTER, PureWindowsPath(r"C:\t\home"), PureWindowsPath(r"C:\t\tmp"), "win32")
    assert [env["USERPROFILE"], env["TEMP"], env["TMP"]] == [r"C:\t\home", r"C:\t\tmp", r"C:\t\tmp"]
    assert [env["APPDATA"], env["LOCALAPPDATA"], env["SYSTEMROOT"]] == ["roaming", "local", "win"]
    assert "AWS_KEY" not in env


def test_macos_gets_a_locale_that_it_has():
    env = build_environment(OUTER, PurePosixPath("/t/home"), PurePosixPath("/t/tmp"), "darwin")
    assert env["LANG"] == "en_US.UTF-8"
    assert not env.keys() & OUTER.keys()


def test_a_proxy_is_kept_but_never_used_for_loopback():
    env = build_environment({"HTTPS_PROXY": "p", "NO_PROXY": "corp"}, PurePosixPath("/h"), PurePosixPath("/t"))
    assert [env["HTTPS_PROXY"], env["no_proxy"]] == ["p", "corp,127.0.0.1,localhost"]


def test_the_same_work_gives_the_same_commit(any_box):
    result = any_box.run("git init -q && git commit -q --allow-empty -m a && git log --format='%an %at %cn %ct'")
    assert result.output == "skillprobe 1704110400 skillprobe 1704110400\n"
