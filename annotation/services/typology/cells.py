"""A user's list of cells: a file with the columns `language` and `feature`."""

from pathlib import Path

from annolect.errors import UserError
from annolect.text import listed
from annotation.tables import TableError, read_rows
from annotation.tables.cells import plain_number, text
from annotation.tables.schema.columns import recognise
from annotation.tables.schema.standard import STANDARD
from typology.cldf import some
from typology.knowledge_base import Cells, KnowledgeBase

COLUMNS = {
    "language": ("language", "language_id", "lang", "glottocode"),
    "feature": ("feature", "feature_id", "feat", "parameter_id", "parameter"),
    "gold": STANDARD.names["gold"],
}


def cells_read(kb: KnowledgeBase, path: Path) -> tuple[Cells, list[str]]:
    """The cells that the knowledge base has a place for, each once, and notices about the other rows.

    A list made for another version names languages and features that are gone, so those are skipped, not refused.
    """
    rows = _rows(path)
    golds = {(language, feature): gold for language, feature, gold in reversed(rows)}
    pairs = list(dict.fromkeys((language, feature) for language, feature, _ in rows))
    placed = [pair for pair in pairs if pair[0] in kb.language_index and pair[1] in kb.feature_index]
    if not placed:
        example = f"such as {kb.languages[0].id} and {kb.features[0].id}"
        raise UserError(f"No row of {path.name} names a language and a feature of {kb.label}. Use its ids, {example}.")
    cells = kb.cells(placed)
    notes = _skipped(kb, pairs, len(placed)) + _compared(kb, cells, [golds[pair] for pair in placed])
    if len(pairs) < len(rows):
        notes.append(f"Repeated rows skipped: {len(rows) - len(pairs):,}.")
    return cells, notes


def _rows(path: Path) -> list[tuple[str, str, str]]:
    rows, header, columns = [], None, {}
    for row in read_rows(path):
        if row.values.keys() != header:
            header, columns = row.values.keys(), recognise(list(row.values), names=COLUMNS)
        language, feature, gold = (text(row.values.get(columns.get(field, ""))).strip() for field in COLUMNS)
        if not language or not feature:
            cause = f"needs a language and a feature. The columns are {listed(row.values)}."
            raise TableError(cause, row.number, file=path.name)
        rows.append((language, feature, gold))
    return rows


def _skipped(kb: KnowledgeBase, pairs: list[tuple[str, str]], placed: int) -> list[str]:
    languages = list(dict.fromkeys(language for language, _ in pairs if language not in kb.language_index))
    features = list(dict.fromkeys(feature for _, feature in pairs if feature not in kb.feature_index))
    lacking = {"language": languages, "feature": features}
    causes = " ".join(f"{some(keys, noun)} not in {kb.label}." for noun, keys in lacking.items() if keys)
    return [f"Cells skipped: {len(pairs) - placed:,} of {len(pairs):,}. {causes}"] if causes else []


def _compared(kb: KnowledgeBase, cells: Cells, golds: list[str]) -> list[str]:
    values = kb.values(cells)
    pairs = zip(values, golds, strict=True)
    differing = sum(value not in (gold, plain_number(gold)) for value, gold in pairs if value and gold)
    notes = []
    if empty := values.count(None):
        notes.append(f"Cells that are empty in {kb.label}, and so have no gold: {empty:,}.")
    if differing:
        notes.append(f"Cells whose gold in the file differs from {kb.label}, whose value is used: {differing:,}.")
    return notes
