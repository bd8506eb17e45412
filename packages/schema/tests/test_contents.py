"""Documents are read as text, and any file is compared by what it holds."""

import gzip
import io
import random
import re
import tarfile
from concurrent.futures import ThreadPoolExecutor

import docx
import pytest

from skillprobe_schema.contents import UnreadableError, comparable_text, document_text, is_document
from support.documents import edited, pdf, png, saved, slides, unzipped, word, xlsx, zipped

BODY = "word/document.xml"


def tarred(members, time):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime, member.uid = len(content), time, time
            archive.addfile(member, io.BytesIO(content))
    return gzip.compress(stream.getvalue(), mtime=time)


def saved_later(data):
    members = unzipped(data)
    members["docProps/core.xml"] = re.sub(rb"20\d\d-", b"2041-", members["docProps/core.xml"])
    return zipped(dict(reversed(members.items())), year=2041)


def test_a_workbook_gives_formulas_and_saved_values_by_address():
    book = xlsx({"A1": "Café\nNord", "B1": 0.1 + 0.2, "B2": "=SUM(B1:B1)", "B3": "=B2*2", "C9": True})
    book = edited(book, "xl/worksheets/sheet1.xml", "SUM(B1:B1)</f><v></v>", "SUM(B1:B1)</f><v>0.3</v>")
    book = edited(book, "xl/worksheets/sheet1.xml", 'ref="A1:C9"', 'ref="A1"')
    assert document_text(book).splitlines() == [
        "Sheet Sales",
        "Sales!A1: Café Nord",
        "Sales!B1: 0.3",
        "Sales!B2: =SUM(B1:B1) -> 0.3",
        "Sales!B3: =B2*2",
        "Sales!C9: TRUE",
    ]


def test_a_workbook_gives_its_printed_headers_and_footers():
    header = '<oddHeader>&amp;L&amp;"Arial,Bold"&amp;12R&amp;&amp;D&amp;R123-45-6789</oddHeader>'
    margins = f"<headerFooter>{header}<oddFooter>&amp;C&amp;KFF0000Draft</oddFooter><evenHeader/></headerFooter>"
    book = edited(xlsx({"A1": 1}), "xl/worksheets/sheet1.xml", "</worksheet>", f"{margins}</worksheet>")
    assert document_text(book).splitlines()[2:] == ["header: R&D 123-45-6789", "footer: Draft"]


def test_a_word_document_gives_its_tables_headers_and_comments():
    document = docx.Document()
    paragraph = document.add_paragraph("Dear ")
    document.add_comment(paragraph.add_run("Ms\xa0Lee"), "Check the name")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Total", "555"], strict=True):
        cell.text = text
    document.sections[0].header.paragraphs[0].text = "Draft"
    assert document_text(saved(document)) == "Dear Ms Lee\nTotal | 555\nheader: Draft\ncomment: Check the name\n"


def test_tracked_changes_read_as_accepted_and_are_listed():
    changes = "<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins><w:r><w:t>60</w:t></w:r></w:ins>"
    document = edited(word("Days:"), BODY, "</w:p>", f"{changes}</w:p>")
    assert document_text(document) == "Days:60\ndeleted: 30\ninserted: 60\n"


def test_slides_give_their_charts_and_notes():
    text = document_text(slides("Growth", notes="Speak slowly", chart=(3, 4)))
    assert text == "Slide 1\nGrowth\nchart: Sales | Q1 | Q2 | 3 | 4\nnotes: Speak slowly\n"


def test_a_pdf_gives_covered_text_and_what_was_filled_in():
    assert document_text(pdf("SSN 123", "Next", drawing="0 0 300 200 re f")) == "SSN 123\nNext\n"
    assert document_text(pdf("Form", annotation="/Subtype /Widget /FT /Tx /T (name) /V (Lee)")) == "Form\nname: Lee\n"
    assert document_text(pdf("Form", annotation="/Subtype /FreeText /Contents (Lee)")) == "Form\nLee\n"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", lambda: pdf("x")[:60], "damaged PDF"),
        ("a.pdf", lambda: pdf("x")[:-30], "cut short"),
        ("a.PDF", lambda: b"", "empty"),
        ("a.xlsx", lambda: b"Total,555\n", "damaged Excel"),
        ("a.xlsx", lambda: xlsx({"A1": 1})[:-40], "damaged Excel"),
        ("a.xlsx", lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "password"),
        ("a", lambda: edited(word("x"), BODY, "</w:body>", ""), "damaged Word"),
        ("a", lambda: zipped({**unzipped(word("x")), "filler": bytes(100_000_001)}), "100,000,000 bytes"),
        ("a", lambda: pdf(*["x"] * 1001), "1,000 pages"),
    ],
)
def test_what_cannot_be_read_names_its_cause(name, data, cause):
    content = data()
    assert is_document(content, name)
    with pytest.raises(UnreadableError, match=cause):
        document_text(content, name)


