"""A study's raw data as tables, streamed. `load` reads every one of them back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from django.db import connection
from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast

from annolect.errors import UserError
from annolect.text import listed
from annotation.models import Item, Label, Prediction, Review, State, Study
from annotation.models.items import hidden_batches
from annotation.services.data.batches import batches_of
from annotation.tables import FORMATS, encode_rows, limits
from annotation.tables.layout import TABLES
from annotation.tables.rows import Progress

SHAPES = ("long", "wide")
FETCH = 1000
Rows = Iterator[Sequence[Any]]


class Column(NamedTuple):
    source: str
    type: type = str
    convert: Callable[[Any], Any] | None = None
    usual: Any = None  # a wide table leaves the column out where it would hold only this, or nothing


def _time(value: datetime | None) -> str | None:
    return value and value.isoformat()[:19] + "Z"  # type: ignore[return-value]


def _prolific(external: str) -> str | None:
    return orjson.loads(external).get("PROLIFIC_PID") if len(external) > 2 else None


_ANSWER = {
    "skipped": Column("state", bool, State.SKIPPED.value.__eq__, False),
    "comment": Column("comment"),
    "seconds": Column("seconds", float),
    "saved": Column("saved", str, _time),
    "round": Column("round", int, usual=1),
    "by_suspicion": Column("by_suspicion", bool, usual=False),
    "excluded": Column("member__excluded", bool, usual=False),
    "exclusion_reason": Column("member__exclusion_reason"),
}
NAMED = {"real_name": Column("member__name"), "prolific_pid": Column("member__external", str, _prolific)}
COLUMNS: dict[str, dict[str, Column]] = {
    "items": {
        "id": Column("key"),
        **{name: Column(name) for name in ("prompt", "system", "question")},
        "evidence": Column("evidence", dict),
        "options": Column("options", list),
        "gold": Column("gold"),
        "adjudicated": Column("adjudication__value"),
        "item_kind": Column("kind"),
        "batch_name": Column("batch__name"),
        "extra": Column("extra", dict),
        "meta": Column("meta", dict),
    },
    "labels": {
        "item": Column("item__key"),
        "rater": Column("member__pseudonym"),
        "label": Column("value"),
        "confidence": Column("confidence"),
        "blind": Column("blind", bool, usual=True),
        **_ANSWER,
        "item_kind": Column("item__kind"),
        "adjudicated": Column("item__adjudication__value"),
    },
    "predictions": {
        "item": Column("item__key"),
        "run": Column("run__name"),
        "value": Column("value"),
        "confidence": Column("confidence"),
        "probability": Column("probability", float),
        "rationale": Column("rationale"),
        "status": Column("status", usual=Prediction.OK),
        "verdict": Column("verdict"),
        "claims": Column("claims", list),
        "judge_model": Column("judge"),
        "judge_contradicts": Column("judge_contradicts", bool),
        **{name: Column(name) for name in ("error", "raw", "stop_reason")},
        **{name: Column(name, int) for name in ("input_tokens", "output_tokens")},
        "latency": Column("latency", float),
        "details": Column("details", dict),
        "prediction_extra": Column("extra", dict, usual="{}"),
        "backend": Column("run__backend", usual="file"),
        "model": Column("run__model"),
        "configuration": Column("run__configuration", usual="all"),
        "for_review": Column("run__for_review", bool),
        "item_kind": Column("item__kind"),
    },
    "reviews": {
        "item": Column("prediction__item__key"),
        "run": Column("prediction__run__name"),
        "rater": Column("member__pseudonym"),
        "contradicts": Column("contradicts", bool),
        "kinds": Column("kinds", list, usual="[]"),
        "spans": Column("spans", list, usual="[]"),
        "catch_trial": Column("planted", bool, bool, False),
        "planted": Column("planted"),
        "saw_verdict": Column("saw_verdict", bool, usual=False),
        **_ANSWER,
        "item_kind": Column("prediction__item__kind"),
    },
}
# Table -> the column whose values head a wide table's columns. Those before it name a row.
SPREAD_BY = {"labels": "rater", "predictions": "run", "reviews": "rater"}
OF_THE_ITEM = ("item_kind", "adjudicated")


def export_rows(
    study: Study, table: str, *, shape: str = "long", names: bool = False, progress: Progress | None = None
) -> tuple[dict[str, type], Rows]:
    """The columns with their types, and the rows. `names` adds people's names and Prolific ids to their pseudonyms."""
    if table not in TABLES or shape not in SHAPES:
        raise UserError(f"The table is one of {listed(TABLES)}, and the shape is one of {listed(SHAPES)}.")
    columns = COLUMNS[table] | (NAMED if names and "rater" in COLUMNS[table] else {})
    selected = _select(study, table)
    if shape == "long":
        return {name: column.type for name, column in columns.items()}, _fetch(selected, columns, progress)
    if table == "items":
        return _spread_meta(selected, columns, progress)
    return _spread(selected, columns, SPREAD_BY[table], progress)


