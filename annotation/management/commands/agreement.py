"""Measure agreement in a file of ratings, with no study."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import CommandParser

from annolect.text import joined, one_line
from annotation.management.base import AnnolectCommand
from annotation.management.reading_options import add_reading_options, reading_from
from annotation.tables.cells import GAPS, lookalikes, plain_number
from annotation.tables.files.readers import open_source
from annotation.tables.records.ratings import Rating, read_ratings
from annotation.tables.schema.standard import STANDARD
from annotation.tables.sources import errors_accounted
from evaluation.model import Table
from evaluation.options import LEVELS, Options
from evaluation.render.data import cell_data, table_data, to_json
from evaluation.render.text import render_text

if TYPE_CHECKING:
    from evaluation.standalone import Agreement


class Command(AnnolectCommand):
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        # Before Python 3.14, argparse takes a scale such as -1,0,1 for an option. This is 3.14's own pattern.
        parser._negative_number_matcher = re.compile(r"-\.?\d")
        add = parser.add_argument
        add("file", type=Path, help="any table of labels that `load` reads; see docs/formats.md")
        add("--level", choices=LEVELS, help="default: nominal, or ordinal with --order")
        add("--order", default="", metavar="A,B,C", help="the whole scale from lowest to highest, unused points too")
        add("--json", action="store_true", help="print JSON, at full precision")
        add("--details", action="store_true", help="as text, also print the long tables")
        add("--pairs", type=int, default=Options.pairs, metavar="N", help="raters in the pairwise matrix")
        add_reading_options(parser)

    def handle(self, *, file: Path, order: str, **given: Any) -> None:
        import pandas as pd

        from evaluation.standalone import measure_agreement

        reading = reading_from(given, STANDARD)
        source = open_source(file, reading)
        with errors_accounted([source.account]):
            rows = read_ratings(source, reading)
        scale = [plain_number(label.strip()) for label in order.split(",") if label.strip()]
        level: Any = given["level"] or ("ordinal" if scale else "nominal")
        ratings = pd.DataFrame(rows, columns=Rating._fields)
        cautions = [
            *source.account.notices,
            *_cautions(set(ratings["label"].dropna()) - set(scale), set(ratings["rater"]), set(ratings["item"])),
        ]
        found = measure_agreement(
            ratings, level=level, order=scale, pairs=given["pairs"], title=file.name, cautions=cautions
        )
        if source.account.is_anonymous:
            found = _without_raters(found)
        # With --json, standard output holds the figures alone.
        account = "".join(f"{one_line(line)}\n" for line in source.account.lines)
        (sys.stderr if given["json"] else sys.stdout).buffer.write(f"{account}\n".encode())
        if not given["json"]:
            sys.stdout.buffer.write(render_text(found.report, folded=given["details"]).encode())
            return
        coefficients = {name: cell_data(one) for name, one in found.coefficients.items()}
        tables = {key: table_data(table) for key, table in found.report.tables.items()}
        about = {
            "level": level,
            **found.report.counts,
            "cautions": found.report.cautions,
            "methods": found.report.methods,
        }
        sys.stdout.buffer.write(to_json({**coefficients, **about, "tables": tables}))


def _cautions(labels: set[str], raters: set[str], items: set[str]) -> list[str]:
    """Everything counts as typed, so say where that may not be what was meant."""
    found = [
        f"“{label}” counts as a label. If it means that there is none, add --missing {label} to the command."
        for label in sorted(labels)
        if label.lower() in GAPS
    ]
    for noun, values in (("labels", labels), ("raters", raters), ("items", items)):
        if alike := [f"“{value}”" for value in lookalikes(values)]:
            found.append(f"These count as different {noun}, although they look alike: {joined(alike)}.")
    return found


def _without_raters(found: "Agreement") -> "Agreement":
    """Where labels were only counted, no figure may be about one rater or a pair."""
    sections = []
    for section in found.report.sections:
        blocks = [block for block in section.blocks if not block.key.startswith(("pairs", "raters"))]
        for place, block in enumerate(blocks):
            if isinstance(block, Table) and block.key == "agreement":
                blocks[place] = replace(block, rows=[row for row in block.rows if "Cohen" not in str(row[0])])
        if blocks:
            sections.append(replace(section, blocks=blocks))
    coefficients = {name: one for name, one in found.coefficients.items() if not name.startswith("cohen")}
    return replace(found, coefficients=coefficients, report=replace(found.report, sections=sections))
