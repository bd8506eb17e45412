"""Small documents and pictures, made as a skill's scripts would make them."""

import io
import zipfile

import docx
import openpyxl
import pptx
from openpyxl.styles import Font
from PIL import Image, PngImagePlugin
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from skillprobe_schema import Files, paths
from skillprobe_schema.files import FileEntry


def saved(document):
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def png(colour="red", size=(40, 30), note="", **options):
    stream, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    notes.add_text("Comment", note)
    Image.new("RGB", size, colour).save(stream, "PNG", pnginfo=notes, **options)
    return stream.getvalue()


def pdf(*pages, drawing="", note="", annotation="", size=12):
    """A page for each text. `drawing` is painted over each, and `annotation` is the entries of one on each."""
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"]
    objects.append(f"<< /CreationDate ({note}) >>")
    kids = []
    for text in pages:
        stream = (f"BT /F1 {size} Tf 20 100 Td ({text}) Tj ET " if text else "") + drawing
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
        annotations = f"/Annots [<< /Type /Annot /Rect [20 20 180 40] {annotation} >>]" if annotation else ""
        resources = f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects)} 0 R {annotations}"
        objects.append(f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 200] {resources} >>")
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<< /Type /Pages /Kids [{' '.join(kids)}] /Count {len(kids)} >>"
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + trailer).encode("latin-1")


def xlsx(cells, *, bold=False):
    book = openpyxl.Workbook()
    book.active.title = "Sales"
    for address, value in cells.items():
        book.active[address] = value
        book.active[address].font = Font(bold=bold)
    return saved(book)


def word(*paragraphs, bold=False, picture=None):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph().add_run(text).bold = bold
    if picture:
        document.add_picture(io.BytesIO(picture))
    return saved(document)


def slides(*titles, notes="", chart=()):
    deck = pptx.Presentation()
    for title in titles:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
        if notes:
            slide.notes_slide.notes_text_frame.text = notes
        if chart:
            numbers = CategoryChartData()
            numbers.categories = [f"Q{quarter + 1}" for quarter in range(len(chart))]
            numbers.add_series("Sales", chart)
            slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, 100, 100, numbers)
    return saved(deck)


def zipped(members, year=2020):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name, (year, 1, 1, 0, 0, 0)), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def edited(data, part, old, new):
    """The document with a change to one part's XML."""
    members = unzipped(data)
    assert old.encode() in members[part], members[part]
    return zipped({**members, part: members[part].replace(old.encode(), new.encode())})


def files_of(contents):
    """A workdir with these files, by name."""
    stored = {f"ws:{name}": data for name, data in contents.items()}
    folders = {folder: FileEntry("folder") for path in stored for folder in paths.lineage(path)[:-1]}
    return Files(folders | dict.fromkeys(stored, FileEntry("file")), stored.__getitem__)
