"""Writing a load's new rows into hidden batches, and publishing them with one last commit."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import DatabaseError, connection, models, transaction
from django.db.models.functions import Now
from django.utils import timezone

from annolect.errors import UserError
from annolect.evidence import evidence_fit, evidence_votes
from annolect.text import quoted
from annotation.db import has_grown, insert_rows, statistics_refresh, to_json
from annotation.models import Batch, Item, Judge, Judgement, Kind, Label, Member, Prediction, Review, Run, State, Study
from annotation.models.items import shuffle_key
from annotation.models.people import Adjudication
from annotation.models.studies import UNLIMITED
from annotation.services.data.batches import batch_remove, batch_settle, in_short_transactions
from annotation.services.data.load_compare import (
    CHUNK_RECORDS,
    Chunk,
    Comparison,
    JsonText,
    item_is_answered,
    prediction_is_reviewed,
)
from annotation.services.data.schemas import MODELS
from annotation.services.runs.judgements import checker_ensure, has_verdicts, verdicts_load, verdicts_replace
from annotation.services.studies.questions import fault_kinds_follow_evidence
from annotation.services.work.capacity import places_recount, queues_reset
from annotation.tables.rows import Progress
from annotation.tables.schema.fields import Schema, same_value
from annotation.tables.schema.options import require_option

RATERS_AT_ONCE = 900
DONE, SKIPPED = State.DONE.value, State.SKIPPED.value


class Writer:
    def __init__(self, comparison: Comparison, name: str, source: Mapping[str, Any]) -> None:
        self.comparison, self.study, self.schema = comparison, comparison.study, comparison.schema
        self.name, self.kind, self.source = name[:255], comparison.kind, source
        self.batches: dict[tuple[str, str], Batch] = {}  # by their name and kind in the file
        self.raters: dict[str, int] = {}
        self.excluded: set[str] = set()
        self.runs: dict[str, int] = {}
        self.judges: dict[str, int] = {}
        self.new_runs: list[str] = []

    def write(self, progress: Progress) -> list[Batch]:
        self._open_batches()
        ids = [batch.pk for batch in self.batches.values()]
        try:
            in_short_transactions(self._steps(progress), ids, Batch.State.LOADING)
        except BaseException:
            # If the database cannot be reached now, the worker or the next load clears the hidden rows away.
            with suppress(DatabaseError):
                for batch in Batch.objects.filter(pk__in=ids, state=Batch.State.LOADING).order_by("pk"):
                    batch_remove(batch)
            raise
        study = Study.objects.get(pk=self.study.pk)
        if study.places != self.study.places:  # its settings changed meanwhile
            places_recount(study)
        elif replaced := [pk for model, pk, _ in self.comparison.replaced if model is Prediction]:
            places_recount(study, Prediction.objects.filter(pk__in=replaced).values_list("item", flat=True))
        for batch in study.batches.filter(pk__in=ids, heartbeat__isnull=False):
            batch_settle(batch)
        return list(study.batches.filter(pk__in=ids).order_by("pk"))

    @transaction.atomic
    def _open_batches(self) -> None:
        """One, unless the file is an export, which names its own. The one that holds the answers comes last."""
        sizes = self.comparison.batches.copy()
        main_size = sizes.pop(("", ""), 0)
        for (name, kind), size in sizes.items():
            self._open((name, kind), size, size)
        answers = {part: counts["new"] for part, counts in self.comparison.counts.items() if part != "item"}
        if main_size or any(answers.values()):
            names = {"raters": list(self.comparison.raters), "runs": list(self.comparison.runs)}
            self._open(("", ""), main_size, main_size + sum(answers.values()), names)

    def _open(self, key: tuple[str, str], size: int, rows: int, names: Mapping[str, Any] = {}) -> None:
        source = {**self.source, **names, "rows": rows}
        self.batches[key] = self.study.batches.create(
            name=key[0] or self.name, kind=key[1] or self.kind, size=size, source=source, heartbeat=Now()
        )

    def _steps(self, progress: Progress) -> Iterator[None]:
        yield from self._add_raters()
        for name, first in self.comparison.runs.items():
            about: dict[str, Any] = {key: first[key] for key in ("backend", "model", "configuration") if key in first}
            about["display_name"] = first.get("run_title", "")
            run, is_new = Run.objects.get_or_create(study=self.study, name=name, defaults=about)
            self.runs[name] = run.pk
            self.new_runs += [name] if is_new else []
        self.judges = {name: self._judge(name, first).pk for name, first in self.comparison.judges.items()}
        for done, chunk in enumerate(self.comparison.chunks(), 1):
            yield from self._write_chunk(chunk)
            progress(done, self.comparison.length)
            before = 0 if done == self.comparison.length else (done - 1) * CHUNK_RECORDS  # once more at the end
            if has_grown(before, done * CHUNK_RECORDS):
                statistics_refresh(Item, Prediction, Label, Review)
        self._publish()

    def _judge(self, name: str, first: dict[str, Any]) -> Judge:
        """An LLM judge comes with no means to run it, so it becomes a file's."""
        if first.get("judge_kind") == Judge.Kind.CHECKER:
            return checker_ensure(self.study)
        return self.study.judges.get_or_create(name=name, defaults={"model": first.get("judge_model", "")})[0]

    def _add_raters(self) -> Iterator[None]:
        names, now = list(self.comparison.raters), connection.ops.adapt_datetimefield_value(timezone.now())
        columns = ["study", "created", "pseudonym", "name", "excluded", "exclusion_reason"]
        for start in range(0, len(names), RATERS_AT_ONCE):
            some = {name: self.comparison.raters[name] for name in names[start : start + RATERS_AT_ONCE]}
            members = Member.objects.filter(study=self.study, pseudonym__in=some)
            known = set(members.values_list("pseudonym", flat=True))
            rows = [
                (
                    self.study.pk,
                    now,
                    name,
                    its.get("real_name", ""),
                    its.get("excluded", False),
                    its.get("exclusion_reason", ""),
                )
                for name, its in some.items()
                if name not in known
            ]
            insert_rows(Member, columns, rows)
            for name, pk, is_excluded in members.values_list("pseudonym", "pk", "excluded"):
                self.raters[name] = pk
                self.excluded.update([name] if is_excluded else ())
            yield

    def _write_chunk(self, chunk: Chunk) -> Iterator[None]:
        labels = chunk.answers.get("label", ())
        taken = Counter(
            key for key, label in labels if not label.get("skipped") and label["rater"] not in self.excluded
        )
        if chunk.items:
            self._write_items(chunk.items, taken)
        adjudicated = [(key, item["adjudicated"]) for key, item, _ in chunk.items if "adjudicated" in item]
        if chunk.items and (chunk.answers or adjudicated):
            keys = [key for key, _, _ in chunk.items]
            chunk.ids.update(Item.objects.filter(study=self.study, key__in=keys).values_list("key", "pk"))
            Adjudication.objects.bulk_create(Adjudication(item_id=chunk.ids[key], value=v) for key, v in adjudicated)
        yield
        for part in ("prediction", "label", "review", "judgement"):
            answers = chunk.answers.get(part, [])
            for start in range(0, len(answers), CHUNK_RECORDS):  # one item may have thousands
                self._write_answers(part, answers[start : start + CHUNK_RECORDS], chunk.ids)
                yield

    def _write_items(self, entries: list[tuple[str, dict[str, Any], dict[str, Any]]], taken: Counter[str]) -> None:
        rows, varying = [], self.comparison.contents.varying
        for key, item, loose in entries:
            if loose:
                item["meta"] = {name: value for name, value in loose.items() if name not in varying} | item.get(
                    "meta", {}
                )
            batch = self.batches[self.comparison.batch_of(item)]
            item["item_kind"] = batch.kind
            places = _places(self.study, batch.kind, taken[key]) if "evidence" in item or "prompt" in item else 0
            rows.append((self.study.pk, batch.pk, key, shuffle_key(self.study.seed, key), places, item.get("votes")))
        columns = ["study", "batch", "key", "shuffle", "places", "votes"]
        self._insert("item", columns, rows, [item for _, item, _ in entries])

    def _write_answers(self, part: str, answers: list[tuple[str, dict[str, Any]]], ids: dict[str, int]) -> None:
        batch = self.batches["", ""].pk
        rows: list[tuple[Any, ...]]
        if part == "prediction":
            columns, rows = ["batch", "item", "run"], [(batch, ids[key], self.runs[a["run"]]) for key, a in answers]
        elif part == "judgement":
            columns = ["batch", "prediction", "other", "judge", "answers"]
            rows = [
                (batch, *outputs, self.judges[answer["judge"]], to_json(answer["answers"]))
                for outputs, (_, answer) in zip(_predictions_of(answers, ids), answers, strict=True)
            ]
            if self.comparison.runs:
                _drop_verdicts(batch, {(prediction, judge) for _, prediction, other, judge, _ in rows if not other})
        else:
            subjects = [(ids[key],) for key, _ in answers] if part == "label" else _predictions_of(answers, ids)
            columns = ["batch", *(["item"] if part == "label" else ["prediction", "other"])]
            columns += ["member", "state", "version", "answers"]
            rows = [
                (
                    batch,
                    *subject,
                    self.raters[one["rater"]],
                    SKIPPED if one.get("skipped") else DONE,
                    1,
                    to_json(one["answers"]),
                )
                for subject, (_, one) in zip(subjects, answers, strict=True)
            ]
        self._insert(part, columns, rows, [answer for _, answer in answers])
        if part == "prediction" and (judged := [one for one in answers if has_verdicts(one[1])]):
            pairs = zip(_predictions_of(judged, ids), judged, strict=True)
            verdicts_load(self.study, ((pk, answer) for (pk, _), (_, answer) in pairs), batch)

    def _insert(self, part: str, columns: list[str], rows: list[tuple[Any, ...]], given: list[dict[str, Any]]) -> None:
        """Rows that start with those columns, and go on with the fields that the files give."""
        model, stored = MODELS[part], _stored_values(self.schema, part, given)
        cells = [_encoded(model._meta.get_field(column), values) for column, values in stored.items()]
        insert_rows(model, [*columns, *stored], zip(*zip(*rows, strict=True), *cells, strict=True))

    def _publish(self) -> None:
        # First, so that members are locked before items, as when an answer is saved.
        items_change = any(model is Item for model, _, _ in self.comparison.replaced)
        queues_reset(self.study, only_grown=not (self.raters or items_change))
        self._keep_questions()
        for model, pk, values in self.comparison.replaced:
            {Item: _replace_item, Prediction: _replace_prediction, Judgement: _replace_judgement}[model](
                pk, values, self.schema
            )
        self._choose_for_review()
        for batch in self.batches.values():
            # It keeps its heartbeat until `batch_settle` has counted its answers and drawn a plan's share of it.
            Batch.objects.filter(pk=batch.pk).update(state=Batch.State.OPEN, heartbeat=timezone.now())
            fault_kinds_follow_evidence(batch)

    def _keep_questions(self) -> None:
        """The answers were checked against the questions as they were. The load may have added kinds of fault."""
        if self.comparison.counts.keys() <= {"item", "prediction"}:
            return
        stored = Study.objects.filter(pk=self.study.pk)
        if stored.values_list("questions", flat=True).get() not in (
            self.study.questions,
            self.comparison.questions.definition,
        ):
            raise UserError("Nothing was loaded: the study's questions changed meanwhile. Load the file again.")
        if self.comparison.adds_kinds:
            stored.update(questions=self.comparison.questions.definition)

    def _choose_for_review(self) -> None:
        """In a study that people have not begun: as an export says, or else the first run with rationales.

        A study with no label stage, or with pairs, is there to compare outputs, so it takes every new run.
        """
        said = {name: first["for_review"] for name, first in self.comparison.runs.items() if "for_review" in first}
        explained = [name for name in self.comparison.runs if self.comparison.notes[f"rationale {name}"]]
        runs, begun = self.study.runs, self.study.members.filter(position__gt=0)
        questions = self.comparison.questions
        if begun.exists() or not questions.review:
            return
        if not questions.label or questions.reviews_pairs:
            runs.filter(name__in=[name for name in self.new_runs if said.get(name, name in explained)]).update(
                for_review=True
            )
            return
        if runs.filter(for_review=True).exists():
            return
        if said:
            runs.filter(name__in=[name for name, chosen in said.items() if chosen]).update(for_review=True)
        elif explained:
            runs.filter(name=explained[0]).update(for_review=True)


