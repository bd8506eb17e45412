"""The cells of an Excel workbook: formulas, and the values that were saved with them."""

import datetime
import html
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl

from skillprobe_schema.contents import archives, markup
from skillprobe_schema.contents.limits import MAX_CELLS, within

# It warns of each feature that it would lose on saving, and nothing is saved here.
warnings.filterwarnings("ignore", module=r"openpyxl\.")

_COMMENTS = re.compile(r"xl/(comments|threadedComments/).*\.xml")
_DRAWN = re.compile(r"xl/(?:charts|drawings)/(chart|drawing)\d*\.xml")
_SHEET = re.compile(r"xl/worksheets/[^/]*\.xml")
# Read from the bytes, since openpyxl gives these only of a sheet that it holds whole.
_MARGIN = re.compile(rb"<(?:\w+:)?(?:odd|even|first)(Header|Footer)\b[^>/]*>([^<]+)<")
_MARGIN_CODE = re.compile(r'&(?:(&)|"[^"]*"|K\w\w[\w+-]\w{3}|\d+|[BIUESXY])|(&[LCR])')


def lines(data: bytes) -> Iterator[str]:
    archive = archives.open_zip(data)
    with closing(_workbook(data, values=False)) as typed, closing(_workbook(data, values=True)) as computed:
        for sheet, results in zip(typed.worksheets, computed.worksheets, strict=True):
            yield f"Sheet {sheet.title}"
            for cell, result in zip(_cells(sheet), _cells(results), strict=True):
                if cell.value is not None:
                    saved = f" -> {_shown(result.value)}" if cell.data_type == "f" and result.value is not None else ""
                    yield f"{sheet.title}!{cell.coordinate}: {_shown(cell.value)}{saved}"
    for name in sorted(archive.namelist()):
        if _COMMENTS.fullmatch(name):
            yield from markup.comments(markup.parse(archive.read(name)))
        elif _SHEET.fullmatch(name):
            yield from _margins(archive.read(name))
        elif drawn := _DRAWN.fullmatch(name):
            yield from (
                f"{drawn[1]}: {line}" for line in markup.lines(markup.parse(archive.read(name))) if line.strip()
            )


def _margins(sheet: bytes) -> Iterator[str]:
    """What is printed above and below each page, without the codes for its place and font."""
    for kind, typed in _MARGIN.findall(sheet):
        text = html.unescape(typed.decode(errors="replace"))
        text = _MARGIN_CODE.sub(lambda code: code[1] or (" " if code[2] else ""), text)
        yield f"{kind.decode().lower()}: {text.strip()}"


def _workbook(data: bytes, *, values: bool) -> Any:
    return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)


def _cells(sheet: Any) -> Iterator[Any]:
    # Some programs declare a wrong extent, and openpyxl would stop there.
    sheet.reset_dimensions()
    count = 0
    for row in sheet.iter_rows():
        count += len(row) or 1
        within(count, MAX_CELLS, "cells in a sheet, with the empty ones between them")
        yield from row


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"  # The digits that Excel keeps.
    if isinstance(value, datetime.datetime):
        return str(value.date() if value.time() == datetime.time() else value)
    if hasattr(value, "ref"):  # The formula of an array, or of a data table.
        return str(getattr(value, "text", "=TABLE()"))
    return str(value)
