"""Storing what judges find, also from the columns that a predictions file has about them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.db import insert_rows, to_json
from annotation.models import Judge, Judgement, Prediction, Study
from annotation.models.judges import with_verdicts
from inference.judge import CONTRADICTS, Finding, checker

_DELETE_CHUNK = 5000
_CHECKER_COLUMNS = ("verdict", "claims")
_JUDGE_COLUMNS = ("judge_model", "judge_name", "judge_contradicts")
_UNKNOWN_FAILURE = "failed"  # a file names a judge, and has no answer from it


def numbered_names(name: str) -> Iterator[str]:
    """The name, and those to take in turn if it is in use."""
    yield name
    yield from (f"{name[:190]}-{number}" for number in count(2))


def checker_ensure(study: Study) -> Judge:
    taken = set(study.judges.exclude(kind=Judge.Kind.CHECKER).values_list("name", flat=True))
    name = next(name for name in numbered_names("checker") if name not in taken)
    return study.judges.get_or_create(kind=Judge.Kind.CHECKER, defaults={"name": name})[0]


def judges_prune(study: Study) -> None:
    """Delete the judges that have no judgement left, and no run to judge."""
    for judge in study.judges.filter(runs=None):
        if not judge.judgements.exists():
            judge.delete()


def judgements_delete(judgements: QuerySet[Judgement]) -> None:
    """In short transactions, so that annotators' writes never wait long."""
    ids = list(judgements.values_list("pk", flat=True))
    for start in range(0, len(ids), _DELETE_CHUNK):
        Judgement.objects.filter(pk__in=ids[start : start + _DELETE_CHUNK]).delete()


def judge_take_place(judge: Judge, earlier: Judge) -> None:
    """Delete what the earlier judge said of this one's runs. If that is all of it, a namesake takes over its name."""
    on_runs = Q(prediction__run__in=judge.run_ids) | Q(other__run__in=judge.run_ids)
    earlier.runs.remove(*judge.run_ids)
    judgements_delete(earlier.judgements.filter(on_runs))
    with transaction.atomic():
        if not earlier.runs.exists():
            if judge.name in islice(numbered_names(earlier.name), earlier.study.judges.count() + 1):
                judge.name = earlier.name
            earlier.delete()
        Judge.objects.filter(pk=judge.pk).update(name=judge.name, replaces=None)


def findings_replace(judge: Judge, findings: Mapping[int, Finding | None], batch: int | None = None) -> None:
    """Inside a transaction: store what the judge found of single outputs, by prediction. None is a failure."""
    Judgement.objects.filter(prediction__in=list(findings), other=None, judge=judge).delete()
    rows = [
        (Judgement.OK, to_json(one.answers), one.reason, to_json(one.details))
        if one
        else (_UNKNOWN_FAILURE, "{}", "", None)
        for one in findings.values()
    ]
    columns = ["judge", "batch", "prediction", "status", "answers", "reason", "details"]
    insert_rows(Judgement, columns, ((judge.pk, batch, pk, *row) for pk, row in zip(findings, rows, strict=True)))


def has_verdicts(given: Mapping[str, Any]) -> bool:
    """Whether a prediction from a file has any of the columns about judges."""
    return not given.keys().isdisjoint((*_CHECKER_COLUMNS, *_JUDGE_COLUMNS))


def verdicts_load(study: Study, predictions: Iterable[tuple[Any, Mapping[str, Any]]], batch: int | None) -> None:
    """Store those columns as judgements. Each prediction comes as its id and its fields."""
    questions, checked = study.questionnaire, {}
    judged: dict[tuple[str, str], dict[int, Finding | None]] = defaultdict(dict)
    for pk, given in predictions:
        if (verdict := given.get("verdict", "")) or given.get("claims") is not None:
            checked[pk] = checker().finding(verdict, given.get("claims"), given.get("rationale", ""), questions)
        model, said = given.get("judge_model", ""), given.get("judge_contradicts")
        if (name := given.get("judge_name") or model) or said is not None:
            judged[name or "judge", model][pk] = None if said is None else Finding({CONTRADICTS: said})
    if checked:
        findings_replace(checker_ensure(study), checked, batch)
    for (name, model), findings in judged.items():
        found = (study.judges.get_or_create(name=each, defaults={"model": model})[0] for each in numbered_names(name))
        findings_replace(next(judge for judge in found if judge.kind != Judge.Kind.CHECKER), findings, batch)


def verdicts_replace(pk: int, given: Mapping[str, Any]) -> None:
    """For a prediction that a file replaces. A judgement stays whole unless the file says otherwise of it."""
    if not has_verdicts(given):
        return
    prediction = with_verdicts(Prediction.objects.select_related("run__study")).get(pk=pk)
    changed = {"rationale": prediction.rationale}
    for columns in (_CHECKER_COLUMNS, _JUDGE_COLUMNS):
        stored = {name: getattr(prediction, name) for name in columns}
        if "judge_model" in given and given["judge_model"] != stored.get("judge_model"):
            stored.pop("judge_name", None)  # it is another judge
        if (merged := stored | {name: given[name] for name in columns if name in given}) != stored:
            changed |= merged
    verdicts_load(prediction.run.study, [(pk, changed)], None)
