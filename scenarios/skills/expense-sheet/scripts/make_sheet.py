"""Write a CSV of expenses as a workbook, with a total and a subtotal for each category."""

import csv
import re
import sys
from decimal import Decimal

from openpyxl import Workbook
from openpyxl.styles import Font


def amount_of(text: str) -> Decimal | None:
    is_number = re.fullmatch(r"-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?", text.strip())
    return Decimal(text.replace(",", "")) if is_number else None


def main(source: str, target: str) -> None:
    with open(source, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, restval=""))
    book = Workbook()
    sheet, summary = book.active, book.create_sheet("Summary")
    sheet.title = "Expenses"
    sheet.append(["Item", "Category", "Amount", "Note"])
    summary.append(["Category", "Amount"])
    total, last = Decimal(0), len(rows) + 1
    for row in rows:
        amount = amount_of(row["amount"])
        note = f"not a number: {row['amount']}" if amount is None else None
        sheet.append([row["item"], row["category"], amount, note])
        total += amount or 0
        if note:
            print(f"{row['item']}: {note}")
    for line, category in enumerate(dict.fromkeys(row["category"] for row in rows), 2):
        summary.append([category, f"=SUMIF(Expenses!B2:B{last},A{line},Expenses!C2:C{last})"])
    # openpyxl takes any text that starts with `=` for a formula.
    for cell in (*sheet["A"], *sheet["B"], *summary["A"]):
        cell.data_type = "s"
    sheet.append(["Total", None, f"=SUM(C2:C{last})"])
    for cell in (*sheet[1], *sheet[last + 1], *summary[1]):
        cell.font = Font(bold=True)
    book.save(target)
    print(f"total: {total}")


if __name__ == "__main__":
    main(*sys.argv[1:])
