import subprocess
import sys
from types import SimpleNamespace

import pytest

from skillprobe_containers import programs
from skillprobe_containers.engine import ContainerEngine, Mount
from skillprobe_containers.environment import container_env, engine_env, proxy_ports
from skillprobe_containers.images import ImageStore
from skillprobe_runner.collect import collect
from skillprobe_runner.plan import plan
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.requirements import require_in_image
from skillprobe_sandbox import Sandbox
from skillprobe_schema import Image, InputError, Unmeasured

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="an image cannot be used on Windows")


def test_the_engine_is_the_one_named_else_podman_else_docker(project, monkeypatch):
    monkeypatch.setenv("PATH", str(project.root))
    monkeypatch.delenv("SKILLPROBE_CONTAINER_BIN", raising=False)
    with pytest.raises(InputError, match="needs podman or docker"):
        ContainerEngine.find()
    for name in ("docker", "podman"):
        made = project.write(name, "#!/bin/sh\n")
        assert ContainerEngine.find().program == str(made)
    monkeypatch.setenv("SKILLPROBE_CONTAINER_BIN", "absent")
    with pytest.raises(InputError, match="SKILLPROBE_CONTAINER_BIN is `absent`"):
        ContainerEngine.find()


def test_a_comma_in_a_path_adds_no_option_to_a_mount():
    assert Mount("/a,ro=false", "/b").flag == '--mount=type=bind,"source=/a,ro=false",target=/b,ro'


def test_this_machines_paths_stay_out_of_a_container_and_its_certificates_go_in(project):
    bundle = project.write("ca.pem", "made up")
    sandbox = {
        "PATH": "/x:/y",
        "JAVA_HOME": "/jdk",
        "HOME": "/skillprobe/home",
        "SSL_CERT_FILE": str(bundle),
        "TZ": "UTC",
    }
    env = container_env({"PATH": "/bin", "JAVA_HOME": "/own", "HOME": "/root"}, sandbox, project.tmp)
    certificates = {"SSL_CERT_FILE": "/skillprobe/runtime/SSL_CERT_FILE"}
    assert env == sandbox | certificates | {"PATH": "/bin", "JAVA_HOME": "/own", "LANG": "C.UTF-8"}
    assert (project.tmp / "SSL_CERT_FILE").read_text() == "made up"
    assert proxy_ports({"https_proxy": "http://a:b@localhost:31", "HTTP_PROXY": "far:32", "URL": "localhost:33"}) == [
        31
    ]


def test_the_gateway_is_not_called_through_an_images_proxy(project):
    env = container_env({"http_proxy": "http://far:1", "NO_PROXY": "a.test,localhost"}, {}, project.tmp)
    assert env["NO_PROXY"] == env["no_proxy"] == "a.test,localhost,127.0.0.1"


def test_the_engine_is_given_only_its_own_secrets():
    own = {"PATH": "/bin", "CONTAINER_HOST": "ssh://me@vm", "CONTAINER_SSHKEY": "/id", "http_proxy": "http://far:1"}
    for_pulls = {"AWS_SESSION_TOKEN": "1", "HTTPS_PROXY": "http://me:word@far:1"}
    others = {"ANTHROPIC_API_KEY": "2", "CLAUDE_CODE_OAUTH_TOKEN": "3", "OPENAI_BASE_URL": "https://me:word@far"}
    outer = own | for_pulls | others
    assert (engine_env(outer), engine_env(outer, may_pull=True)) == (own, own | for_pulls)


def test_node_is_fetched_only_for_an_image_that_has_none_for_every_user(project, monkeypatch):
    monkeypatch.setenv("SKILLPROBE_CACHE_DIR", str(project.tmp))
    monkeypatch.setattr(programs, "_own_node", lambda: None)

    def offline(key, package, system):
        raise Unmeasured("unsupported", f"{package} could not be installed")

    def programs_for(node):
        engine = SimpleNamespace(
            ask=lambda *_: subprocess.CompletedProcess([], 0, '[{"Id": "1", "Architecture": "arm64"}]'),
            probe=lambda *_: (True, f"glibc 2.36\nnode {node}\n"),
        )
        image = ImageStore(engine).ready(Image(reference="office"))
        return programs.ProgramFinder(engine, image, offline).find(SimpleNamespace(programs=list))

    found = programs_for("/usr/bin/node")
    assert (found.node.argv, found.mounts) == (["/usr/bin/node"], [])
    with pytest.raises(Unmeasured, match="installed\nNone is fetched if the image `office` has Node"):
        programs_for("/root/.nvm/bin/node")


