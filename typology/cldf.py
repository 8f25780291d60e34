"""Any CLDF StructureDataset as a knowledge base."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from annolect.errors import UserError
from annolect.text import plural
from typology.cldf_tables import Dataset, Row, Table
from typology.genealogy import with_genealogy
from typology.knowledge_base import BINARY, MISSING, Feature, KnowledgeBase, Language

MAX_VALUES = 30  # the options that an item may have
MAX_CELLS = 20_000_000  # languages x features
UNKNOWN = ("", "?")
TYPE_COLUMNS = ("domain", "area", "category", "type")

Answers = dict[str, dict[str, str]]  # feature id -> language id -> value


def read_cldf(dataset: Dataset, glottolog: Path | None = None) -> KnowledgeBase:
    codes = _codes(dataset)
    answers, notes = _answers(dataset, codes)
    features, left_out = _features(dataset, codes, answers)
    if not features:
        raise UserError(f"{dataset.title} has no feature with 2 to {MAX_VALUES} values.")
    keys = dict.fromkeys(key for feature in features for key in answers[feature.id])
    rows = {row["id"]: row for row in dataset.rows("Language", "id") if row["id"] in keys}
    if "Language" in dataset.tables and (unlisted := [key for key in keys if key not in rows]):
        notes.append(f"{some(unlisted, 'language')} not in the table of languages, so only the id is known.")
    rows |= {key: {"id": key} for key in keys if key not in rows}
    languages, genealogy_notes = with_genealogy(languages_from(rows.values()), glottolog)
    if left_out:
        notes.append(f"{some(left_out, 'feature')} left out, for having under 2 or over {MAX_VALUES} values.")
    kb = tabulate(dataset.title, dataset.version, languages, features, answers)
    return replace(kb, notes=(*notes, *_look_alikes(features), *genealogy_notes))


def some(keys: list[str], noun: str) -> str:
    """The start of a notice, such as "4 features (a, b, c, ...) are"."""
    examples = ", ".join(key[:40] for key in keys[:3]) + (", ..." if len(keys) > 3 else "")
    return f"{plural(len(keys), noun)} ({examples}) {'is' if len(keys) == 1 else 'are'}"


def tabulate(
    name: str, version: str, languages: list[Language], features: list[Feature], answers: Answers
) -> KnowledgeBase:
    if len(languages) * len(features) > MAX_CELLS:
        raise UserError(f"A knowledge base may have {MAX_CELLS:,} cells (languages x features).")
    matrix = np.full((len(languages), len(features)), MISSING, dtype=np.int8)
    kb = KnowledgeBase(name, version, tuple(languages), tuple(features), matrix)
    for column, feature in enumerate(features):
        rows = [kb.language_index[key] for key in answers[feature.id]]
        matrix[rows, column] = [feature.values.index(value) for value in answers[feature.id].values()]
    return kb


def languages_from(rows: Iterable[Row]) -> list[Language]:
    """Rows of a LanguageTable. WALS makes each isolate a family of its own, which is undone here."""
    languages = [_language(row) for row in rows]
    members = Counter(language.lineage[:1] for language in languages)
    return [
        replace(language, lineage=(), isolate=True)
        if language.lineage == (language.name,) and members[language.lineage] == 1
        else language
        for language in languages
    ]


def _language(row: Row) -> Language:
    family = row.get("family") or row.get("family_name") or ""
    isolate = family.lower() in ("isolate", "language isolate")
    groups = () if isolate else (family, row.get("subfamily"), row.get("genus"))
    return Language(
        id=row["id"],
        name=row.get("name") or row["id"],
        glottocode=row.get("glottocode") or None,
        iso=row.get("iso639p3code") or None,
        lineage=tuple(dict.fromkeys(filter(None, groups))),
        isolate=isolate,
        macroarea=row.get("macroarea") or None,
        lat=_degrees(row, "latitude", 90),
        lon=_degrees(row, "longitude", 360),
    )


def _degrees(row: Row, column: str, limit: int) -> float | None:
    if row.get(column, "") in UNKNOWN:
        return None
    try:
        degrees = float(row[column])
    except ValueError:
        degrees = np.nan
    if not abs(degrees) <= limit:
        raise UserError(f"The {column} of {row['id']!r} is {row[column][:40]!r}. Give decimal degrees, such as -12.5.")
    return degrees if abs(degrees) <= 180 else (degrees + 180) % 360 - 180


def _codes(dataset: Dataset) -> dict[str, dict[str, str]]:
    """Feature id -> what a row of values may call a code -> the option's name, in the order of the codes."""
    grouped: dict[str, list[Row]] = defaultdict(list)
    for row in dataset.rows("Code", "id", "parameter_id"):
        grouped[row["parameter_id"]].append(row)
    codes: dict[str, dict[str, str]] = defaultdict(dict)
    for feature, rows in grouped.items():
        names = [row.get("name") or row.get("description") or row["id"] for row in rows]
        options = names
        # Grambank numbers its codes and describes them; 0 and 1 alone mean no and yes.
        if set(names) - {*BINARY, *UNKNOWN} and all(name.isdigit() or name in UNKNOWN for name in names):
            options = [row.get("description") or name for row, name in zip(rows, names, strict=True)]
        for key in ("number", "name", "id"):
            for row, name, option in zip(rows, names, options, strict=True):
                codes[feature][row.get(key) or row["id"]] = "" if name in UNKNOWN else option
    return codes


