"""What a confined command can and cannot reach."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from skillprobe_sandbox import Confinement, Sandbox, confinement

pytestmark = pytest.mark.usefixtures("confinable")

# It finds its data by following its own link, as launchers do.
LAUNCHER = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"\n'


def run(command, **options):
    with Sandbox(confinement=Confinement(**options)) as box:
        return box.run(command, timeout=60)


def visible(paths, **options):
    script = 'for path; do if [ -e "$path" ]; then echo "$path"; fi; done'
    result = run(["sh", "-c", script, "sh", *paths], **options)
    assert result.exit_code == 0, result.output
    return result.output.splitlines()


def install(put, prefix, name):
    put(prefix / "lib/data", f"{name}\n")
    return put(prefix / "bin" / name, LAUNCHER)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))
    return path


def on_path(monkeypatch, *folders):
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))


@pytest.mark.parametrize("home_is_a_link", [False, True])
def test_toolchains_in_home_run_and_their_neighbours_stay_hidden(user, put, monkeypatch, home_is_a_link):
    home = link(user.with_name("alias"), user) if home_is_a_link else user
    monkeypatch.setenv("HOME", str(home))
    put(home / "bin/own", "#!/bin/sh\necho own\n")
    install(put, home / ".cargo", "crate")
    link(home / ".local/bin/piped", install(put, home / ".local/share/pipx/venvs/piped", "piped"))
    install(put, home / ".pyenv/versions/3", "shimmed")
    put(home / ".pyenv/libexec/pyenv", f'#!/bin/sh\nexec {home}/.pyenv/versions/3/bin/"$1"\n')
    put(home / ".pyenv/shims/shimmed", f"#!/bin/sh\nexec {home}/.pyenv/libexec/pyenv shimmed\n")
    on_path(monkeypatch, home, *(home / name for name in ("bin", ".cargo/bin", ".local/bin", ".pyenv/shims")))
    private = [".netrc", "src/work.py", ".cargo/credentials.toml", ".local/share/keyrings/a", ".skillprobe/a"]
    neighbours = [put(root / name) for name in private for root in (home, user)]

    assert run("own; crate; piped; shimmed").output.split() == ["own", "crate", "piped", "shimmed"]
    assert visible([*neighbours, home / "bin/own"]) == [str(home / "bin/own")]


def test_toolchains_in_the_project_run_and_the_project_stays_hidden(tmp_path, put, monkeypatch):
    project = tmp_path / "project"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    put(next(project.glob(".venv/lib/*/site-packages")) / "installed.py", "print('venv')")
    link(project / "node_modules/.bin/lint", install(put, project / "node_modules/lint", "lint"))
    put(project / "bin/task", "#!/bin/sh\necho task\n")
    agent = link(project / "agent", install(put, tmp_path / "elsewhere", "agent"))
    on_path(monkeypatch, project / ".venv/bin", project / "node_modules/.bin", project / "bin")
    options = {"hidden": [project], "programs": [agent]}

    result = run(f"python -m installed; lint; task; {agent}", **options)

    assert result.output.split() == ["venv", "lint", "task", "agent"]
    assert visible([put(project / name) for name in ("scenarios/a.yaml", ".env", "src/a.py")], **options) == []


SPELLINGS = [
    "{top}/work/../project/.venv",
    "{top}/project/.venv/bin/..",
    "{top}/project/.venv/lib/../../.venv",
    "{top}/work/deep/../../work/../project/.venv",
    "{top}/./project//.venv/.",
    "/{top}/project/.venv",
    "/usr/..{top}/project/.venv",
    "/..{top}/project/.venv",
    "{top}/alias/.venv",
    "{top}/work/shortcut/../.venv",
]


@pytest.fixture(params=SPELLINGS)
def spelt(request, tmp_path):
    """One folder, project/.venv, by each way of spelling its path."""
    for name in ("project/.venv/bin", "project/.venv/lib", "project/docs", "work/deep"):
        (tmp_path / name).mkdir(parents=True)
    link(tmp_path / "alias", tmp_path / "project")
    link(tmp_path / "work/shortcut", tmp_path / "project/docs")
    return request.param.format(top=tmp_path)


def test_a_folder_on_path_may_be_spelt_in_any_way(spelt, tmp_path, put, monkeypatch):
    install(put, tmp_path / "project/.venv", "tool")
    private = [put(tmp_path / name) for name in ("project/.env", "project/docs/a", "work/a", "work/deep/a")]
    on_path(monkeypatch, f"{spelt}/bin/")

    assert run("tool", hidden=[tmp_path / "project"]).output == "tool\n"
    assert visible(private, hidden=[tmp_path / "project"]) == []


@pytest.mark.parametrize("named_by", ["caller", "link", "first line", "variable"])
def test_a_program_may_be_spelt_in_any_way(spelt, named_by, tmp_path, put, monkeypatch):
    install(put, tmp_path / "project/.venv", "tool")
    program = command = f"{spelt}/bin/tool"
    if named_by == "link":
        program = command = tmp_path / "launcher/bin/go"
        program.parent.mkdir(parents=True)
        program.symlink_to(f"{spelt}/bin/tool")
    elif named_by == "first line":
        program = command = put(tmp_path / "launcher/go", f"#!{program}\n")
    elif named_by == "variable":
        monkeypatch.setenv("JAVA_HOME", spelt)
        program, command = "/bin/sh", '"$JAVA_HOME/bin/tool"'

    assert run(str(command), programs=[Path(program)]).output == "tool\n"


def test_dots_do_not_uncover_a_hidden_folder(user, put, monkeypatch):
    secret, tool = put(user / ".netrc"), install(put, user / "tools", "tool")
    on_path(monkeypatch, f"{tool.parent}/../..", f"/usr/..{user}", f"{user}/missing/../tools/bin")
    monkeypatch.setenv("JAVA_HOME", f"{user}/tools/..")
    assert visible([secret, tool]) == []


def test_relative_entries_of_path_are_left_out(tmp_path, put, monkeypatch):
    put(tmp_path / "project/bin/bash", "#!/bin/sh\necho wrong\n")
    monkeypatch.chdir(tmp_path / "project")
    on_path(monkeypatch, "bin", "../project/bin", ".", "")
    assert run('echo "$PATH"').output == "/usr/local/bin:/usr/bin:/bin\n"


@pytest.fixture
def system(monkeypatch):
    """A stand-in for /opt. It cannot lie in /tmp, which is replaced."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        monkeypatch.setattr(confinement, "_SYSTEM", (*confinement._SYSTEM, Path(folder)))
        yield Path(folder)