def test_an_image_is_asked_for_git_and_its_shells_own_words_are_no_answer(project):
    file, registry = project.scenario(fixture={"git": True}), Registry(start=project.root)
    [scenario] = collect([str(file)], Project.find(project.root, registry), registry).scenarios
    with Sandbox() as box:

        def image(start):
            return SimpleNamespace(run=lambda line, timeout: box.run(f"{start}; {line}"))

        require_in_image(scenario, image("echo 'bash: warning: cannot change locale' >&2"))
        with pytest.raises(Unmeasured, match="needs `git`, which the image lacks"):
            require_in_image(scenario, image("PATH=/absent"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("RUN true", ""),
        ("copy --chown=1:1 ./a.txt \\\r\n  # why\r\n  data/ /x/", "a.txt data data/b data/c d"),
        ('ADD ["data/c d", "/x"]', "data/c d"),
        ("COPY /*.txt /x\nCOPY --from=first data /y", "a.txt"),
        ("COPY . /x", "Dockerfile a.txt data data/b data/c d"),
        ("COPY $NAME /x", "Dockerfile a.txt data data/b data/c d"),
        ("RUN --mount=target=/x true", "Dockerfile a.txt data data/b data/c d"),
        ("RUN --mount=type=cache,target=/x true", ""),
        ("COPY ../outside /x", ""),
    ],
)
def test_a_build_depends_on_what_its_dockerfile_copies(project, line, expected):
    for name in ("a.txt", "data/b", "data/c d", ".skillprobe/run", "../outside"):
        project.write(name, "1")
    image = Image(dockerfile=project.write("Dockerfile", f"FROM x\n{line}\n"))
    assert " ".join(sorted(image.contents())) == expected
    before = image.digest()
    project.write("data/b", "22")
    assert (image.digest() != before) == ("data/b" in expected)


def test_the_flag_beats_a_scenarios_image_which_beats_the_configs(project):
    project.write("skillprobe.config.json", '{"image": "config"}')
    project.write("scenarios/Dockerfile", "FROM x\n")
    project.write("scenarios/built/defaults.yaml", "image: replaced\n")
    project.scenario(name="a")
    project.scenario(name="b", image="own")
    project.scenario(name="built/c", image={"dockerfile": "../Dockerfile"})
    registry = Registry(start=project.root)
    found = Project.find(project.root, registry)
    scenarios = collect([str(project.root / "scenarios")], found, registry).scenarios
    built = Image(dockerfile=project.root.resolve() / "scenarios/Dockerfile")
    assert [trial.image for trial in plan(scenarios, found, {}, registry)] == [
        Image(reference="config"),
        Image(reference="own"),
        built,
    ]
    assert {trial.image for trial in plan(scenarios, found, {"image": "flag"}, registry)} == {Image(reference="flag")}


@pytest.mark.parametrize(
    ("image", "message"),
    [
        ("--privileged", "is not an image's name"),
        ("./Dockerfile", "{dockerfile: PATH}"),
        ("dir:/etc", "is not an image's name"),
        ({"dockerfile": "absent"}, "`absent` is not a file"),
        ({"context": "."}, "either an image's name, or `dockerfile`"),
    ],
)
def test_a_wrong_image_is_reported_when_it_is_loaded(project, image, message):
    file, registry = project.scenario(image=image), Registry(start=project.root)
    [problem] = collect([str(file)], Project.find(project.root, registry), registry).errors
    assert message in problem.message


def test_a_strangers_image_and_a_missing_engine_stop_the_run(project):
    project.scenario(image="debian:12", script=["ok"])
    env = {"SKILLPROBE_CONTAINER_BIN": "absent"}
    for flags, message in (
        (["--untrusted", "--confine=on"], "--untrusted refuses `image`"),
        (["--agent=api"], "SKILLPROBE_CONTAINER_BIN is `absent`"),
    ):
        outcome = project.cli("run", "--mode=scripted", *flags, env=env)
        assert (outcome.code, message in outcome.err) == (2, True), outcome.text
