"""A study's raw data as tables, streamed. `load` reads every one of them back."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import orjson
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast

from annolect.errors import UserError
from annolect.text import listed
from annotation.models import Item, Judgement, Label, Member, Prediction, Review, Role, State, Study
from annotation.models.items import hidden_batches
from annotation.models.judges import with_verdicts
from annotation.services.data.batches import batches_of
from annotation.services.data.schemas import study_schema
from annotation.tables import FORMATS, encode_rows, limits
from annotation.tables.reading import TABLES
from annotation.tables.rows import Progress
from annotation.tables.schema.fields import Field

SHAPES = ("long", "wide")
FETCH = 1000
Rows = Iterator[Sequence[Any]]


def export_rows(
    study: Study, table: str, *, shape: str = "long", names: bool = False, progress: Progress | None = None
) -> tuple[dict[str, type], Rows]:
    """The columns with their types, and the rows. `names` adds people's names and Prolific ids to their pseudonyms."""
    if table not in TABLES or shape not in SHAPES:
        raise UserError(f"The table is one of {listed(TABLES)}, and the shape is one of {listed(SHAPES)}.")
    declared = study_schema(study).parts[table.removesuffix("s")]
    fields = [field for field in declared if field.source and (names or field.role != "private")]
    selected = _select(study, table)
    if shape == "long":
        return {field.header: field.type for field in fields}, _fetch(selected, fields, progress)
    return (_spread_meta if table == "items" else _spread)(selected, fields, progress)


def export_bytes(
    member: Member, table: str, format: str = "csv", *, shape: str = "long", names: bool = False
) -> Iterator[bytes]:
    """The file, for a member of the study. A wrong choice is raised here, before the first byte is sent."""
    if names and not member.may(Role.ADMIN):
        raise PermissionDenied("People's names are for the study's admins.")
    if format not in FORMATS:
        raise UserError(f"The format is one of {listed(FORMATS)}.")
    stream = encode_rows(*export_rows(member.study, table, shape=shape, names=names), format)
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
        "predictions": (with_verdicts(Prediction.objects.all()), "item__", ["run_id"]),
        "reviews": (
            Review.objects.filter(state__in=answered),
            "prediction__item__",
            ["prediction_id", "other_id", "member_id"],
        ),
        "judgements": (Judgement.objects.all(), "prediction__item__", ["prediction_id", "other_id", "judge_id"]),
    }[table]
    rows = rows.filter(**{f"{item}batch_id__in": batches}).exclude(batch_id__in=hidden_batches())
    if table in ("reviews", "judgements") and (hidden := hidden_batches()):
        rows = rows.exclude(prediction__batch_id__in=hidden).exclude(other__batch_id__in=hidden)
    return rows.order_by(f"{item}batch_id", f"{item}id", *rest)


def _fetch(rows: QuerySet[Any], fields: Sequence[Field], progress: Progress | None = None) -> Rows:
    """Through a bare cursor, with JSON left as text: the ORM's conversions would take longer than all the rest."""
    as_text = {field.source: bool(field.key) or field.type in (list, dict) for field in fields}
    as_text |= {lookup: False for field in fields for lookup in field.beside}
    shared = {field.source for field in fields if field.key or (field.write and as_text[field.source])}
    selected = {
        f"_{place}": Cast(source, TextField()) if is_json else F(source)
        for place, (source, is_json) in enumerate(as_text.items())
    }
    done, total = 0, rows.count() if progress else 0
    if not rows.exists():
        return
    with connection.chunked_cursor() as cursor:
        cursor.execute(*rows.annotate(**selected).values_list(*selected).query.sql_with_params())
        while chunk := cursor.fetchmany(FETCH):
            stored: dict[str, Any] = dict(zip(as_text, zip(*chunk, strict=True), strict=True))
            decoded = {source: {one: one and orjson.loads(one) for one in set(stored[source])} for source in shared}
            yield from zip(*(_column(field, stored, decoded) for field in fields), strict=True)
            done += len(chunk)
            if progress:
                progress(done, total)


def _column(field: Field, stored: dict[str, Any], decoded: dict[str, dict[str, Any]]) -> Iterable[Any]:
    """`decoded` has a JSON column's distinct texts. Most rows have one of a few, so each is made a cell only once."""
    if (values := decoded.get(field.source)) is None:
        return field.cells(stored)
    if field.beside:
        return field.cells(stored | {field.source: map(values.get, stored[field.source])})
    cells = dict(zip(values, field.cells({field.source: values.values()}), strict=True))
    return map(cells.get, stored[field.source])


def _spread(selected: QuerySet[Any], fields: list[Field], progress: Progress | None) -> tuple[dict[str, type], Rows]:
    """A row per item, and a column such as label:ana for each field that a rater or run ever fills."""
    who = max(place for place, field in enumerate(fields) if field.role == "who")  # the fields before it name a row
    shared = [place for place, field in enumerate(fields) if place < who or field.role == "context"]
    own = [place for place in range(who + 1, len(fields)) if place not in shared]
    blank: dict[int, tuple[Any, ...]] = {place: (None, "", fields[place].usual) for place in own}
    blank |= {place: () for place in own[:1] if fields[place].role == "answer"}  # the column by which a load knows them
    asked = next((place for place in own if fields[place].name == "asked"), None)
    answers = [(place, fields[place]) for place in own if fields[place].question]
    has_conditions = any(one.question and one.question.show_if for one in fields)
    used: set[tuple[int, str]] = set()
    for row in _fetch(selected, fields):
        # `asked` needs no column if it only lists the questions that have an answer.
        if asked and not has_conditions:
            blank[asked] = ([one.key for place, one in answers if row[place] not in (None, "")],)
        used.update((place, row[who]) for place in own if row[place] not in blank[place])
        _check_width(len(used) + len(shared))
    targets = {pair: target for target, pair in enumerate(sorted(used), len(shared))}

    def rows() -> Rows:
        for _, group in groupby(_fetch(selected, fields, progress), itemgetter(*range(who))):
            alike = list(group)
            wide = [alike[0][place] for place in shared] + [None] * len(targets)
            for row in alike:
                for place in own:
                    if (target := targets.get((place, row[who]))) is not None:
                        wide[target] = row[place]
            yield wide

    header = {fields[place].header: fields[place].type for place in shared}
    return header | {f"{fields[place].header}:{name}": fields[place].type for place, name in targets}, rows()


def _spread_meta(
    selected: QuerySet[Any], fields: list[Field], progress: Progress | None
) -> tuple[dict[str, type], Rows]:
    """Items with a column such as meta:topic for each key of `meta`, which is their last field."""
    keys: dict[str, Any] = {}
    for (meta,) in _fetch(selected, fields[-1:]):
        keys |= orjson.loads(meta)
        _check_width(len(keys) + len(fields))
    header = {field.header: field.type for field in fields[:-1]} | {f"meta:{key}": str for key in keys}
    return header, ((*row[:-1], *map(orjson.loads(row[-1]).get, keys)) for row in _fetch(selected, fields, progress))


def _check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise UserError(f"A wide table would have over {limits.COLUMNS:,} columns. Export it long.")
