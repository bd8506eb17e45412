"""What the judge is shown of documents, pictures and ignored files."""

import io
import random

import pytest
from PIL import Image, ImageOps

from skillprobe_judge.check import Judge
from skillprobe_runner.checks.ignoring import Ignoring
from skillprobe_schema import Change, Context, Unmeasured
from skillprobe_schema.files import FileEntry
from skillprobe_schema.storage import digest
from support.documents import files_of, pdf, png, xlsx

CHANGED = "the files that the agent changed"


def question(contents, workdir=None, **keys):
    files, asked = workdir or files_of(contents), []

    def ask(question, read):
        asked.append(question)
        return read({"verdicts": [{"criterion": 1, "evidence": "", "verdict": "pass"}]})

    changes = [Change(f"ws:{name}", "added", ignored=Ignoring(files).root(f"ws:{name}")) for name in contents]
    said = {"prompt": "p", "output": "o", "skill": None, "skill_names": {}, "skills_used": [], "tool_calls": []}
    Judge(("Tidy",), **keys).evaluate(Context(**said, changes=changes, turns=1, files=files, ask=ask))
    return asked[0]


def encoded(picture, kind, **options):
    picture.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def test_documents_are_text_and_pages_and_pictures_are_attached():
    contents = {"a.xlsx": xlsx({"A1": "=1+1"}), "b.pdf": pdf("One", "Two"), "c.png": png(), "scan.pdf": pdf("")}
    asked = question(contents, files=("ws:*",))
    assert [asked.evidence[f"the file ws:{name}"] for name in contents] == [
        "Sheet Sales\nSales!A1: =1+1\n",
        "One\nTwo\n\n[page 1 is attached as picture 1]\n[page 2 is attached as picture 2]",
        "[attached as picture 3]",
        "[page 1 is attached as picture 4]",
    ]
    assert asked.pictures["picture 3"].data == png()
    assert Image.open(io.BytesIO(asked.pictures["picture 1"].data)).convert("L").getextrema() == (0, 255)
    assert "layout, formatting and pictures are not shown" in asked.instructions


def test_text_that_was_typed_onto_a_page_is_drawn():
    as_pypdf_types = "/Subtype /FreeText /Contents (Lee) /DA (0 0 0 rg) /BS << /W 0 >>"
    asked = question({"a.pdf": pdf("", annotation=as_pypdf_types)}, files=("ws:a.pdf",))
    page = Image.open(io.BytesIO(asked.pictures["picture 1"].data))
    left, top, *_ = (edge * 300 / page.width for edge in ImageOps.invert(page).getbbox())
    assert (20 <= left < 25, 160 <= top < 170) == (True, True)


def test_a_picture_is_made_fit_to_send():
    noise = Image.frombytes("RGB", (2000, 900), random.Random(1).randbytes(5_400_000))
    frames = [Image.new("RGB", (9, 9), colour) for colour in ("red", "blue")]
    contents = {
        "1.bmp": encoded(noise, "BMP"),
        "2.png": encoded(Image.new("RGBA", (9, 9)), "PNG"),
        "3.gif": encoded(frames[0], "GIF", save_all=True, append_images=frames[1:]),
        "4.png": encoded(Image.new("I;16", (9, 9), 0x8000), "PNG"),
    }
    asked = question(contents, files=("ws:*",))
    large, *small = asked.pictures.values()
    assert (large.media_type, len(large.data) <= 600_000) == ("image/jpeg", True)
    assert max(Image.open(io.BytesIO(large.data)).size) <= 1568
    colours = [Image.open(io.BytesIO(item.data)).getpixel((0, 0)) for item in small]
    assert colours == [(255, 255, 255), (255, 0, 0), (128, 128, 128)]
    assert "not shown: the frames of ws:3.gif after its first" in asked.evidence["the file ws:3.gif"]


def test_what_cannot_be_shown_is_named():
    asked = question(
        {"a.png": png()[:50], "b.csv": b"caf\xe9", "c.pdf": pdf(*"x" * 21), "d.png": png()}, files=("ws:*",)
    )
    assert len(asked.pictures) == 20
    causes = ["a.png is a damaged picture", "b.csv is not UTF-8", "after page 20 of 21", "at most 20 pictures"]
    assert all(cause in text for cause, text in zip(causes, list(asked.evidence.values())[2:], strict=True))
    assert '"unknown"' in asked.instructions


@pytest.mark.parametrize("keys", [{"files": ("ws:a.xlsx",)}, {"sees": ("changes",)}])
def test_a_damaged_document_is_not_judged(keys):
    with pytest.raises(Unmeasured, match=r"ws:a\.xlsx is a damaged Excel workbook"):
        question({"a.xlsx": xlsx({"A1": 1})[:200]}, **keys)


def test_a_link_that_leaves_is_not_called_missing():
    files = files_of({"out/a.md": b"mine"})
    files.entries["ws:out/link"] = FileEntry("link", to_file=True)
    with pytest.raises(Unmeasured, match="leaves the workspace"):
        question({}, files, files=("ws:out/link",))
    assert "ws:out/link is a link that leaves" in question({}, files, files=("ws:out",)).evidence["more of ws:out"]


def test_ignored_files_are_named_and_shown_only_on_request():
    contents = {".gitignore": b"dist/\n.env", ".env": b"A=1", "app.js": b"mine", "dist/app.js": b"built"}
    contents |= {f"node_modules/dep/{number}.js": b"theirs" for number in range(99)}
    *_, changed, left_out = question(contents, sees=("changes",)).evidence.values()
    assert ("mine" in changed, "built" in changed, "theirs" in changed) == (True, False, False)
    assert left_out == "added ws:.env\nchanges in ws:dist\nchanges in ws:node_modules"
    for pattern, shown in {"ws:**/*.js": "app.js", "ws:dist": "dist/app.js", "ws:*/app.js": "dist/app.js"}.items():
        labels = question(contents, files=(pattern,)).evidence
        assert [label for label in labels if label.startswith("the file")] == [f"the file ws:{shown}"]


def test_the_first_releases_question_can_still_be_put():
    """The digests are those in recordings that release 0.1.0 made."""
    plain = question({"a.txt": b"x"}, sees=("changes",))
    assert digest([plain.instructions, plain.schema]) == "d33fa115330696e0"
    former = question({"a.png": png(), ".git/HEAD": b"caf\xe9"}, sees=("changes",)).formerly()
    assert digest([former.instructions, former.schema]) == "c267129758345100"
    assert former.evidence == {
        CHANGED: "added ws:a.png, which now holds:\n[not shown: the file exists, and is binary]\n\n"
        "added ws:.git/HEAD, which now holds:\ncaf\ufffd"
    }
