"""Making a workbook, and reading a file as `agreement` does."""

import openpyxl

from annotation.tables.files.readers import open_source
from annotation.tables.reading import Reading
from annotation.tables.records.ratings import read_ratings


def ratings_of(path, **choices):
    reading = Reading(**choices)
    return read_ratings(open_source(path, reading), reading)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book
