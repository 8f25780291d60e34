"""Print or save a study's statistics, with intervals."""

import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annolect.errors import UserError
from annolect.files import whole_file
from annotation.management.base import AnnolectCommand
from annotation.services.reports.report import study_report
from annotation.services.studies.lookup import study_named
from evaluation.options import CONSENSUS, LEVELS, METRICS, Options, parse_confidence_map, parse_where
from evaluation.render.files import FORMATS
from evaluation.render.text import render_text

BINARY = ("xlsx", "figures")
ENDINGS = {".txt": "text", **{file.suffix: name for name, file in FORMATS.items()}}
# Another program would open these, and choke on any format but its own.
BINDING_ENDINGS = {*ENDINGS, ".pdf", ".doc", ".docx", ".odt", ".xls", ".ods", ".csv", ".tsv", ".png", ".svg"} - {".txt"}


class Command(AnnolectCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study")
        add("--format", choices=["text", *FORMATS], help="default: by the ending of --out, else text; figures is a zip")
        add("--out", type=Path, metavar="PATH", help="default: standard output")
        add("--where", action="append", default=[], metavar="FIELD=VALUE", help="only items with this meta value")
        add("--by", action="append", metavar="FIELD", help="break scores down by a meta field; once or twice")
        add(
            "--metric",
            choices=METRICS,
            help="the main score; default: f1 for yes/no, spearman on a scale, else accuracy",
        )
        add("--consensus", choices=CONSENSUS, default=Options.consensus, help="the people's answer to an item")
        add("--level", choices=LEVELS, default=Options.level, help="of the labels, in the order of the options")
        add("--epsilon", type=float, default=Options.epsilon, help="the alt-test's allowance (default: %(default)s)")
        add("--confidence-map", metavar="LOW,MEDIUM,HIGH", help="confidence levels as probabilities")
        add("--pairs", type=int, default=Options.pairs, metavar="N", help="people in the pairwise matrix")
        add("--details", action="store_true", help="as text, also print the long tables")
        add("--quick", action="store_true", help="skip the slow analyses and cut long tables, as the page does")

    def handle(self, *, study: str, format: str | None, out: Path | None, details: bool, **given: Any) -> None:
        format = _format_of(out, format)
        if out is None and format in BINARY and sys.stdout.isatty():
            raise UserError(f"That format is no text. Add --out report{FORMATS[format].suffix}")
        report = study_report(study_named(study), _options(given))
        content = render_text(report, folded=details).encode() if format == "text" else FORMATS[format].render(report)
        if out:
            with whole_file(out) as file:
                file.write(content)
        else:
            sys.stdout.buffer.write(content)


def _format_of(out: Path | None, asked: str | None) -> str:
    ending = out.suffix.lower() if out else ""
    implied = ENDINGS.get(ending)
    if not ending or (asked and ending not in BINDING_ENDINGS):
        return asked or "text"
    if implied is None:
        hint = " For a PDF, compile the report.tex in the .zip." if ending == ".pdf" else ""
        raise UserError(f"A report cannot be written as {ending}. Use one of {', '.join(ENDINGS)}.{hint}")
    if asked not in (None, implied):
        raise UserError(f"The ending {ending} is that of the {implied} format, but --format asks for {asked}.")
    return implied


def _options(given: dict[str, Any]) -> Options:
    return Options(
        by=tuple(given["by"]) if given["by"] else None,
        where=parse_where(given["where"]),
        confidence_map=parse_confidence_map(given["confidence_map"]) if given["confidence_map"] else None,
        thorough=not given["quick"],
        **{name: given[name] for name in ("metric", "consensus", "level", "epsilon", "pairs")},
    )
