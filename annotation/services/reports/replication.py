"""The replication package: one zip with a study's questions, guidelines and data, and the commands for its report."""

import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import orjson
from jinja2 import Environment, FileSystemLoader

from annolect import __version__, paths
from annolect.questions.toml import questionnaire_written
from annolect.text import one_line
from annotation.models import Study
from annotation.services.reports.methods import study_methods
from annotation.services.reports.pseudonymous import Pseudonyms, pseudonymous_rows
from annotation.services.runs.progress import judge_record, run_record
from annotation.services.studies.protocol import SETTINGS
from annotation.tables import encode_rows
from annotation.tables.reading import TABLES
from evaluation.options import CONFIDENCE

REBUILT = "replication"  # the study that the commands make
_IN_FILES = {"guidelines": "guidelines.md", "consent": "consent.md"}
_OF_A_RECORD = ("name", "display_name", "kind", "backend", "model", "settings", "rubric", "templates", "versions")
_TEXTS = Environment(
    loader=FileSystemLoader(paths.TEMPLATES / "reports" / "replication"), trim_blocks=True, keep_trailing_newline=True
)
_SECRET = re.compile(r"key|secret|password|auth|credential|header|user|token$", re.IGNORECASE)


def package_name(study: Study) -> str:
    return f"{study.name}-replication.zip"


def package_file(study: Study) -> IO[bytes]:
    """The package in a temporary file, ready to be read. It goes when it is closed."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    package_write(study, file)
    file.seek(0)
    return file


def package_write(study: Study, file: IO[bytes]) -> None:
    pseudonyms = Pseudonyms(study)
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr("questions.toml", questionnaire_written(study.questions))
        for setting, name in _IN_FILES.items():
            if text := getattr(study, setting):
                archive.writestr(name, text + "\n")
        for number, sheet in enumerate(study.aid_sheets.order_by("name").iterator(1), 1):
            name = re.sub(r'[/\\:*?"<>|]', "_", sheet.name)
            archive.writestr(f"aid-sheets/{number}-{name}", bytes(sheet.content))
        archive.writestr("methods.md", _methods(study, pseudonyms))
        archive.writestr("runs.json", orjson.dumps(_runs_and_judges(study), option=orjson.OPT_INDENT_2))
        # Answers are read before what they are about, so that work saved meanwhile leaves none without its subject.
        for table in reversed(TABLES):
            columns, rows = pseudonymous_rows(study, table, pseudonyms)
            if table == "items" and study.design:
                rows = _with_strata(study, list(columns), rows)
            _write_table(archive, f"data/{table}.jsonl", columns, rows)
        for own in study.analysis_tables.all():
            by_column = dict(own.columns)
            _write_table(archive, f"tables/{own.kind}.jsonl", list(by_column), zip(*by_column.values(), strict=True))
        names = archive.namelist()
        commands = [shlex.join(command) for command in _commands(study, names)]
        context = {"title": one_line(str(study)), "version": __version__, "files": names, "commands": commands}
        for name in ("README.md", "rebuild.sh"):
            archive.writestr(name, _TEXTS.get_template(name).render(context))


def _with_strata(study: Study, columns: list[str], rows: Iterator[Any]) -> Iterator[Any]:
    """The rebuilt study has no plan, and its estimates must still weigh strata that were answered unevenly."""
    from annotation.services.reports.frames import stratum_meta

    strata, key, meta = stratum_meta(study), columns.index("id"), columns.index("meta")
    for row in rows:
        row[meta] = orjson.loads(row[meta]) | strata.get(row[key], {})
        yield row


def _write_table(archive: ZipFile, name: str, columns: Any, rows: Iterator[Any]) -> None:
    """An empty table gets no file."""
    if (first := next(rows, None)) is not None:
        with archive.open(name, "w", force_zip64=True) as entry:
            entry.writelines(encode_rows(columns, chain([first], rows), "jsonl"))


def _methods(study: Study, pseudonyms: Pseudonyms) -> str:
    paragraphs = [f"**{one.title}.** {one.text}" for one in study_methods(study, redact=pseudonyms.text)]
    return "\n\n".join(["# How the study was run", *paragraphs]) + "\n"


def _runs_and_judges(study: Study) -> dict[str, Any]:
    """How each was set up. A record's limits, which name the server, stay out."""
    runs = [record | record.get("predict", record.get("loaded", {})) for record in map(run_record, study.runs.all())]
    judges = [judge_record(judge, with_counts=False) for judge in study.judges.all()]
    return {"runs": list(map(_public, runs)), "judges": list(map(_public, judges))}


def _public(record: dict[str, Any]) -> dict[str, Any]:
    kept = {name: record[name] for name in _OF_A_RECORD if record.get(name)}
    return kept | ({"settings": _without_secrets(kept["settings"])} if "settings" in kept else {})


def _without_secrets(value: Any) -> Any:
    """Keys are never stored, unless someone put one among a run's extra request fields."""
    if isinstance(value, dict):
        return {name: _without_secrets(one) for name, one in value.items() if not _SECRET.search(name)}
    return list(map(_without_secrets, value)) if isinstance(value, list) else value


def _commands(study: Study, files: list[str]) -> Iterator[list[str]]:
    yield ["annolect", "study", REBUILT, "--create", "--questions=questions.toml", *_setting_options(study)]
    if tables := [name for table in TABLES if (name := f"data/{table}.jsonl") in files]:
        yield ["annolect", "load", REBUILT, *tables]
    for kind in study.analysis_tables.values_list("kind", flat=True):
        yield ["annolect", "tables", REBUILT, f"--{kind}=tables/{kind}.jsonl"]
    for ending in ("html", "json"):
        yield ["annolect", "report", REBUILT, f"--out=report.{ending}"]


def _setting_options(study: Study) -> Iterable[str]:
    """The settings that differ from a new study's. Codes for Prolific would let anyone claim to have finished."""
    usual = Study()
    for name in SETTINGS:
        value, option = getattr(study, name), name.replace("_", "-")
        if name in ("questions", "fault_kinds") or name.endswith("_code") or value == getattr(usual, name):
            continue
        if name == "confidence_map":
            value = ",".join(str(value[level]) for level in CONFIDENCE)
        if isinstance(value, bool):
            yield f"--{option}" if value else f"--no-{option}"
        else:
            yield f"--{option}={_IN_FILES.get(name, value)}"
