"""The benchmark's released format: train, validation and test JSONL files with a line per feature."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import orjson

from annolect.errors import UserError
from typology.benchmark import Benchmark
from typology.cldf import MAX_VALUES, Answers, languages_from, some, tabulate
from typology.cldf_tables import Table
from typology.knowledge_base import LANGUAGE_SLOT, MISSING, Feature, Language
from typology.predictors import language_predictors
from typology.record import SPLITS

LANGUAGES = "languages.csv"
JOSHI = "lang2tax.txt.codes"
NAME = "Metalinguistic benchmark"
_FIELDS = ("feature_id", "feature_name", "domain", "question", "possible_answers")


@dataclass(frozen=True)
class Files:
    folder: Path  # of the JSONL files
    languages: Path | None  # a CLDF LanguageTable, joined by name
    joshi: Path | None


def locate(folder: Path, languages: Path | None = None, joshi: Path | None = None) -> Files:
    """The files of a local copy. The other two may lie in the same folder, or in wals-cldf/ and joshi/ beside it."""
    if not any((folder / f"{split}.jsonl").is_file() for split in SPLITS):
        raise UserError(f"{folder} holds none of {', '.join(f'{split}.jsonl' for split in SPLITS)}.")
    beside = folder.resolve().parent
    return Files(
        folder,
        find_file(LANGUAGES, languages, folder, beside / "wals-cldf"),
        find_file(JOSHI, joshi, folder, beside / "joshi"),
    )


def find_file(name: str, given: Path | None, *usual: Path) -> Path | None:
    """`given` is the file or its folder, and must exist. Without it the usual folders are tried."""
    places = [given, given / name, given / "cldf" / name] if given else [folder / name for folder in usual]
    found = next((place for place in places if place.is_file()), None)
    if given and not found:
        raise UserError(f"There is no {name} at {given}.")
    return found


def read_benchmark(files: Files) -> Benchmark:
    features, splits, repeated = [], {}, []
    answers: Answers = {}
    for split, where, line in _lines(files.folder):
        feature, listed, answers_by_name = _question(line, where)
        if feature.id in splits:
            raise UserError(f"{where}: the feature {feature.id!r} has come before.")
        features.append(feature)
        splits[feature.id], answers[feature.id] = split, answers_by_name
        if listed > len(feature.values):
            repeated.append(feature.id)
    names = list(dict.fromkeys(name for by_name in answers.values() for name in by_name))
    if not names:
        raise UserError(f"The files in {files.folder} hold no answers.")
    languages, sample, notes = _languages(names, files.languages)
    ids = {language.name: language.id for language in languages}
    answers = {key: {ids[name]: value for name, value in by_name.items()} for key, by_name in answers.items()}
    if repeated:
        notes.append(f"{some(sorted(repeated), 'feature')} listed with a repeated option, which now appears once.")
    if not files.joshi:
        notes.append(f"Without {JOSHI} the items have no Joshi class.")
    kb = replace(tabulate(NAME, "", languages, features, answers), notes=tuple(notes))
    return Benchmark(kb, splits, language_predictors(languages, files.joshi), sample)


def _lines(folder: Path) -> Iterator[tuple[str, str, bytes]]:
    for split in SPLITS:
        file = folder / f"{split}.jsonl"
        lines = file.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines() if file.is_file() else []
        yield from ((split, f"{file.name}, line {n}", line) for n, line in enumerate(lines, 1) if line.strip())


def _question(line: bytes, where: str) -> tuple[Feature, int, dict[str, str]]:
    """The feature, the number of options as listed, and the answers by language name."""
    try:
        record = orjson.loads(line)
        key, name, domain, question, listing = (record[field].strip() for field in _FIELDS)
        answers = {language.strip(): answer.strip() for language, answer in record["ground_truth"].items()}
    except (ValueError, TypeError, KeyError, AttributeError):
        raise UserError(f"{where}: expected JSON with the texts {', '.join(_FIELDS)} and a ground_truth map.") from None
    listed = [option.strip() for option in listing.split(";") if option.strip()]
    options = tuple(dict.fromkeys(listed))
    if LANGUAGE_SLOT not in question:
        raise UserError(f"{where}: the question needs {LANGUAGE_SLOT} where the language's name goes.")
    if not 2 <= len(options) <= MAX_VALUES:
        raise UserError(f"{where}: possible_answers needs 2 to {MAX_VALUES} options, separated by semicolons.")
    if strays := set(answers.values()).difference(options):
        raise UserError(f"{where}: the answer {min(strays)[:80]!r} is not among the possible_answers.")
    return Feature(key, name, domain, options, question), len(listed), answers


def _languages(names: list[str], table: Path | None) -> tuple[list[Language], frozenset[str], list[str]]:
    wanted = set(names)
    rows = [row for row in Table(table).rows("id", "name") if row["name"] in wanted] if table else []
    # WALS lists families and genera in the same table, often under a language's name but with no coordinates.
    by_name = {row["name"]: row for row in sorted(rows, key=lambda row: bool(row.get("latitude")))}
    notes = []
    if not table:
        notes.append(f"Without WALS's {LANGUAGES} the items have no Glottocode, family, macroarea or predictors.")
    elif unmatched := [name for name in names if name not in by_name]:
        notes.append(f"{some(unmatched, 'language')} not in {table.name}, so only the name is known.")
    sample = frozenset(row["id"] for row in by_name.values() if row.get("samples_100", "").lower() == "true")
    # In order of name, so that neither ranks nor draws depend on the order of the files.
    languages = languages_from(by_name.get(name) or {"id": name, "name": name} for name in sorted(names))
    if len({language.id for language in languages}) < len(languages):
        raise UserError(f"Two languages in {LANGUAGES} have the same ID.")
    return languages, sample, notes


def write_benchmark(benchmark: Benchmark, folder: Path) -> None:
    """The three JSONL files, and a languages.csv so that reading them back keeps ids, genealogy and places."""
    names = [*(f"{split}.jsonl" for split in SPLITS), LANGUAGES]
    if taken := [name for name in names if (folder / name).exists()]:
        raise UserError(f"{folder} already has a {taken[0]}. Choose an empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for split in SPLITS:
        columns = [column for column, one in enumerate(benchmark.kb.features) if benchmark.splits[one.id] == split]
        (folder / f"{split}.jsonl").write_bytes(b"".join(_line(benchmark, column) for column in columns))
    with (folder / LANGUAGES).open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(_LANGUAGE_COLUMNS)
        table.writerows(_language_row(one, one.id in benchmark.sample) for one in benchmark.kb.languages)


def _line(benchmark: Benchmark, column: int) -> bytes:
    kb, feature = benchmark.kb, benchmark.kb.features[column]
    texts = (feature.id, feature.name, feature.type, feature.question, "; ".join(feature.values))
    codes = kb.matrix[:, column]
    answers = {kb.languages[row].name: feature.values[codes[row]] for row in np.flatnonzero(codes != MISSING)}
    return orjson.dumps({**dict(zip(_FIELDS, texts, strict=True)), "ground_truth": answers}) + b"\n"


_LANGUAGE_COLUMNS = (
    *("ID", "Name", "Glottocode", "ISO639P3code", "Macroarea", "Latitude", "Longitude"),
    *("Family", "Subfamily", "Genus", "Samples_100"),
)


def _language_row(one: Language, in_sample: bool) -> tuple[object, ...]:
    """A deeper lineage keeps its top two levels and its last."""
    groups = ("isolate",) if one.isolate else (*one.lineage[:-1][:2], *one.lineage[-1:])
    family, subfamily, genus = (groups[0], "", groups[1]) if len(groups) == 2 else (*groups, "", "", "")[:3]
    codes = (one.id, one.name, one.glottocode, one.iso)
    return (*codes, one.macroarea, one.lat, one.lon, family, subfamily, genus, str(in_sample).lower())
