from pathlib import Path

import pytest

from skillprobe_agents.codex.permissions import permits
from skillprobe_agents.codex.reading import call_in_reply, calls_of
from skillprobe_runner.project import files_read
from skillprobe_schema import is_read_only
from skillprobe_schema.agents import User
from skillprobe_schema.scenario import Scenario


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
    acting += ["sed -n 1p '|' ls -i a", 'git diff ";" ls --output=a', "git -c core.pager=sh log", "ls `touch a`"]
    assert [command for command in (*looking, *acting) if is_read_only(command)] == looking


@pytest.mark.parametrize(
    ("keys", "permitted"),
    [
        ({"allow_tools": ("Read", "Write")}, ["sed -n 1,9p a", "rg a"]),
        ({"allow_tools": ("Bash",), "deny_tools": ("Read",)}, ["rg a", "touch a"]),
        ({"deny_tools": ("Bash",)}, []),
        ({"allow_tools": ("Bash",), "should_trigger": True}, ["sed -n 1,9p a", "rg a"]),
    ],
)
def test_looking_needs_no_permission_unless_it_is_denied(keys, permitted):
    scenario = Scenario(name="", source=Path(), skill=None, prompt="", checks=(), **keys)
    calls = {command: calls_of(command, "/ws", {}) for command in ("sed -n 1,9p a", "rg a", "touch a")}
    assert [line for line, made in calls.items() if all(permits(call, scenario, User()) for call in made)] == permitted


def test_a_models_own_cat_is_a_command_as_well_as_a_read():
    assert [call.name for call in calls_of("cat -- .env", "/ws", {})] == ["Bash", "Read"]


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
