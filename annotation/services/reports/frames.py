"""Reads a study into the data frames that reports are computed from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import orjson
import pandas as pd
from django.db import connection
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annolect.evidence import facts_of
from annolect.questions import Question
from annolect.questions.base import Stage
from annolect.questions.preference import Preference
from annolect.text import joined, plural
from annotation.models import Item, Judge, Judgement, Kind, Label, Prediction, Review, Run, State, Study
from annotation.models.people import Adjudication
from annotation.services.reports.methods import study_methods
from annotation.services.runs.verify import verify_caution
from evaluation.frames import BASELINE, CHECKER, FLIPPED, LLM, LOADED, META, STRATUM, VOTE, Frames, meta_text
from evaluation.statistics.intervals import Ints

# Items that each bring meta keys of their own would otherwise make a table of items x items.
MOST_META_FIELDS = 100
NAMING_ITEMS = 20  # whose evidence is asked what it calls the options
PLAN_STRATUM = "plan_stratum"  # the meta field in which a replication package hands on the strata of a plan
RUN_KINDS = {"baseline": BASELINE, "file": LOADED}  # by back end


def study_frames(study: Study) -> Frames:
    """What counts of a study: no practice, attention checks, unfinished work or excluded people."""
    runs = list(study.runs.order_by("pk"))
    frames = answer_frames(study, ("label", "review"))
    return replace(
        frames,
        cautions=_exclusions(study),
        judge_cautions=_checker_cautions(study),
        methods=study_methods(study),
        models={run.name: _maker(run) for run in runs if run.model},
        run_titles={run.name: run.title for run in runs},
        run_kinds={run.name: RUN_KINDS.get(run.backend, LLM) for run in runs},
        option_names=_option_names(study, frames.items),
        read_output=partial(_output, study),
    )


def answer_frames(study: Study, stages: Sequence[Stage]) -> Frames:
    """The items, the predictions and the answers at those stages, without what only a reader of the report needs."""
    items = _items(study)
    people, runs = _read(study.members.all(), pk="pk", name="pseudonym"), _read(study.runs.all(), pk="pk", name="name")
    item, rater = _Names(items.pop("pk"), items["id"]), _Names(people["pk"], people["name"])
    tables: dict[str, Any] = {}
    loaded = {}  # by stage, whether any answer came from a file, and so has no position in a person's work
    if "label" in stages:
        labels = _labels(study)
        loaded["label"] = labels.pop("position").isna().any()
        decided = _read(Adjudication.objects.filter(item__study=study), item="item_id", label="value")
        tables = {"labels": _named(labels, item=item, rater=rater), "adjudications": _named(decided, item=item)}
    # Reviews are read before predictions, so that work saved meanwhile cannot leave a review without its prediction.
    reviewed = (_reviews(study), _judgements(study)) if "review" in stages else None
    predictions = _named(_predictions(study), item=item, run=_Names(runs["pk"], runs["name"]))
    if reviewed:
        reviews, judgements = (_about(frame, predictions) for frame in reviewed)
        loaded["review"] = reviews.pop("position").isna().any()
        titles = judge_titles(study)
        judge = _Names(pd.Series([one.pk for one in titles]), pd.Series(list(titles.values())))
        tables |= {"reviews": _named(reviews, rater=rater), "judgements": _named(judgements, rater=judge)}
    return Frames(
        items=items,
        predictions=predictions,
        **tables,
        title=str(study),
        questions=study.questionnaire,
        drawn_at_random=[stage for stage in stages if not loaded[stage]],
    )


def stratum_meta(study: Study) -> dict[str, dict[str, int]]:
    """By item, the meta that gives a study with no plan the strata of this one's."""
    items = _items(study)
    return {key: {PLAN_STRATUM: at} for key, at in zip(items["id"], items[STRATUM].tolist(), strict=True)}


def judge_titles(study: Study) -> dict[Judge, str]:
    """What the report calls each judge."""
    judges = list(study.judges.all())
    is_free = all(judge.name != CHECKER for judge in judges)
    return {judge: CHECKER if judge.kind == Judge.Kind.CHECKER and is_free else judge.name for judge in judges}


