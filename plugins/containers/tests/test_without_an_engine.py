import sys

import pytest

from skillprobe_containers.engine import ContainerEngine, Mount
from skillprobe_containers.environment import container_env, proxy_ports
from skillprobe_runner.collect import collect
from skillprobe_runner.plan import plan
from skillprobe_runner.project import Project, Registry
from skillprobe_schema import Image, InputError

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
