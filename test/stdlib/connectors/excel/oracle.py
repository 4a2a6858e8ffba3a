"""openpyxl's side of oracles.suite.ts. `read FILE` prints each sheet; `make` saves workbooks of the rows in CELLS."""

import datetime as dt
import json
import sys

import openpyxl
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.utils.datetime import CALENDAR_MAC_1904

NAMES = ["text", "whole", "fraction", "flag", "day", "instant", "clock", "elapsed"]
WORDS = ["Köln", " padded ", 'a<b>&"c"', "two\nlines", "007", "漢字😀"]
CELLS = [
    [
        WORDS[i % 6],
        None if i % 7 == 3 else (i - 50) * 123456789,
        i / 8 - 3.1,
        i % 3 == 0,
        dt.date(1904, 3, 1) + dt.timedelta(days=311 * i),
        dt.datetime(2024, 1, 31) + dt.timedelta(milliseconds=987654321 * i),
        dt.time(i % 24, i % 60, 59),
        dt.timedelta(hours=5 * i, seconds=i),
    ]
    for i in range(200)
]
FORMATS = ["@", "#,##0", "0.0%", "General", "d. mmm yyyy", "m/d/yy h:mm:ss.000", "h:mm:ss AM/PM", "[h]:mm:ss"]


def shown(value):
    """A cell with its kind, as tdq's values are shown in the suite."""
    if isinstance(value, dt.timedelta):
        return ["elapsed", round(value.total_seconds() * 1000)]
    if isinstance(value, dt.time):
        return ["clock", value.isoformat("milliseconds")]
    if isinstance(value, dt.date):
        moment = value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())
        return ["instant", moment.isoformat(timespec="milliseconds")]
    return value


def read(path):
    values = openpyxl.load_workbook(path, data_only=True)
    return {
        sheet.title: {
            "rows": [[shown(value) for value in row] for row in values[sheet.title].values],
            "formulas": sum(cell.data_type == "f" for row in sheet.iter_rows() for cell in row),
            "frozen": sheet.freeze_panes,
            "widths": [column.width for column in sheet.column_dimensions.values()],
            "charts": len(sheet._charts),
        }
        for sheet in openpyxl.load_workbook(path)
    }


def with_openpyxl(path, **settings):
    book = openpyxl.Workbook()
    for name, value in settings.items():
        setattr(book, name, value)
    for row in [NAMES, *CELLS]:
        book.active.append(row)
    book.save(path)


def with_xlsxwriter(path, **options):
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        formats = [book.add_format({"num_format": code}) for code in FORMATS]
        sheet.write_row(0, 0, NAMES)
        for row, values in enumerate(CELLS, 1):
            for column, value in enumerate(values):
                sheet.write(row, column, value, formats[column])


def report(path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Plan"
    rich = CellRichText("Gr", TextBlock(InlineFont(b=True), "az"))
    for row in [
        ["Sales by shop"],
        [],
        ["region", "shop", "units", "share", "label"],
        ["East", rich, 6, "=12/C4", '=B4&"!"'],
        [None, "Linz", 0, "=12/C5", '=""'],
        ["West", "Wels", 4, "=12/C6", "=UPPER(B6)"],
        ["Total", None, "=SUM(C4:C6)"],
    ]:
        sheet.append(row)
    sheet.merge_cells("A1:E1")
    sheet.merge_cells("A4:A5")
    chart = BarChart()
    chart.add_data(Reference(sheet, min_col=3, min_row=4, max_row=6))
    sheet.add_chart(chart, "H2")
    book.save(path)


def make():
    with_openpyxl("plain.xlsx")
    with_openpyxl("1904.xlsx", epoch=CALENDAR_MAC_1904)
    with_openpyxl("iso.xlsx", iso_dates=True)
    with_xlsxwriter("shared.xlsx")
    with_xlsxwriter("inline.xlsx", constant_memory=True, date_1904=True, use_zip64=True)
    report("report.xlsx")
    return [[shown(value) for value in row] for row in [NAMES, *CELLS]]


print(json.dumps(make() if sys.argv[1] == "make" else read(sys.argv[2])))
