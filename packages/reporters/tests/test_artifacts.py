import pytest

from skillprobe_reporters.artifacts import ArtifactSink
from skillprobe_schema import Change, Files, InputError
from skillprobe_schema.files import FileEntry
from support import reports


def save(top, names, scenario="notes/a", links=(), **fields):
    entries = dict.fromkeys(names, FileEntry("file", "digest")) | dict.fromkeys(links, FileEntry("link"))
    for folder in {name.rsplit("/", depth)[0] for name in names for depth in range(1, 5)} - entries.keys():
        entries[folder] = FileEntry("folder")
    result = reports.trial(changes=[Change(name, "added", **fields) for name in (*names, *links)])
    sink = ArtifactSink(str(top))
    sink.clear(scenario, "claude", None, result)
    sink.save(scenario, "claude", None, result, Files(entries, lambda path: path.encode()))
    sink.finish()


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_files_keep_their_names_and_replace_those_of_an_earlier_run(tmp_path):
    save(tmp_path, ["ws:old.txt"])
    save(tmp_path, ["ws:out/a b.txt", "home:out/a b.txt", "ws:.git/config"])
    assert files_in(tmp_path / "notes/a") == {
        "claude.1/out/a b.txt": "ws:out/a b.txt",
        "claude.1.home/out/a b.txt": "home:out/a b.txt",
    }


def test_odd_names_and_links_write_nothing_outside(tmp_path, capsys):
    save(tmp_path / "a/b/out", ["ws:../../../../x", "ws:fine"], scenario="../../up", links=["ws:link"])
    assert [(name[:8], content) for name, content in files_in(tmp_path).items()] == [("a/b/out/", "ws:fine")]
    said = capsys.readouterr().err
    assert all(words in said for words in ("ws:link is a link", "x would be written outside", "Saved 1 file in"))


def test_a_link_that_is_already_there_is_not_followed(tmp_path):
    (tmp_path / "mine/a/claude.1").mkdir(parents=True)
    (tmp_path / "mine/a/claude.1/kept").write_text("precious")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/notes").symlink_to(tmp_path / "mine")
    save(tmp_path / "out", ["ws:kept"])
    assert files_in(tmp_path / "mine") == {"a/claude.1/kept": "precious"}


@pytest.mark.parametrize(("count", "saved"), [(3, 3), (201, 0)])
def test_an_ignored_folder_is_saved_unless_it_is_bulky(tmp_path, count, saved):
    save(tmp_path, [f"ws:dist/{number}" for number in range(count)], ignored="ws:dist")
    assert len(files_in(tmp_path)) == saved


def test_a_file_in_place_of_the_folder_is_refused_at_once(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match=r"--artifacts: cannot write .*out: .* is not a folder"):
        ArtifactSink(str(tmp_path / "out"))
