"""Measure agreement in a file of ratings, long or wide, with no study."""

import re
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annolect.text import joined
from annotation.management.base import AnnolectCommand
from annotation.tables.cells import GAPS, lookalikes, plain_number
from annotation.tables.layouts.ratings import Rating, read_ratings
from annotation.tables.schema.standard import STANDARD
from evaluation.options import LEVELS, Options
from evaluation.render.data import cell_data, table_data, to_json
from evaluation.render.text import render_text


class Command(AnnolectCommand):
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        # Before Python 3.14, argparse takes a scale such as -1,0,1 for an option. This is 3.14's own pattern.
        parser._negative_number_matcher = re.compile(r"-\.?\d")
        add = parser.add_argument
        add("file", type=Path, help="columns item, rater and label; or a row per item and a column per rater")
        add("--level", choices=LEVELS, help="default: nominal, or ordinal with --order")
        add("--order", default="", metavar="A,B,C", help="the whole scale from lowest to highest, unused points too")
        add("--json", action="store_true", help="print JSON, at full precision")
        add("--details", action="store_true", help="as text, also print the long tables")
        add("--pairs", type=int, default=Options.pairs, metavar="N", help="raters in the pairwise matrix")
        add("--map", action="append", default=[], metavar="FIELD=COLUMN", help="name a column; wide: rater=ana,ben")
        add("--missing", action="append", default=[], metavar="WORD", help="stands for no rating, such as NA")
        add("--sheet", help="of a workbook")

    def handle(self, *, file: Path, order: str, **given: Any) -> None:
        import pandas as pd

        from evaluation.standalone import measure_agreement

        rows = list(read_ratings(file, STANDARD.parse_mapping(given["map"]), sheet=given["sheet"]))
        scale = [plain_number(label.strip()) for label in order.split(",") if label.strip()]
        level: Any = given["level"] or ("ordinal" if scale else "nominal")
        ratings = pd.DataFrame(rows, columns=Rating._fields)
        for column in ("label", "gold"):
            ratings[column] = ratings[column].mask(ratings[column].isin([*map(plain_number, given["missing"])]))
        cautions = _cautions(set(ratings["label"].dropna()) - set(scale), set(ratings["rater"]))
        found = measure_agreement(
            ratings, level=level, order=scale, pairs=given["pairs"], title=file.name, cautions=cautions
        )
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


def _cautions(labels: set[str], raters: set[str]) -> list[str]:
    """Everything counts as typed, so say where that may not be what was meant."""
    found = [
        f"“{label}” counts as a label. If it means that there is none, say so with --missing {label}"
        for label in sorted(labels)
        if label.lower() in GAPS
    ]
    for noun, values in (("labels", labels), ("raters", raters)):
        if alike := [f"“{value}”" for value in lookalikes(values)]:
            found.append(f"These count as different {noun}, although they look alike: {joined(alike)}.")
    return found
