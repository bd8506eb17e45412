"""What a workspace promises, held to in bubblewrap and in a container alike. No agent is started."""

import contextlib
import os
import socket
import threading

import pytest

from skillprobe_containers import workspace as containers
from skillprobe_containers.runner import Containers
from skillprobe_runner.plugin import skillprobe_sandbox
from skillprobe_schema import Agent, Image, SandboxRequest, Unmeasured
from support.children import Children
from support.containers import BARE, IMAGE
from support.project import wait_until


class NoProgram(Agent):
    def programs(self):
        return []


@pytest.fixture
def make(project, monkeypatch):
    """Gives a workspace of an image, or with None of bubblewrap."""
    monkeypatch.setattr("tempfile.tempdir", str(project.tmp))
    with contextlib.ExitStack() as cleanup:

        def workspace(image, only_ports=None, ports=(), **env):
            request = SandboxRequest(env=env, confine=True, hidden=(), programs=(), only_ports=only_ports, ports=ports)
            if image is None:
                return cleanup.enter_context(contextlib.closing(skillprobe_sandbox()(request)))
            for name in ("SKILLPROBE_CONTAINER_BIN", "SKILLPROBE_CACHE_DIR"):
                monkeypatch.setenv(name, project.env[name])
            return cleanup.enter_context(contextlib.closing(Containers().workspace(image, request, NoProgram(), None)))

        yield workspace


@pytest.fixture
def image(sandbox):
    return Image(reference=IMAGE) if sandbox.startswith("--image") else None


@contextlib.contextmanager
def echo_server():
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with contextlib.suppress(OSError), server.accept()[0] as connection:
                while data := connection.recv(65536):
                    connection.sendall(data)

        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1]


def test_commands_have_fixed_paths_their_variables_and_real_pipes(image, make, project):
    box = make(image, GREETING="héllo 'x'\n$y")
    done = box.run('echo "$PWD $HOME $TMPDIR $GREETING"; echo b > /dev/stderr; echo c; cat; exit 3')
    expected = "/skillprobe/home/workdir /skillprobe/home /skillprobe/tmp héllo 'x'\n$y\nb\nc\n"
    assert (done.exit_code, done.output, done.timed_out) == (3, expected, False)
    assert box.run(["no-such-program"]).exit_code != 0
    assert box.run(["ls", str(project.root)]).exit_code != 0
    assert box.run("kill -TERM $$").exit_code == 143
    assert box.run("fallocate --length 65M /dev/shm/more-than-an-engine-gives").exit_code == 0
    endless = box.run("yes", timeout=0.3)
    assert (endless.timed_out, 0 < len(endless.output) <= 1_000_000) == (True, True)

    data = os.urandom(3_000_000)
    process = box.spawn(["sh", "-c", "cat; echo $ONE >&2; exit 4"], env={"ONE": "1"})
    assert (process.communicate(data), process.returncode) == ((data, b"1\n"), 4)


def test_a_command_takes_its_children_with_it_and_a_server_outlives_kill(image, make):
    box = make(image, only_ports=())
    server = box.serve("(setsid sh -c 'sleep 0.2; python3 -m http.server 8123' &); sleep 600", 8123)
    with Children() as children:
        assert box.run(children.command).output == "started\n"
        wait_until(lambda: not children.alive(), timeout=5)
        process = box.spawn(["bash", "-c", f"rm up.*; {children.command}; sleep 600"])
        wait_until(children.all_alive)
        box.kill()
        assert process.poll() is not None
        wait_until(lambda: not children.alive(), timeout=5)
    wait_until(server.is_listening)
    assert (box.run(": < /dev/tcp/127.0.0.1/8123").exit_code, server.exit_code) == (0, None)


def test_with_no_network_only_the_given_port_is_reached(image, make):
    with echo_server() as given, echo_server() as other:
        box = make(image, only_ports=(given,))
        box.write("sent", os.urandom(2_000_000))
        echo = f"exec 3<>/dev/tcp/127.0.0.1/{given}; cat sent >&3 & head -c 2000000 <&3 | cmp - sent"
        assert box.run(echo, timeout=60).exit_code == 0
        assert box.run(f": < /dev/tcp/127.0.0.1/{other}").exit_code == 1
    assert box.run("grep -v ' lo:' /proc/net/dev | grep -c :").output == "0\n"


@pytest.mark.container
@pytest.mark.parametrize("user", [None, "nobody"], ids=["usual user", "image's user"])
def test_files_stay_the_users_own(podman, make, monkeypatch, user):
    """As root, the folders are given to another user, as they would be under docker."""
    owner = os.getuid() or 4321

    class Folders(containers._Folders):
        def __init__(self, workdir):
            super().__init__(workdir)
            for folder in (self.home, self.workdir, self.tmp):
                os.chown(folder, owner, -1)

    monkeypatch.setattr(containers, "_Folders", Folders)
    box = make(Image(reference=BARE, as_built=bool(user), user=user))
    made = box.run("mkdir -m 700 mine && touch mine/a $TMPDIR/b && whoami")
    assert made.output == f"{user or ('root' if os.getuid() else 'skillprobe')}\n"
    assert box.run("touch c && chown 77:77 c", user="root").exit_code == 0
    assert {path.stat().st_uid for path in (box.path("mine"), box.path("mine/a"), box.tmp / "b", box.path("c"))} == {
        owner
    }
    assert box.run("echo again >> mine/a && echo again >> c").exit_code == 0


@pytest.mark.container
def test_an_image_as_built_keeps_its_user_workdir_and_variables(podman, make, project):
    project.write("env/data.txt", "1 2\n")
    steps = "WORKDIR /app\nCOPY data.txt .\nENV PATH=/opt/own:$PATH MODE=dry\nUSER nobody"
    dockerfile = project.write("env/Dockerfile", f'FROM {BARE}\nENTRYPOINT ["false"]\n{steps}\n')
    box = make(Image(dockerfile=dockerfile, as_built=True))
    assert box.path("data.txt").read_text() == "1 2\n"
    assert (
        box.run("echo $(whoami) $(pwd -P) $MODE ${PATH%%:*} | tee out /tmp/left").output == "nobody /app dry /opt/own\n"
    )
    box.kill()
    box.copy_to(dockerfile.parent, "/tests")
    assert box.run("cmp /tmp/left /app/out && cmp /tests/data.txt data.txt && touch /tests/new").exit_code == 0
    assert box.path("out").exists()


@pytest.mark.container
def test_a_lost_container_is_not_a_failed_command(podman, make, project):
    box = make(Image(reference=BARE))
    process = box.spawn(["sleep", "600"])
    podman("kill", *podman.containers_of(project.tmp))
    with pytest.raises(Unmeasured, match="the container ended early"):
        box.run("true")
    assert (process.wait(10), b"ended early" in process.stderr.read()) == (125, True)
