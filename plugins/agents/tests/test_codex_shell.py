import pytest

from skillprobe_agents.codex.reading import call_in_reply, files_read
from skillprobe_agents.codex.shell import only_looks


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -n '1,200p' a.md && head -n 5 'b c'", ["/ws/a.md", "/ws/b c"]),
        ("cd ~/x\ncat y 2>/dev/null | wc -l", ["~/x/y"]),
        ("if test -f a; then cat a; fi", ["/ws/a"]),
        ("cat > a <<'END'\ncat b\nEND", []),
        ("cat a > b; sed -i s/x/y/ c; ls d; echo 'cat e'; cat 'unclosed", []),
    ],
)
def test_the_files_that_a_command_shows(command, files):
    assert files_read(command, "/ws") == files


def test_only_commands_that_look_are_let_through():
    looking = ["ls -la && git status", "rg -n 'a|b' . 2>&1 | head -5", "sed -n 1,9p $HOME/a", "find . -name '*.md'"]
    acting = ["ls > a", "cat a; rm a", "cat $(touch a)", "find . -delete", "sed -n 1p -i a", "sed -n 'w a' b"]
    acting += ["git diff --output=a", "git commit", "ls\ntouch a", "rg --pre=sh x", "ls & touch a", "A=1 ls"]
    assert [command for command in (*looking, *acting) if only_looks(command)] == looking


@pytest.mark.parametrize(
    "arguments",
    [
        '{"cmd": "cat /h/.agents/skills/notes/SKILL.md"}',
        "{cmd: 'cat \\'SKILL.md\\'', workdir: '/h/.agents/skills/notes'}",
        "{cmd: `pwd\\ncat ~/.agents/skills/notes/SKILL.md`}",
    ],
)
def test_a_skill_is_seen_to_load_in_javascript(arguments):
    call = call_in_reply("exec", f"const r = await tools.exec_command({arguments}); text(r.output)")
    assert (call.name, call.input["skill"]) == ("Skill", "notes")
