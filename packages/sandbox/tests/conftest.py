import tempfile

import pytest

from skillprobe_sandbox import Confinement, Sandbox


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A stand-in for the user's HOME, with a plain PATH and a temp folder of the test's own."""
    home, temp = tmp_path / "user", tmp_path / "temp"
    home.mkdir()
    temp.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", "/usr/local/bin:/usr/bin:/bin")
    monkeypatch.setattr(tempfile, "tempdir", str(temp))
    return home


@pytest.fixture
def box():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def any_box(confine):
    with Sandbox(confinement=Confinement() if confine.endswith("on") else None) as sandbox:
        yield sandbox


@pytest.fixture
def put():
    def write(path, text="x"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
        return path

    return write
