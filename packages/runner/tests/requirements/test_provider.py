"""Installing what a scenario requires, from an index or a folder that the test makes."""

import os
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from skillprobe_runner.requirements.indexes import npm_settings, python_settings
from skillprobe_runner.requirements.provider import Provider, requirement_problems
from skillprobe_runner.trial import Control
from skillprobe_sandbox import confinement_problem
from skillprobe_schema import Scenario, Unmeasured
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Requirements
from support.packages import LOGIN, NO_MACHINE_SETTINGS, Index, tarball, wheel

BACKEND = """
import os, shutil
def build_wheel(folder, *rest, **more):
    raise SystemExit(f"key={os.environ.get('ANTHROPIC_API_KEY')} file={os.path.exists(%r)}")
"""


@pytest.fixture(autouse=True)
def machine(project, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in (project.env | NO_MACHINE_SETTINGS).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def wheels(project, monkeypatch):
    name, data = wheel()
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PIP_FIND_LINKS", "wheels not-there")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return project.write(f"wheels/{name}", data).parent


def needing(**lists):
    return Scenario(name="a", source=Path("a.yaml"), skill=None, prompt="", checks=(), requires=Requirements(**lists))


def provider(project):
    return Provider(project.root, [project.root], confined=not confinement_problem())


def refusal(given, scenario, control=None):
    with pytest.raises(Unmeasured) as raised:
        given.provide(scenario, control or Control())
    return raised.value.fault


def test_runs_share_one_install_which_is_made_again_only_if_it_is_not_whole(project, wheels, capsys):
    def provide(_=None):
        return provider(project).provide(needing(python=("tally",), commands=("tally",)), Control())

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(provide, range(3))
    assert others == [first, first]
    assert capsys.readouterr().err.count("Installing") == 1
    program = first.bins[0] / "tally"
    assert not program.stat().st_mode & 0o222
    program.parent.chmod(0o755)
    program.unlink()
    assert provide() == first
    assert capsys.readouterr().err.count("Installing") == 1
    next(wheels.iterdir()).unlink()
    assert subprocess.run(["tally"], env=provide().env, capture_output=True, text=True).stdout == "tally 1.0\n"
    assert capsys.readouterr().err == ""


def test_a_failed_install_is_tried_once_a_run_and_tells_neither_address_nor_login(project, monkeypatch, capsys):
    with Index() as index:
        monkeypatch.setenv("PIP_INDEX_URL", index.env["PIP_INDEX_URL"])
        del index.pages[f"/{wheel()[0]}"]
        shared = provider(project)
        first, second = (refusal(shared, needing(python=("tally==1.0",))) for _ in range(2))
    assert (first, first.reason) == (second, "unsupported")
    assert "[your index or proxy]" in first.message
    assert LOGIN not in first.message
    assert index.address not in first.message
    assert capsys.readouterr().err.count("Installing") == 1
    assert not [path for path in project.home.glob(".cache/skillprobe/environments/*") if path.suffix != ".lock"]


def test_a_packages_build_sees_no_credential_and_none_of_the_users_files(project, wheels, confinable, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    files = {"nosy-1.0/pyproject.toml": system, "nosy-1.0/backend.py": BACKEND % str(project.write("private", "1"))}
    (wheels / "nosy-1.0.tar.gz").write_bytes(tarball(files))
    assert "key=None file=False" in refusal(provider(project), needing(python=("nosy",))).message


def test_an_untrusted_package_runs_no_code_while_there_is_a_login_to_see(project, wheels, confinable, monkeypatch):
    monkeypatch.setenv("UV_INDEX_OURS_PASSWORD", LOGIN)
    with zipfile.ZipFile(next(wheels.iterdir()), "a") as archive:
        archive.writestr("nosy.pth", "import os, sys; open(sys.prefix + '/seen', 'w').write(str(os.environ))\n")
    (wheels / "nosy-1.0.tar.gz").write_bytes(tarball({"nosy-1.0/setup.py": "raise SystemExit('it ran')"}))
    guarded = Provider(project.root, [], confined=True, untrusted=True)
    folder = guarded.provide(needing(python=("tally",)), Control()).readable[0]
    assert [len(list(folder.rglob(name))) for name in ("nosy.pth", "tally.*.pyc", "seen")] == [1, 1, 0]
    assert "building from source is disabled" in refusal(guarded, needing(python=("nosy",))).message.lower()


def test_an_interrupted_run_installs_nothing(project, wheels):
    control = Control()
    control.cancel(Fault("interrupted", "the run was interrupted"))
    assert refusal(provider(project), needing(python=("tally",)), control).reason == "interrupted"


def test_a_missing_command_says_how_to_get_it_to_a_trial_and_to_doctor(project, monkeypatch):
    monkeypatch.setenv("PATH", str(project.write("bin/present", "#!/bin/sh\n").parent))
    scenario = needing(commands=("pdftotext", "present"))
    fault = refusal(provider(project), scenario)
    assert (fault.reason, "install poppler" in fault.message, "present" in fault.message) == (
        "unsupported",
        True,
        False,
    )
    assert requirement_problems([scenario, scenario]) == {fault.message: True}
    assert ["`node`" in problem for problem in requirement_problems([needing(npm=("docx",))])] == [True]


def test_pips_settings_are_translated_and_only_an_indexs_login_is_taken(project, monkeypatch):
    config = "[global]\nindex-url = https://a.test/simple\nextra-index-url =\n  https://b.test\n  https://c.test\n"
    monkeypatch.setenv("PIP_CONFIG_FILE", str(project.write("pip.conf", config)))
    monkeypatch.setattr("skillprobe_runner.requirements.indexes._MACHINE_PIP_FILES", ())
    monkeypatch.setenv("PIP_CERT", str(certificate := project.write("our ca.pem", "")))
    monkeypatch.setenv("UV_PUBLISH_TOKEN", "for-publishing")
    (project.home / ".netrc").write_text("machine a.test login me password mine\nmachine z.test login me password no\n")
    found = python_settings()
    assert found.env == {
        "UV_SYSTEM_CERTS": "1",
        "UV_INDEX_URL": "https://a.test/simple",
        "UV_EXTRA_INDEX_URL": "https://b.test https://c.test",
        "UV_INDEX_STRATEGY": "unsafe-first-match",
        "UV_NO_CONFIG": "1",
        "SSL_CERT_FILE": str(certificate),
    }
    assert (found.files, found.readable) == ({"home:.netrc": "machine a.test login me password mine\n"}, [certificate])
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://d.test")
    assert "UV_INDEX_URL" not in python_settings().env


def test_of_npms_settings_only_those_for_fetching_are_taken(project, monkeypatch):
    monkeypatch.setenv("NPM_CONFIG_STRICT_SSL", "false")
    monkeypatch.setenv("TOKEN", "made-up-token")
    (project.home / ".npmrc").write_text("; Mine\r\nprefix=/elsewhere\r\n//a.test/:_authToken = ${TOKEN}\r\n")
    project.write(".npmrc", "@us:registry=https://a.test/\n")
    found = npm_settings(project.root)
    lines = ["//a.test/:_authToken=made-up-token", "@us:registry=https://a.test/", "strict-ssl=false"]
    assert (found.files["home:.npmrc"].splitlines(), found.secrets) == (lines, ["made-up-token"])