def _maker(run: Run) -> str:
    return f"the non-LLM {run.model} baseline" if run.backend == "baseline" else run.model


def _output(study: Study, item: str, run: str) -> tuple[str, list[str] | None]:
    rows = Prediction.objects.filter(run__study=study, run__name=run, item__study=study, item__key=item).visible()
    return rows.values_list("rationale", "steps").first() or ("", None)


def _read(rows: QuerySet, **columns: str) -> pd.DataFrame:
    """Straight from the cursor, several times faster than through the ORM's converters. JSON stays text."""
    with connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*columns.values()).query.sql_with_params())
        chunks = iter(lambda: cursor.fetchmany(500), [])
        cells = np.fromiter(chain.from_iterable(chain.from_iterable(chunks)), object)
    return pd.DataFrame(cells.reshape(-1, len(columns)), columns=list(columns), dtype=object, copy=False)


class _Names:
    """The names of a study's items, people, runs or judges, by primary key."""

    def __init__(self, keys: pd.Series, names: pd.Series) -> None:
        self._keys, self._dtype = pd.Index(keys.to_numpy(np.int64)), pd.CategoricalDtype(pd.Index(names, dtype=object))

    def of(self, keys: pd.Series) -> pd.Categorical:
        return pd.Categorical.from_codes(self._keys.get_indexer(keys.to_numpy(np.int64)), dtype=self._dtype)


def _named(frame: pd.DataFrame, **names: _Names) -> pd.DataFrame:
    """Primary keys as names. A row is dropped if what it refers to does not count, or arrived after the names."""
    named = {column: known.of(frame[column]) for column, known in names.items()}
    return frame.assign(**named).dropna(subset=list(named))


