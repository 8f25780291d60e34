"""A study's tables, fit to publish: without what could name a person, a server or a key."""

import re
from collections.abc import Callable
from typing import Any

import orjson

from annolect.questions.text import Text
from annotation.models import Judge, Study
from annotation.services.data.exports import Rows, export_rows

REMOVED = "[removed]"
# No figure depends on these. They hold people's asides, the times at which they worked, the names of files, whatever
# else a loaded file had, and what a model's server said of itself.
LEFT_OUT = {"comment", "saved", "batch_name", "prediction_extra", "error"}
# The judgements table has what these say of a prediction, for every judge.
_IN_JUDGEMENTS = {"verdict", "claims", "judge_model", "judge_contradicts", "judge_name"}
_GIVEN_BY_ANNOLECT = re.compile(r"rater-\d+")
_WORD = re.compile(r"\w{3,}")


class Pseudonyms:
    """A file names its raters as it likes, often by name or worker id, so those become loaded-1, loaded-2 and so on."""

    def __init__(self, study: Study) -> None:
        self._loaded: dict[str, str] = {}
        self._words: set[str] = set()
        for pseudonym, name, external in study.members.order_by("pk").values_list("pseudonym", "name", "external"):
            own = "" if self.rater(pseudonym) == pseudonym else pseudonym
            for word in _WORD.findall(" ".join([own, name, *map(str, external.values())])):
                self._words |= {word, word.capitalize()}

    def rater(self, name: str) -> str:
        if _GIVEN_BY_ANNOLECT.fullmatch(name):
            return name
        return self._loaded.setdefault(name, f"loaded-{len(self._loaded) + 1}")

    def text(self, text: str) -> str:
        """Without any word of a name or an id that the study knows of its people."""
        return _WORD.sub(lambda word: REMOVED if word[0] in self._words else word[0], text)

    def cell(self, cell: Any) -> Any:
        """A written answer, or a list of them with one for each step."""
        if isinstance(cell, list):
            return list(map(self.cell, cell))
        return self.text(cell) if isinstance(cell, str) else cell


def pseudonymous_rows(study: Study, table: str, pseudonyms: Pseudonyms) -> tuple[dict[str, type], Rows]:
    """As `export_rows` gives them, and as `load` takes them."""
    columns, rows = export_rows(study, table)
    questions = {"labels": study.questionnaire.label, "items": (), "predictions": ()}
    asked = {question.key: question for question in questions.get(table, study.questionnaire.review)}
    dropped = LEFT_OUT | ({"details", *_IN_JUDGEMENTS} if table == "predictions" else set())
    changes: dict[str, Callable[[Any], Any]] = {
        "extra": _only("explanation"),
        "details": _only("verdict", "claims", "both_orders"),
    }
    if table == "judgements" and "other" in columns:
        rows = _with_both_orders(list(columns), rows)
    if table in ("labels", "reviews"):
        changes |= {"rater": pseudonyms.rater, "exclusion_reason": pseudonyms.cell}
        changes |= {key: pseudonyms.cell for key, question in asked.items() if isinstance(question, Text)}
    kept = {name: place for place, name in enumerate(columns) if name in asked or name not in dropped}
    cells = [(place, changes.get(name, _unchanged)) for name, place in kept.items()]
    return {name: columns[name] for name in kept}, ([change(row[place]) for place, change in cells] for row in rows)


def _with_both_orders(columns: list[str], rows: Rows) -> Rows:
    """annolect shows its LLM judges each pair both ways round. Once they are loaded, only this would still say so."""
    other, kind, details = map(columns.index, ("other", "judge_kind", "details"))
    for row in map(list, rows):
        if row[other] and row[kind] == Judge.Kind.LLM:
            row[details] = {"both_orders": True}
        yield row


def _unchanged(cell: Any) -> Any:
    return cell


def _only(*keys: str) -> Callable[[Any], Any]:
    def change(cell: Any) -> Any:
        record = orjson.loads(cell) if isinstance(cell, str) else cell
        return {key: record[key] for key in keys if key in (record or ())} or None

    return change