def test_a_project_inside_a_system_folder_is_hidden(system, put, monkeypatch):
    answers, other = put(system / "app/scenarios/a.yaml"), put(system / "other/file")
    on_path(monkeypatch, install(put, system / "app/.venv", "tool").parent)

    assert visible([answers, other], hidden=[system / "app", answers.parent]) == [str(other)]
    assert run(f"tool; touch {system}/app/new 2> /dev/null || echo refused", hidden=[system / "app"]).output == (
        "tool\nrefused\n"
    )


def test_only_the_sandboxs_folders_are_writable_and_their_paths_are_fixed(user, put, monkeypatch):
    tool = install(put, user / "tool", "tool")
    on_path(monkeypatch, tool.parent)
    with Sandbox(confinement=Confinement()) as box, Sandbox() as other:
        folders = f'/ /usr /etc {tool.parent} {user} {other.workdir} "$PWD" ~ "$TMPDIR" /tmp'
        writable = box.run(f'for folder in {folders}; do if [ -w "$folder" ]; then echo "$folder"; fi; done')
        assert writable.output.split() == ["/skillprobe/home/workdir", "/skillprobe/home", "/skillprobe/tmp", "/tmp"]
        box.run("echo kept > /tmp/note")
        assert box.run("cat /tmp/note").output == "kept\n"


def test_the_commands_variables_do_not_act_outside(tmp_path):
    log = tmp_path / "loader"
    with Sandbox(env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(log)}, confinement=Confinement()) as box:
        assert "files" in box.run(["printenv", "LD_DEBUG"]).output
    assert not list(tmp_path.glob("loader*"))


def test_only_the_named_ports_are_reachable():
    def greet(server, times):
        for _ in range(times):
            with server.accept()[0] as connection:
                connection.sendall(b"hello\n")

    with socket.create_server(("127.0.0.1", 0)) as named, socket.create_server(("127.0.0.1", 0)) as other:
        port, other_port = named.getsockname()[1], other.getsockname()[1]
        threading.Thread(target=greet, args=(named, 2), daemon=True).start()
        command = f"exec 2> /dev/null; cat < /dev/tcp/127.0.0.1/{port}; true < /dev/tcp/127.0.0.1/{other_port}; echo $?"
        assert run(command).output == "hello\n0\n"
        assert run(command, only_ports=[port]).output == "hello\n1\n"
        assert run(command, only_ports=[]).output == "1\n"