def _places(study: Study, kind: str, taken: int = 0) -> int:
    return study.places - taken if kind == Kind.REGULAR else UNLIMITED


def _stored_values(schema: Schema, part: str, given: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """Column -> its value for each record. A column that no record fills is left out, and so gets its default."""
    names = set().union(*given)
    columns: dict[str, list[Any]] = {}
    for name, field in schema.read[part].items():
        if name in names and field.is_own:
            default = MODELS[part]._meta.get_field(field.source).get_default()
            columns[field.source] = [one.get(name, default) for one in given]
    return columns


def _encoded(column: Any, values: list[Any]) -> list[Any]:
    """As `insert_rows` takes them."""
    if isinstance(column, models.JSONField):
        return [
            None if value is None else str(value) if type(value) is JsonText else to_json(value) for value in values
        ]
    if isinstance(column, models.DateTimeField):
        return [value and connection.ops.adapt_datetimefield_value(datetime.fromisoformat(value)) for value in values]
    return values


def _predictions_of(reviews: list[tuple[str, dict[str, Any]]], ids: dict[str, int]) -> list[tuple[Any, ...]]:
    """For each, the ids of the predictions of its `run` and of any `other`."""
    found = Prediction.objects.filter(item_id__in={ids[key] for key, _ in reviews})
    by_subject = {(item, run): pk for pk, item, run in found.values_list("pk", "item_id", "run__name")}
    return [tuple(by_subject.get((ids[key], one.get(name, ""))) for name in ("run", "other")) for key, one in reviews]


def _drop_verdicts(batch: int, judged: set[tuple[int, int]]) -> None:
    """The predictions table has a part of some judgements. By prediction and judge, these come whole as well."""
    found = Judgement.objects.filter(batch=batch, other=None, prediction__in={prediction for prediction, _ in judged})
    if parts := [pk for pk, *key in found.values_list("pk", "prediction", "judge") if tuple(key) in judged]:
        Judgement.objects.filter(pk__in=parts).delete()


def _replace_judgement(pk: int, values: dict[str, Any], schema: Schema) -> None:
    stored = Judgement.objects.filter(pk=pk)
    changes = {column: value for column, (value,) in _stored_values(schema, "judgement", [values]).items()}
    if not values["only adds"]:
        blank = Judgement()
        changes = {one.source: getattr(blank, one.source) for one in schema.parts["judgement"] if one.is_own} | changes
    elif "scores" in changes:
        changes["scores"] = (stored.values_list("scores", flat=True).first() or {}) | changes["scores"]
    stored.update(answers=values["answers"], **changes)


def _replace_item(pk: int, values: dict[str, Any], schema: Schema) -> None:
    changes_shown = values.keys() & schema.named("item", "shown")
    item = Item.objects.select_for_update().get(pk=pk)
    if changes_shown and item_is_answered(pk):
        raise UserError(f"Nothing was loaded: someone has just answered {quoted(item)}, so it cannot be replaced.")
    for column, (value,) in _stored_values(schema, "item", [values]).items():
        setattr(item, column, value)
    if "adjudicated" in values:
        Adjudication.objects.update_or_create(item=item, defaults={"value": values["adjudicated"], "member": None})
    if changes_shown:
        _refit(item)
    item.save()


def _refit(item: Item) -> None:
    """Bring what was not replaced in line with what was."""
    try:
        if item.gold is not None and item.gold not in item.options:
            raise ValueError(f"its gold, {quoted(item.gold)}, is not among them.")
        if item.evidence:
            evidence_fit(item.evidence, item.options, require_option)
    except ValueError as error:
        raise UserError(f"Nothing was loaded: the new options of {quoted(item)} do not fit: {error}") from None
    item.votes = evidence_votes(item.evidence, item.options)
    places = _places(item.study, item.kind) if item.wanted is None else item.wanted
    item.places = places if item.prompt or item.evidence else 0


def _replace_prediction(pk: int, values: dict[str, Any], schema: Schema) -> None:
    if prediction_is_reviewed(pk):
        raise UserError("Nothing was loaded: someone has just begun to review a prediction that was to be replaced.")
    prediction = Prediction.objects.get(pk=pk)
    changes = {column: value for column, (value,) in _stored_values(schema, "prediction", [values]).items()}
    reply = {"value": None} | {
        column: changes[column] for column in changes.keys() & {"status", "value", "rationale", "steps"}
    }
    if all(same_value(value, getattr(prediction, column)) for column, value in reply.items()):
        # The stored text stays. Only its spacing can differ, and a change to that would shift the judges' marks.
        changes.pop("rationale", None)
        changes["extra"] = prediction.extra | changes.get("extra", {})
    else:  # it is another reply, so what the file does not mention is out of date
        own = [field.source for field in schema.parts["prediction"] if field.is_own]
        blank = Prediction()
        changes = {column: getattr(blank, column) for column in own} | changes
        Judgement.objects.filter(models.Q(prediction=pk) | models.Q(other=pk)).delete()
    Prediction.objects.filter(pk=pk).update(**changes)
    verdicts_replace(pk, values)
