"""What the HTML report embeds of a trial's files."""

import base64
import io
import random

import pytest
from PIL import Image, PngImagePlugin

from skillprobe_reporters import html
from skillprobe_reporters.html import previews, prose
from skillprobe_schema import Change, Files
from skillprobe_schema.files import FileEntry
from support import reports


def noise(seed, kind="PNG", **options):
    Image.frombytes("RGB", (64, 64), random.Random(seed).randbytes(64 * 64 * 3)).save(
        out := io.BytesIO(), kind, **options
    )
    return out.getvalue()


def files_with(contents):
    return Files({path: FileEntry("file", "digest") for path in contents}, contents.__getitem__)


def preview(name, data):
    shown = previews.Previews(lambda trial: files_with({f"ws:{name}": data}))
    return shown.of(reports.trial(changes=[Change(f"ws:{name}", "added")]))[f"ws:{name}"], shown.pictures


def test_failures_get_the_room_for_pictures_and_a_picture_is_embedded_once(monkeypatch):
    [address] = preview("a.png", noise(1))[1].values()
    monkeypatch.setattr(previews, "ROOM_FOR_PICTURES", len(address) + 100)
    made = [Change("ws:a.png", "added")]
    trials = [
        reports.trial(status, str(seed), changes=made) for status, seed in (("pass", 2), ("fail", 1), ("pass", 1))
    ]
    report = reports.report(*(reports.scenario(f"s{n}", trial) for n, trial in enumerate(trials)))
    page = html.render(report, lambda trial: files_with({"ws:a.png": noise(int(trial.output))}))
    assert [page.count(words) for words in (address, "data:image/webp", "the page has no room left")] == [1, 1, 1]


def test_a_pictures_metadata_is_left_behind():
    (notes := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", "my-own-words")
    [address] = preview("a.png", noise(1, pnginfo=notes))[1].values()
    assert b"my-own-words" not in base64.b64decode(address.partition(",")[2])


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [("a.pdf", noise(1, "PDF"), "webp"), ("A.GIF", noise(1, "GIF"), "gif"), ("a.svg", b"<svg/>", "svg+xml")],
    ids=["pdf", "gif", "svg"],
)
def test_other_files_are_shown_as_pictures(name, data, kind):
    shown, pictures = preview(name, data)
    assert [pictures[key].partition(";")[0] for key in shown["pictures"]] == [f"data:image/{kind}"]


@pytest.mark.parametrize("name", ["a.png", "a.pdf", "a.docx"])
@pytest.mark.parametrize("data", [b"", noise(1)[:200]], ids=["empty", "cut"])
def test_a_damaged_file_gets_a_note(name, data):
    shown, pictures = preview(name, data)
    assert (list(shown), pictures) == (["note"], {})


def test_markdown_as_windows_saves_it_is_rendered_with_its_frontmatter_apart():
    shown, _ = preview("a.md", "\ufeff---\r\nname: a\r\n---\r\n# Café\r\n".encode())
    assert shown["prose"] == [["pre", "---\r\nname: a\r\n---"], ["h1", "Café"]]


def test_markdown_nested_without_end_is_flattened():
    assert str(prose.tree("*a " * 2000 + "b" + " c*" * 2000)).count("'em'") < 50
