"""Predict cells of a knowledge base: those in a file, hidden first, or else every gap.

Writes language, feature, value, probability, confidence and predicted; with --cells or --language, a rationale too.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.management.run_output import say
from typology.imputers import DEFAULT_METHOD, DESCRIPTIONS, METHODS, impute

if TYPE_CHECKING:
    from typology.knowledge_base import Cells, KnowledgeBase


def add_imputer_arguments(parser: CommandParser) -> None:
    parser.add_argument("--kb", metavar="uriel|PATH", help="URIEL+ (default) or a CLDF dataset")
    parser.add_argument("--glottolog", type=Path, metavar="PATH", help="Glottolog's CLDF, for a dataset's genealogy")
    parser.add_argument("--as-published", action="store_true", help="use the paper's k and trees, not the tuned ones")


def kb_from(options: dict[str, Any]) -> "KnowledgeBase":
    from typology.kb import open_kb

    kb = open_kb(options["kb"] or "uriel", glottolog=options["glottolog"])
    for note in kb.notes:
        say(note)
    return kb


class Command(AnnolectCommand):
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        add_imputer_arguments(parser)
        methods = "; ".join(f"{name}: {description}" for name, description in DESCRIPTIONS.items())
        parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, metavar="M", help=methods)
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--cells", type=Path, metavar="FILE", help="a table with the columns language and feature")
        which.add_argument("--language", action="append", metavar="ID", help="only this language's gaps; repeatable")
        parser.add_argument("--with-known", action="store_true", help="add the documented cells, as not predicted")
        parser.add_argument("--seed", type=int, default=0, metavar="S")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv", help="or .jsonl, .xlsx, .parquet")

    def handle(self, *args: str, **options: Any) -> None:
        from annotation.services.typology.imputation import COLUMNS
        from annotation.tables import write_rows

        kb = kb_from(options)
        cells = _cells(kb, options)
        columns = COLUMNS if cells is None else COLUMNS | {"rationale": str}
        # The rows are made as they are written, so a path that cannot be written fails before any fitting.
        write_rows(options["out"], columns, _rows(kb, cells, len(columns), options))
        say(f"Wrote {options['out']}.")


def _cells(kb: "KnowledgeBase", options: dict[str, Any]) -> "Cells | None":
    from annotation.services.typology.cells import cells_read
    from typology.imputers.base import gaps

    if options["cells"]:
        if options["out"].exists() and options["cells"].exists() and options["out"].samefile(options["cells"]):
            raise UserError("--out would overwrite the --cells file. Choose another name.")
        cells, notes = cells_read(kb, options["cells"])
        for note in notes:
            say(note)
        return cells
    return gaps(kb, _languages(kb, options)) if options["language"] else None


def _languages(kb: "KnowledgeBase", options: dict[str, Any]) -> list[int]:
    for name in options["language"] or ():
        if name not in kb.language_index:
            raise UserError(f"{kb.label} has no language with the id {name!r}. Ids look like {kb.languages[0].id}.")
    return [kb.language_index[name] for name in dict.fromkeys(options["language"] or kb.language_index)]


def _rows(kb: "KnowledgeBase", cells: "Cells | None", width: int, options: dict[str, Any]) -> Iterator[tuple]:
    from annotation.services.typology.imputation import CHUNK, known_rows, predicted_rows

    settings = {name: options[name] for name in ("method", "seed", "as_published")}
    with progress_bar(f"Fitting {options['method']}", "steps") as progress:
        imputation = impute(kb, cells, progress=progress, **settings)
    with progress_bar("Writing", "cells") as progress:
        for done, row in enumerate(predicted_rows(imputation, rationales=cells is not None)):
            if cells is not None or done % CHUNK == 0:
                progress(done, len(imputation))
            yield row
    if options["with_known"]:
        yield from known_rows(imputation.kb, _languages(kb, options), width)
    say(f"Cells predicted by {options['method']}: {len(imputation):,}.")