SAME = {
    "xlsx": lambda: (xlsx({"A1": 1}), saved_later(xlsx({"A1": 1}))),
    "docx": lambda: (word("a"), edited(saved_later(word("a")), BODY, "<w:p>", '<w:p w:rsidR="00AB12CD">')),
    "link ids": lambda: (
        word("a", picture=png()),
        edited(
            edited(word("a", picture=png(note="x")), BODY, "rId9", "rIdq"),
            "word/_rels/document.xml.rels",
            "rId9",
            "rIdq",
        ),
    ),
    "pptx": lambda: (slides("a", chart=(1,)), saved_later(slides("a", chart=(1,)))),
    "pdf": lambda: (pdf("a", note="D:2020"), pdf("a", note="D:20410101")),
    "png": lambda: (png(), png(note="later", compress_level=0)),
    "zip": lambda: (zipped({"a": b"1", "b": png()}), zipped({"b": png(note="x"), "a": b"1"}, year=2041)),
    "tar.gz": lambda: (tarred({"a": b"1"}, 1), tarred({"a": b"1"}, 2)),
}
DIFFERENT = {
    "a cell's font": lambda: (xlsx({"A1": 1}), xlsx({"A1": 1}, bold=True)),
    "a number as text": lambda: (xlsx({"A1": 1}), xlsx({"A1": "1"})),
    "bold": lambda: (word("a"), word("a", bold=True)),
    "an embedded picture": lambda: (word(picture=png()), word(picture=png("blue"))),
    "a chart": lambda: (slides("a", chart=(1,)), slides("a", chart=(2,))),
    "a drawing": lambda: (pdf("a", drawing="0 0 9 9 re f"), pdf("a", drawing="0 0 9 19 re f")),
    "a font's size": lambda: (pdf("a"), pdf("a", size=30)),
    "pixels": lambda: (png(), png("blue")),
    "a member's name": lambda: (zipped({"a": b""}), zipped({"b": b""})),
    "a last line end": lambda: (tarred({"a": b"1"}, 1), tarred({"a": b"1\n"}, 1)),
    "bytes": lambda: (b"\xff\x00", b"\xfe\x00"),
}


@pytest.mark.parametrize("case", SAME)
def test_two_saves_of_one_content_compare_equal(case):
    first, second = SAME[case]()
    assert first != second
    assert comparable_text(first) == comparable_text(second)


@pytest.mark.parametrize("case", DIFFERENT)
def test_what_text_misses_still_counts(case):
    first, second = DIFFERENT[case]()
    assert comparable_text(first) != comparable_text(second)


@pytest.mark.parametrize("make", [pdf, word, slides, lambda text: xlsx({"A1": text, "A2": 1})])
def test_a_changed_word_changes_one_line(make):
    before, after = (comparable_text(make(text)).splitlines() for text in ("Monday", "Friday"))
    assert [new[-6:] for old, new in zip(before, after, strict=True) if old != new] == ["Friday"]


def test_text_is_itself():
    for text in ("", "café\r\n", "BMW\n", "GIF89a is a format", "It starts with %PDF-1.4"):
        assert comparable_text(text.encode()) == text


def test_damaged_files_are_compared_without_raising():
    chance = random.Random(1)
    for whole in (pdf("a"), xlsx({"A1": 1}), png(), zipped({"a": b"1"}), tarred({"a": b"1"}, 1)):
        for _ in range(40):
            damaged = bytearray(whole)
            damaged[chance.randrange(len(whole))] = chance.randrange(256)
            assert comparable_text(bytes(damaged[: chance.choice([None, chance.randrange(1, len(whole))])]))


def test_pdfs_can_be_read_from_many_threads():
    files = [pdf(*[f"file {number}"] * 3) for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(comparable_text, files)) == [comparable_text(data) for data in files]