def _answers(dataset: Dataset, codes: dict[str, dict[str, str]]) -> tuple[Answers, list[str]]:
    """Where a cell has several values, the one with the highest Frequency stands. Without one, the cell is empty."""
    answers: Answers = defaultdict(dict)
    several = undecided = 0
    for (feature, language), frequencies in _cells(dataset.tables["Value"], codes).items():
        value = _most_frequent(frequencies)
        several, undecided = several + (len(frequencies) > 1), undecided + (value is None)
        if value is not None:
            answers[feature][language] = value
    note = (
        f"Cells with several values: {several:,}. The most frequent value stands in {several - undecided:,} of them; "
        f"{undecided:,} have none and count as missing."
    )
    return answers, [note] if several else []


def _cells(table: Table, codes: dict[str, dict[str, str]]) -> dict[tuple[str, str], dict[str, str]]:
    """(feature, language) -> each value given for it -> its Frequency as written."""
    cells: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    unknown = {*UNKNOWN, *table.value_nulls}
    for row in table.rows("language_id", "parameter_id"):
        feature, language = row["parameter_id"], row["language_id"]
        if "value" not in row and "code_id" not in row:
            raise UserError(f"{table.file.name} needs a column Value or Code_ID.")
        if not feature or not language:
            shown = ",".join(row.values())[:80]
            raise UserError(f"A row of {table.file.name} has no Language_ID or no Parameter_ID: {shown!r}.")
        for given in _given(row, codes[feature], table.value_separator):
            if given not in unknown and (value := codes[feature].get(given, given)):
                cells[feature, language][value] = row.get("frequency", "")
    return cells


def _given(row: Row, codes: dict[str, str], separator: str | None) -> list[str]:
    value, code = row.get("value", ""), row.get("code_id", "")
    if value == "?":
        return []
    if code in codes or not value:
        return [code]
    return [part.strip() for part in value.split(separator)] if separator else [value]


def _most_frequent(frequencies: dict[str, str]) -> str | None:
    if len(frequencies) == 1:
        return next(iter(frequencies))
    if len(frequencies) > MAX_VALUES:
        return None
    try:
        numbers = {value: float(frequency) for value, frequency in frequencies.items()}
    except ValueError:
        return None  # a frequency that is blank or in words cannot be compared
    unbeaten = [value for value in numbers if not any(other > numbers[value] for other in numbers.values())]
    return unbeaten[0] if len(unbeaten) == 1 else None


def _look_alikes(features: list[Feature]) -> list[str]:
    """Values are kept as typed, so a slip of the keyboard becomes an option of its own."""
    keys = [
        feature.id
        for feature in features
        if len({normalize("NFKC", value).casefold().rstrip(".") for value in feature.values}) < len(feature.values)
    ]
    return [f"{some(keys, 'feature')} given values that differ only in letter case or form."] if keys else []


def _features(dataset: Dataset, codes: dict[str, dict[str, str]], answers: Answers) -> tuple[list[Feature], list[str]]:
    rows = {row["id"]: row for row in dataset.rows("Parameter", "id")}
    areas = {row.get("id"): row.get("name") for row in dataset.plain_rows("areas.csv")}
    # WALS reaches a feature's area through its chapter.
    chapters = {row.get("id"): areas.get(row.get("area_id")) for row in dataset.plain_rows("chapters.csv")}
    features, left_out = [], []
    for key in dict.fromkeys([*rows, *answers]):
        if not answers.get(key):
            continue
        # Sorted, so that the order of the options says nothing of which language has which.
        values = tuple(filter(None, dict.fromkeys([*codes[key].values(), *sorted(set(answers[key].values()))])))
        values = BINARY if set(values) <= set(BINARY) else values
        row = rows.get(key, {})
        kind = next((row[name] for name in TYPE_COLUMNS if name in row), None) or chapters.get(
            row.get("chapter_id", "")
        )
        if 2 <= len(values) <= MAX_VALUES:
            features.append(Feature(key, row.get("name") or key, kind or "Other", values))
        else:
            left_out.append(key)
    return features, left_out