def export_bytes(study: Study, table: str, format: str = "csv", **choices: Any) -> Iterator[bytes]:
    """The file. What can go wrong with a choice is raised here, before the first byte is sent."""
    if format not in FORMATS:
        raise UserError(f"The format is one of {listed(FORMATS)}.")
    stream = encode_rows(*export_rows(study, table, **choices), format)
    return chain([next(stream, b"")], stream)


def export_counts(study: Study) -> dict[str, int]:
    return {table: _select(study, table).count() for table in TABLES}


def _select(study: Study, table: str) -> QuerySet[Any]:
    """In the order of the indexes, so that the first rows come without a sort of them all."""
    batches, answered = list(batches_of(study).values_list("pk", flat=True)), (State.DONE, State.SKIPPED)
    rows: QuerySet[Any]
    rows, item, rest = {
        "items": (Item.objects.all(), "", []),
        "labels": (Label.objects.filter(state__in=answered), "item__", ["member_id"]),
        "predictions": (Prediction.objects.all(), "item__", ["run_id"]),
        "reviews": (Review.objects.filter(state__in=answered), "prediction__item__", ["prediction_id", "member_id"]),
    }[table]
    rows = rows.filter(**{f"{item}batch_id__in": batches}).exclude(batch_id__in=hidden_batches())
    if table == "reviews":
        rows = rows.exclude(prediction__batch_id__in=hidden_batches())
    return rows.order_by(f"{item}batch_id", f"{item}id", *rest)


def _fetch(rows: QuerySet[Any], columns: dict[str, Column], progress: Progress | None = None) -> Rows:
    """Through a bare cursor, with JSON left as text: the ORM's conversions would take longer than all the rest."""
    is_json = {name for name, column in columns.items() if column.type in (list, dict) or name == "prolific_pid"}
    selected = {
        f"_{name}": Cast(column.source, TextField()) if name in is_json else F(column.source)
        for name, column in columns.items()
    }
    done, total = 0, rows.count() if progress else 0
    if not rows.exists():
        return
    with connection.chunked_cursor() as cursor:
        cursor.execute(*rows.annotate(**selected).values_list(*selected).query.sql_with_params())
        while chunk := cursor.fetchmany(FETCH):
            by_column = zip(columns.values(), zip(*chunk, strict=True), strict=True)
            yield from zip(*(map(c.convert, values) if c.convert else values for c, values in by_column), strict=True)
            done += len(chunk)
            if progress:
                progress(done, total)


def _spread(
    selected: QuerySet[Any], columns: dict[str, Column], by: str, progress: Progress | None
) -> tuple[dict[str, type], Rows]:
    """A row per item, and a column such as label:ana for each field that a rater or run ever fills."""
    names, specs = list(columns), list(columns.values())
    who = names.index(by)
    shared = [*range(who), *(names.index(name) for name in OF_THE_ITEM if name in columns)]
    own = [place for place in range(who + 1, len(names)) if place not in shared]
    used: set[tuple[int, str]] = set()
    for row in _fetch(selected, columns):
        used.update((p, row[who]) for p in own if p == who + 1 or row[p] not in (None, "", specs[p].usual))
        _check_width(len(used) + len(shared))
    places = {pair: place for place, pair in enumerate(sorted(used), len(shared))}

    def rows() -> Rows:
        for _, group in groupby(_fetch(selected, columns, progress), itemgetter(*range(who))):
            answers = list(group)
            wide = [answers[0][place] for place in shared] + [None] * len(places)
            for row in answers:
                for place in own:
                    if (target := places.get((place, row[who]))) is not None:
                        wide[target] = row[place]
            yield wide

    header = {names[p]: specs[p].type for p in shared} | {f"{names[p]}:{name}": specs[p].type for p, name in places}
    return header, rows()


def _spread_meta(
    selected: QuerySet[Any], columns: dict[str, Column], progress: Progress | None
) -> tuple[dict[str, type], Rows]:
    """Items with a column such as meta:topic for each field of `meta`, which is their last column."""
    keys: dict[str, Any] = {}
    for (meta,) in _fetch(selected, {"meta": columns["meta"]}):
        keys |= orjson.loads(meta)
        _check_width(len(keys) + len(columns))
    header = {name: column.type for name, column in columns.items() if name != "meta"}

    def rows(long: Iterable[Sequence[Any]]) -> Rows:
        return ((*row[:-1], *map(orjson.loads(row[-1]).get, keys)) for row in long)

    return header | {f"meta:{key}": str for key in keys}, rows(_fetch(selected, columns, progress))


def _check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise UserError(f"A wide table would have over {limits.COLUMNS:,} columns. Export it long.")
