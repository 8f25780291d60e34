"""The options by which `load` and `agreement` are told how to read a file."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

from annolect.errors import UserError
from annotation.tables.layouts import LAYOUTS
from annotation.tables.reading import SEPARATORS, Reading, parse_encoding, parse_separator
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.options import read_options

T = TypeVar("T")


def add_reading_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading a file", "By default these follow from the file, and are printed."
    ).add_argument
    add("--sheet", default="", help="of a workbook")
    add("--header-row", type=int, metavar="N", help="the row that names the columns; 0 if there is none")
    add("--separator", default="", help=f"of a CSV file: one character, or {', '.join(SEPARATORS)}")
    add("--encoding", default="", help="of a text file, such as UTF-8, Windows-1252 or UTF-16")
    add("--layout", choices=list(LAYOUTS), default="", metavar="NAME", help=", ".join(LAYOUTS))
    add(
        "--map",
        action="append",
        default=[],
        metavar="FIELD=COLUMN",
        help="repeatable; a column, a dotted path, or a list such as rater=ana,ben. FIELD= leaves a field out",
    )
    add("--ignore", action="append", default=[], metavar="COLUMN", help="repeatable; read the column as no field")
    add("--missing", action="append", default=[], metavar="WORD", help="stands for no answer, such as NA")
    add("--sets", default="", metavar="MARK", help="labels are sets with this mark between their members, or none")


def reading_from(given: Mapping[str, Any], schema: Schema) -> Reading:
    """From those options, and any of the command's own that are fields of a `Reading`."""
    if (given["header_row"] or 0) < 0:
        raise UserError("--header-row counts from 1, and is 0 for a table with no header.")
    choices = {field.name: given[field.name] for field in fields(Reading) if field.name in given}
    for name, parse in (("separator", parse_separator), ("encoding", parse_encoding), ("options", read_options)):
        choices[name] = _parsed(name, parse, given.get(name, ""))
    return Reading(**choices, mapping=schema.parse_mapping(given["map"]))


def _parsed(name: str, parse: Callable[[str], T], value: str) -> T:
    try:
        return parse(value)
    except ValueError as error:
        raise UserError(f"--{name}: {error}") from None
