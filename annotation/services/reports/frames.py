"""Reads a study into the data frames that reports are computed from."""

from collections import Counter
from itertools import chain

import numpy as np
import orjson
import pandas as pd
from django.db import connection
from django.db.models import Count, Q, QuerySet

from annolect.text import joined, plural
from annotation.models import Item, Judge, Judgement, Kind, Label, Prediction, Review, Run, State, Study
from annotation.models.expressions import AnswerText, item_answer
from annotation.models.judges import with_verdicts
from annotation.models.people import Adjudication
from evaluation.frames import META, VOTE, Frames
from evaluation.statistics.intervals import Ints

# Items that each bring meta keys of their own would otherwise make a table of items x items.
MOST_META_FIELDS = 100
UNCOUNTED = "Practice items and attention checks are left out."


def study_frames(study: Study) -> Frames:
    """What counts of a study: no practice, attention checks, unfinished work or excluded people."""
    items = _items(study)
    people, runs = _read(study.members.all(), pk="pk", name="pseudonym"), _read(study.runs.all(), pk="pk", name="name")
    names = {
        "item": _Names(items.pop("pk"), items["id"]),
        "rater": _Names(people["pk"], people["name"]),
        "run": _Names(runs["pk"], runs["name"]),
    }
    # Reviews are read before predictions, so that work saved meanwhile cannot leave a review without its run.
    reviews = _named(_reviews(study), names)
    judged = _named(_judgements(study), names)
    predictions = _named(_predictions(study), names)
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
        chunks = iter(lambda: cursor.fetchmany(500), [])
        cells = np.fromiter(chain.from_iterable(chain.from_iterable(chunks)), object)
    return pd.DataFrame(cells.reshape(-1, len(columns)), columns=list(columns), dtype=object, copy=False)


class _Names:
    """The names of a study's items, people or runs, by primary key."""

    def __init__(self, keys: pd.Series, names: pd.Series) -> None:
        self._keys, self._dtype = pd.Index(keys.to_numpy(np.int64)), pd.CategoricalDtype(pd.Index(names, dtype=object))

    def of(self, keys: pd.Series) -> pd.Categorical:
        return pd.Categorical.from_codes(self._keys.get_indexer(keys.to_numpy(np.int64)), dtype=self._dtype)


def _named(frame: pd.DataFrame, names: dict[str, _Names]) -> pd.DataFrame:
    """Primary keys as names. A row is dropped if what it refers to arrived after the names were read."""
    named = {column: names[column].of(frame[column]) for column in frame if column in names}
    return frame.assign(**named).dropna(subset=list(named))


def _parsed(texts: pd.Series, kind: type) -> tuple[np.ndarray, Ints]:
    """The distinct JSON values as tuples or dicts, and each row's place among them. Most rows repeat another."""
    codes, distinct = pd.factorize(texts.fillna("null").to_numpy())
    values = orjson.loads(f"[{','.join(distinct)}]")
    return np.fromiter((kind(value or ()) for value in values), object, len(values)), codes


def _tuples(texts: pd.Series) -> np.ndarray:
    lists, codes = _parsed(texts, tuple)
    return lists[codes]


def _spread(texts: pd.Series, prefix: str) -> pd.DataFrame:
    """JSON objects as a column per key."""
    records, codes = _parsed(texts, dict)
    keys = [key for key, _ in Counter(chain.from_iterable(records[codes])).most_common(MOST_META_FIELDS)]
    return pd.DataFrame(list(records), columns=keys).add_prefix(prefix).take(codes).reset_index(drop=True)


def _items(study: Study) -> pd.DataFrame:
    rows = Item.objects.filter(study=study).counted()
    items = _read(rows, pk="pk", id="key", gold="gold", options="options", votes="votes", meta="meta")
    spread = [_spread(items.pop("meta"), META), _spread(items.pop("votes"), VOTE)]
    return pd.concat([items.assign(options=_tuples(items["options"])), *spread], axis=1)


def _labels(study: Study) -> pd.DataFrame:
    rows = Label.objects.filter(item__study=study).counted()
    rows = rows.annotate(choice=item_answer(study.questionnaire), sure=AnswerText("confidence")).filter(
        choice__isnull=False
    )
    return _read(
        rows,
        item="item_id",
        rater="member_id",
        label="choice",
        confidence="sure",
        seconds="seconds",
        blind="blind",
    )


def _predictions(study: Study) -> pd.DataFrame:
    same = {name: name for name in ("value", "status", "confidence", "probability", "verdict", "has_rationale")}
    rows = with_verdicts(Prediction.objects.filter(run__study=study).counted())
    return _read(rows.annotate(has_rationale=~Q(rationale="")), item="item_id", run="run_id", **same)


def _judgements(study: Study) -> pd.DataFrame:
    rows = Judgement.objects.filter(judge__study=study, other=None).exclude(judge__kind=Judge.Kind.CHECKER).counted()
    rows = rows.annotate(said=AnswerText("contradicts")).filter(Q(said__isnull=False) | ~Q(status=Judgement.OK))
    judged = _read(rows, item="prediction__item_id", run="prediction__run_id", judge="judge__name", contradicts="said")
    return judged.assign(contradicts=judged["contradicts"].map({"1": True, "true": True, "0": False, "false": False}))


def _reviews(study: Study) -> pd.DataFrame:
    rows = Review.objects.filter(prediction__item__study=study).counted()
    rows = rows.annotate(contradicts=AnswerText("contradicts"), kinds=AnswerText("kinds")).filter(
        contradicts__isnull=False
    )
    same = {name: name for name in ("contradicts", "kinds", "by_suspicion")}
    keys = {"item": "prediction__item_id", "run": "prediction__run_id", "rater": "member_id"}
    reviews = _read(rows, **keys, **same, catch="planted", verdict_shown="saw_verdict")
    reviews["contradicts"] = reviews["contradicts"].isin(["1", "true"])
    return reviews.assign(kinds=_tuples(reviews["kinds"]), catch=reviews["catch"] != "")


def _exclusions(study: Study) -> list[str]:
    given = Count("labels", filter=Q(labels__state=State.DONE, labels__item__kind=Kind.REGULAR))
    excluded = study.members.filter(excluded=True).annotate(given=given).order_by("pseudonym")
    people = [
        f"{one.pseudonym} ({plural(one.given, 'label')}; {one.exclusion_reason or 'no reason given'})"
        for one in excluded
    ]
    return [f"Excluded, with all their answers: {joined(people, 50)}."] if people else []