def _about(frame: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """With an item and runs in the place of predictions' keys. A row is dropped if its predictions do not count."""
    keys, is_pair = pd.Index(predictions["pk"].to_numpy(np.int64)), frame["other"].notna().to_numpy()
    left, right = (keys.get_indexer(frame[name].to_numpy(np.int64, na_value=0)) for name in ("run", "other"))
    item, run = predictions["item"].array, predictions["run"].array
    named = {"item": item.take(left, allow_fill=True), "run": run.take(left, allow_fill=True)}
    return frame.assign(**named, other=run.take(right, allow_fill=True))[(left >= 0) & ((right >= 0) | ~is_pair)]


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
    items = _read(rows, pk="pk", id="key", batch="batch", gold="gold", options="options", votes="votes", meta="meta")
    spread = [_spread(items.pop("meta"), META), _spread(items.pop("votes"), VOTE)]
    items = pd.concat([items.assign(options=_tuples(items["options"])), *spread], axis=1)
    batch = items.pop("batch")
    if META + PLAN_STRATUM in items:
        items[STRATUM] = items.pop(META + PLAN_STRATUM)
    if study.design:
        fields = [meta_text(items, name) for name in study.design["strata"] if META + name in items]
        items[STRATUM] = items.groupby([batch, *fields], sort=False).ngroup()
    return items


def _answers(texts: pd.Series, questions: Sequence[Question]) -> pd.DataFrame:
    """A column per question. A preference becomes the left output's share of the win, whatever the runs are named."""
    records, codes = _parsed(texts, dict)
    columns = {}
    for question in questions:
        cells = [record.get(question.key) for record in records]
        if isinstance(question, Preference):
            cells = [side and question.ratings(side)[None] for side in cells]
        columns[question.key] = np.fromiter(cells, object, len(cells))[codes]
    return pd.DataFrame(columns, index=texts.index, dtype=object)


def _with_answers(frame: pd.DataFrame, questions: Sequence[Question]) -> pd.DataFrame:
    return frame.join(_answers(frame.pop("answers"), questions))


def _labels(study: Study) -> pd.DataFrame:
    rows = Label.objects.filter(item__study=study).counted()
    same = {name: name for name in ("seconds", "blind", "answers")}
    labels = _read(rows, item="item_id", rater="member_id", position="position", **same)
    return _with_answers(labels, study.questionnaire.label)


def _predictions(study: Study) -> pd.DataFrame:
    same = {name: name for name in ("pk", "value", "status", "confidence", "probability", "has_rationale")}
    rows = Prediction.objects.filter(run__study=study).visible().annotate(has_rationale=~Q(rationale=""))
    return _read(rows, item="item_id", run="run_id", **same)


def _reviews(study: Study) -> pd.DataFrame:
    rows = Review.objects.filter(member__study=study, member__excluded=False, state=State.DONE).visible()
    same = {name: name for name in ("seconds", "by_suspicion", "saw_verdict", "catch_trial", "answers")}
    keys = {"run": "prediction_id", "other": "other_id", "rater": "member_id", "position": "position"}
    reviews = _read(rows.annotate(catch_trial=~Q(planted="")), **keys, **same)
    return _with_answers(reviews, study.questionnaire.review)


def _most_exact(question: Question, answer: Any, score: Any) -> Any:
    """The score, unless the answer beside it says something else."""
    if isinstance(score, list):
        return [_most_exact(question, *both) for both in zip_longest(answer or (), score)]
    if score is None or not (within := question.score_range) or not within[0] <= score <= within[1]:
        return answer
    return score if answer is None or answer == question.of_score(score) else answer


def _judgements(study: Study) -> pd.DataFrame:
    """A score stands in the place of the answer that it leads to."""
    questions = study.questionnaire
    rows = Judgement.objects.filter(judge__study=study).visible()
    if "contradicts" not in questions.by_key:
        rows = rows.exclude(judge__kind=Judge.Kind.CHECKER)
    same = {name: name for name in ("status", "answers", "scores", "flipped")}
    read = _read(
        rows.annotate(asked=Q(batch=None) | Q(other__isnull=False, details__has_key="both_orders")),
        run="prediction_id",
        other="other_id",
        rater="judge_id",
        asked="asked",
        **same,
    )
    answers, scores = (_answers(read[name], questions.review) for name in ("answers", "scores"))
    for key in scores.columns[scores.notna().any()]:
        question = questions.by_key[key]
        exact = (_most_exact(question, *both) for both in zip(answers[key], scores[key], strict=True))
        answers[key] = np.fromiter(exact, object, len(answers))
    for key in (question.key for question in questions.review if isinstance(question, Preference)):
        flipped = pd.Series([key in keys for keys in _tuples(read["flipped"])], dtype=float)
        # Of a loaded judge, only its `both_orders` or a flip says that it saw both orders.
        answers[FLIPPED + key] = flipped.where(
            (read["asked"] == 1) | (flipped.groupby(read["rater"]).transform("max") > 0)
        )
    state = pd.Categorical.from_codes((read["status"] == Judgement.OK).astype(int), ["failed", "undecided"])
    return read[["run", "other", "rater"]].assign(state=state).join(answers)


def _option_names(study: Study, items: pd.DataFrame) -> dict[str, str]:
    """What the evidence calls 0 and 1, if those are the only options and items from all over the study agree on it."""
    if not len(items) or any(set(options) != {"0", "1"} for options in set(items["options"])):
        return {}
    keys = items["id"][:: -(-len(items) // NAMING_ITEMS)]
    first, *others = [facts_of(item).names for item in study.items.filter(key__in=list(keys))] or [{}]
    return first if all(names == first for names in others) else {}


def _checker_cautions(study: Study) -> list[str]:
    checked = Judgement.objects.filter(judge__study=study, judge__kind=Judge.Kind.CHECKER)
    runs = defaultdict(list)
    for run in study.runs.filter(Exists(checked.filter(prediction__run=OuterRef("pk")))).order_by("name"):
        runs[verify_caution(run)].append(run.title)
    return [f"The checker on {joined(titles)}: {caution}" for caution, titles in runs.items() if caution]


def _exclusions(study: Study) -> list[str]:
    given = Count("labels", filter=Q(labels__state=State.DONE, labels__item__kind=Kind.REGULAR))
    excluded = study.members.filter(excluded=True).annotate(given=given).order_by("pseudonym")
    people = [
        f"{one.pseudonym} ({plural(one.given, 'label')}; {one.exclusion_reason or 'no reason given'})"
        for one in excluded
    ]
    return [f"Excluded, with all their answers: {joined(people, 50)}."] if people else []
