"""Reads a study into the data frames that reports are computed from."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import orjson
import pandas as pd
from django.db import connection
from django.db.models import Count, Q, QuerySet

from annotation.models import Item, Kind, Label, Prediction, Review, Run, State, Study
from annotation.models.people import Adjudication
from evaluation.frames import META, VOTE, Frames
from evaluation.wording import counted, listed

# Items that each bring meta keys of their own would otherwise make a table of items x items.
MOST_META_FIELDS = 100
UNCOUNTED = "Practice items and attention checks are left out."


def study_frames(study: Study) -> Frames:
    """What counts of a study: no practice, attention checks, unfinished work or excluded people."""
    items = _items(study)
    names = {
        "item": items.pop("pk").pipe(lambda pk: items["id"].set_axis(pk)),
        "rater": pd.Series(dict(study.members.values_list("pk", "pseudonym")), dtype="str"),
        "run": pd.Series(dict(study.runs.values_list("pk", "name")), dtype="str"),
    }
    # Reviews are read before predictions, so that work saved meanwhile cannot leave a review without its run.
    reviews = _named(_reviews(study), names)
    predictions = _named(_predictions(study), names)
    judged = predictions[predictions["contradicts"].notna() | (predictions["judge"] != "")]
    return Frames(
        items=items,
        labels=_named(_labels(study), names),
        predictions=predictions,
        reviews=reviews,
        judgements=judged.assign(rater="LLM judge (" + judged["judge"].astype("str") + ")"),
        adjudications=_named(
            _read(Adjudication.objects.filter(item__study=study), item="item_id", label="value"), names
        ),
        title=str(study),
        fault_kinds=study.fault_kinds,
        cautions=_exclusions(study),
        methods=[UNCOUNTED] if study.batches.exclude(kind=Kind.REGULAR).exists() else [],
        models={run.name: _maker(run) for run in study.runs.exclude(model="")},
    )


def _maker(run: Run) -> str:
    return f"the non-LLM {run.model} baseline" if run.backend == "baseline" else run.model


def _read(rows: QuerySet, **columns: str) -> pd.DataFrame:
    """Straight from the cursor, several times faster than through the ORM's converters. JSON stays text."""
    with connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*columns.values()).query.sql_with_params())
        return pd.DataFrame(cursor.fetchall(), columns=list(columns), dtype=object)


def _named(frame: pd.DataFrame, names: dict[str, pd.Series]) -> pd.DataFrame:
    """Primary keys as names. A row is dropped if what it refers to arrived after the names were read."""
    for column in names.keys() & set(frame.columns):
        codes = names[column].index.get_indexer(frame[column].to_numpy(np.int64))
        frame[column] = pd.Categorical.from_codes(codes, categories=names[column].to_numpy())
    return frame.dropna(subset=list(names.keys() & set(frame.columns)))


def _parsed(texts: pd.Series) -> list[Any]:
    return orjson.loads(f"[{','.join(texts.fillna('null'))}]")


def _tuples(texts: pd.Series) -> np.ndarray:
    """JSON lists as tuples. Few are distinct, so each is parsed once."""
    codes, distinct = pd.factorize(texts)
    return np.fromiter((tuple(orjson.loads(text)) for text in distinct), object, len(distinct))[codes]


def _spread(records: Sequence[dict[str, Any] | None], prefix: str) -> pd.DataFrame:
    filled = [record or {} for record in records]
    keys = [key for key, _ in Counter(chain.from_iterable(filled)).most_common(MOST_META_FIELDS)]
    return pd.DataFrame(filled, columns=keys).add_prefix(prefix)


def _items(study: Study) -> pd.DataFrame:
    rows = Item.objects.filter(study=study).counted()
    items = _read(rows, pk="pk", id="key", gold="gold", options="options", votes="votes", meta="meta")
    spread = [_spread(_parsed(items.pop("meta")), META), _spread(_parsed(items.pop("votes")), VOTE)]
    return pd.concat([items.astype({"pk": np.int64}).assign(options=_tuples(items["options"])), *spread], axis=1)


def _labels(study: Study) -> pd.DataFrame:
    rows = Label.objects.filter(item__study=study).counted()
    return _read(
        rows,
        item="item_id",
        rater="member_id",
        label="value",
        confidence="confidence",
        seconds="seconds",
        blind="blind",
    )


def _predictions(study: Study) -> pd.DataFrame:
    same = {
        name: name for name in ("value", "status", "confidence", "probability", "verdict", "judge", "has_rationale")
    }
    rows = Prediction.objects.filter(item__study=study).counted().annotate(has_rationale=~Q(rationale=""))
    return _read(rows, item="item_id", run="run_id", contradicts="judge_contradicts", **same)


def _reviews(study: Study) -> pd.DataFrame:
    rows = Review.objects.filter(prediction__item__study=study).counted()
    same = {name: name for name in ("contradicts", "kinds", "by_suspicion")}
    keys = {"item": "prediction__item_id", "run": "prediction__run_id", "rater": "member_id"}
    reviews = _read(rows, **keys, **same, catch="planted", verdict_shown="saw_verdict")
    return reviews.assign(kinds=_tuples(reviews["kinds"]), catch=reviews["catch"] != "")


def _exclusions(study: Study) -> list[str]:
    given = Count("labels", filter=Q(labels__state=State.DONE, labels__item__kind=Kind.REGULAR))
    excluded = study.members.filter(excluded=True).annotate(given=given).order_by("pseudonym")
    people = [
        f"{one.pseudonym} ({counted(one.given, 'label')}; {one.exclusion_reason or 'no reason given'})"
        for one in excluded
    ]
    return [f"Excluded, with all their answers: {listed(people, 50)}."] if people else []
