"""Writing a planned load into hidden batches, and publishing them with one last commit."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.models.functions import Now
from django.utils import timezone

from annolect.errors import UserError
from annolect.text import quoted
from annotation.db import has_grown, insert_rows, statistics_refresh, to_json
from annotation.models import Batch, Item, Kind, Label, Member, Prediction, Review, Run, State, Study
from annotation.models.items import shuffle_key
from annotation.models.people import Adjudication
from annotation.models.studies import UNLIMITED
from annotation.services.data.batches import batch_remove, batch_settle, in_short_transactions
from annotation.services.data.load_plan import CHUNK_RECORDS, ITEM_COLUMNS, SHOWN, Chunk, Plan, item_is_answered
from annotation.services.work.capacity import places_recount, queues_reset
from annotation.tables.evidence import match_evidence
from annotation.tables.rows import Progress
from typology.record import votes

ITEM = "study batch key kind shuffle places gold options votes meta extra question system prompt evidence".split()  # noqa: SIM905
# Field of the record -> the model's field, and its value where the file gives none.
ANSWER = {"comment": ("comment", ""), "seconds": ("seconds", None), "round": ("round", 1)}
ANSWER |= {"by_suspicion": ("by_suspicion", False)}
COPIED: dict[str, dict[str, tuple[str, Any]]] = {
    "label": {"label": ("value", None), "confidence": ("confidence", ""), "blind": ("blind", True), **ANSWER},
    "review": {"contradicts": ("contradicts", None), "planted": ("planted", ""), "saw_verdict": ("saw_verdict", False)}
    | ANSWER,
    "prediction": {name: (name, "") for name in ("status", "rationale", "verdict", "raw", "stop_reason", "error")}
    | {name: (name, None) for name in ("value", "probability", "judge_contradicts", "input_tokens", "output_tokens")}
    | {"latency": ("latency", None), "model_confidence": ("confidence", ""), "judge_model": ("judge", "")},
}
COPIED_AS_JSON: dict[str, dict[str, tuple[str, Any]]] = {
    "label": {},
    "review": {"kinds": ("kinds", []), "spans": ("spans", [])},
    "prediction": {"claims": ("claims", None), "details": ("details", None), "prediction_extra": ("extra", {})},
}


class Writer:
    def __init__(self, plan: Plan, name: str, source: Mapping[str, Any]) -> None:
        self.plan, self.study, self.name, self.kind, self.source = plan, plan.study, name[:255], plan.kind, source
        self.batches: dict[tuple[str, str], Batch] = {}  # by their name and kind in the file
        self.raters: dict[str, Member] = {}
        self.runs: dict[str, int] = {}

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
        for batch in study.batches.filter(pk__in=ids, heartbeat__isnull=False):
            batch_settle(batch)
        return list(study.batches.filter(pk__in=ids).order_by("pk"))

    @transaction.atomic
    def _open_batches(self) -> None:
        """One, unless the file is an export, which names its own. The one that holds the answers comes last."""
        sizes = self.plan.batches.copy()
        main_size = sizes.pop(("", ""), 0)
        for (name, kind), size in sizes.items():
            self._open((name, kind), size, {"items": size})
        answers = {f"{part}s": self.plan.counts[part]["new"] for part in COPIED if part in self.plan.counts}
        if main_size or any(answers.values()):
            names = {"raters": list(self.plan.raters), "runs": list(self.plan.runs)}
            self._open(("", ""), main_size, {"items": main_size} | answers, names)

    def _open(self, key: tuple[str, str], size: int, brought: dict[str, int], names: Mapping[str, Any] = {}) -> None:
        source = {**self.source, **names, "rows": sum(brought.values())}
        self.batches[key] = self.study.batches.create(
            name=key[0] or self.name, kind=key[1] or self.kind, size=size, source=source, heartbeat=Now()
        )

    def _steps(self, progress: Progress) -> Iterator[None]:
        yield from self._add_raters()
        for name, first in self.plan.runs.items():
            about: dict[str, Any] = {key: first[key] for key in ("backend", "model", "configuration") if key in first}
            self.runs[name] = Run.objects.get_or_create(study=self.study, name=name, defaults=about)[0].pk
        for done, chunk in enumerate(self.plan.chunks(), 1):
            yield from self._write_chunk(chunk)
            progress(done, self.plan.length)
            before = 0 if done == self.plan.length else (done - 1) * CHUNK_RECORDS  # once more at the end
            if has_grown(before, done * CHUNK_RECORDS):
                statistics_refresh(Item, Prediction, Label, Review)
        self._publish()

    def _add_raters(self) -> Iterator[None]:
        names = list(self.plan.raters)
        for start in range(0, len(names), CHUNK_RECORDS):
            some = names[start : start + CHUNK_RECORDS]
            Member.objects.bulk_create(map(self._rater, some), ignore_conflicts=True)
            found = Member.objects.filter(study=self.study, pseudonym__in=some).only("pseudonym", "excluded")
            self.raters |= {member.pseudonym: member for member in found}
            yield

    def _rater(self, name: str) -> Member:
        about = {key: value for key, value in self.plan.raters[name].items() if key in ("excluded", "exclusion_reason")}
        return Member(study=self.study, pseudonym=name, name=self.plan.raters[name].get("real_name", ""), **about)

    def _write_chunk(self, chunk: Chunk) -> Iterator[None]:
        labels = chunk.answers.get("label", ())
        taken = Counter(key for key, label in labels if "label" in label and not self.raters[label["rater"]].excluded)
        if chunk.items:
            insert_rows(Item, ITEM, (self._item_row(*entry, taken[entry[0]]) for entry in chunk.items))
        adjudicated = [(key, item["adjudicated"]) for key, item, _ in chunk.items if "adjudicated" in item]
        if chunk.items and (chunk.answers or adjudicated):
            keys = [key for key, _, _ in chunk.items]
            chunk.ids.update(Item.objects.filter(study=self.study, key__in=keys).values_list("key", "pk"))
            Adjudication.objects.bulk_create(Adjudication(item_id=chunk.ids[key], value=v) for key, v in adjudicated)
        yield
        for part in ("prediction", "label", "review"):
            answers = chunk.answers.get(part, [])
            for start in range(0, len(answers), CHUNK_RECORDS):  # one item may have thousands
                self._write_answers(part, answers[start : start + CHUNK_RECORDS], chunk.ids)
                yield

    def _item_row(self, key: str, item: dict[str, Any], loose: dict[str, Any], taken: int) -> tuple[Any, ...]:
        batch = self.batches[self.plan.batch_of(item)]
        meta, evidence = item.get("meta", {}), item.get("evidence")
        if loose:
            meta = {name: value for name, value in loose.items() if name not in self.plan.contents.varying} | meta
        return (
            self.study.pk,
            batch.pk,
            key,
            batch.kind,
            shuffle_key(self.study.seed, key),
            _places(self.study, batch.kind, taken) if evidence or "prompt" in item else 0,
            item.get("gold"),
            to_json(item["options"]),
            item.get("votes"),
            to_json(meta),
            to_json(item["extra"]) if "extra" in item else "{}",
            item.get("question", ""),
            item.get("system", ""),
            item.get("prompt", ""),
            evidence,
        )

    def _write_answers(self, part: str, answers: list[tuple[str, dict[str, Any]]], ids: dict[str, int]) -> None:
        batch = self.batches["", ""].pk
        heads: list[tuple[Any, ...]]
        if part == "prediction":
            columns, heads = ["batch", "item", "run"], [(batch, ids[key], self.runs[a["run"]]) for key, a in answers]
            model: Any = Prediction
        else:
            model = Label if part == "label" else Review
            subjects = [ids[key] for key, _ in answers] if part == "label" else _predictions_of(answers, ids)
            columns = ["batch", "item" if part == "label" else "prediction", "member", "state", "version", "saved"]
            heads = [(batch, pk, *self._authorship(a)) for pk, (_, a) in zip(subjects, answers, strict=True)]
        given, values = set().union(*(answer for _, answer in answers)), list(zip(*heads, strict=True))
        for name, (column, blank) in (COPIED[part] | COPIED_AS_JSON[part]).items():
            if name in given:  # the other columns get their defaults
                cells = [answer.get(name, blank) for _, answer in answers]
                columns.append(column)
                values.append(tuple(map(_json, cells) if name in COPIED_AS_JSON[part] else cells))
        insert_rows(model, columns, zip(*values, strict=True))

    def _authorship(self, answer: dict[str, Any]) -> tuple[Any, ...]:
        saved = answer.get("saved") and connection.ops.adapt_datetimefield_value(
            datetime.fromisoformat(answer["saved"])
        )
        return self.raters[answer["rater"]].pk, (State.SKIPPED if answer.get("skipped") else State.DONE).value, 1, saved

    def _publish(self) -> None:
        # First, so that members are locked before items, as in a `turn`.
        items_change = any(model is Item for model, _, _ in self.plan.replaced)
        queues_reset(self.study, only_grown=not (self.raters or items_change))
        for model, pk, values in self.plan.replaced:
            (_replace_item if model is Item else _replace_prediction)(pk, values)
        self._choose_for_review()
        for key, batch in self.batches.items():
            # The batch with the answers keeps its heartbeat until `batch_settle` has counted them.
            beat = timezone.now() if key == ("", "") else None
            Batch.objects.filter(pk=batch.pk).update(state=Batch.State.OPEN, heartbeat=beat)

    def _choose_for_review(self) -> None:
        """As an export says; or else the first run with rationales, in a study that people have not begun."""
        said = {name: first["for_review"] for name, first in self.plan.runs.items() if "for_review" in first}
        explained = [name for name in self.plan.runs if self.plan.notes[f"rationale {name}"]]
        runs, begun = self.study.runs, self.study.members.filter(position__gt=0)
        if begun.exists() or runs.filter(for_review=True).exists():
            return
        if said:
            runs.filter(name__in=[name for name, chosen in said.items() if chosen]).update(for_review=True)
        elif explained:
            runs.filter(name=explained[0]).update(for_review=True)


def _places(study: Study, kind: str, taken: int = 0) -> int:
    return study.places - taken if kind == Kind.REGULAR else UNLIMITED


def _json(value: Any) -> str | None:
    return None if value is None else to_json(value)


def _predictions_of(reviews: list[tuple[str, dict[str, Any]]], ids: dict[str, int]) -> list[int | None]:
    found = Prediction.objects.filter(item_id__in={ids[key] for key, _ in reviews})
    by_subject = {(item, run): pk for pk, item, run in found.values_list("pk", "item_id", "run__name")}
    return [by_subject.get((ids[key], review["run"])) for key, review in reviews]


def _replace_item(pk: int, values: dict[str, Any]) -> None:
    item = Item.objects.select_for_update().get(pk=pk)
    if values.keys() & SHOWN and item_is_answered(pk):
        raise UserError(f"Nothing was loaded: someone has just answered {quoted(item)}, so it cannot be replaced.")
    for name in values.keys() - {"adjudicated"}:
        setattr(item, ITEM_COLUMNS[name], values[name])
    if "adjudicated" in values:
        Adjudication.objects.update_or_create(item=item, defaults={"value": values["adjudicated"], "member": None})
    if values.keys() & SHOWN:
        _refit(item)
    item.save()


def _refit(item: Item) -> None:
    """Bring what was not replaced in line with what was."""
    try:
        if item.gold is not None and item.gold not in item.options:
            raise ValueError(f"its gold, {quoted(item.gold)}, is not among them.")
        if item.evidence:
            match_evidence(item.evidence, item.options)
    except ValueError as error:
        raise UserError(f"Nothing was loaded: the new options of {quoted(item)} do not fit: {error}") from None
    item.votes = item.evidence and votes(item.evidence, item.options)
    item.places = _places(item.study, item.kind) if item.prompt or item.evidence else 0


def _replace_prediction(pk: int, values: dict[str, Any]) -> None:
    if Review.objects.filter(prediction_id=pk).exists():
        raise UserError("Nothing was loaded: someone has just begun to review a prediction that was to be replaced.")
    copied = COPIED["prediction"] | COPIED_AS_JSON["prediction"]
    changes = {column: values.get(name, blank) for name, (column, blank) in copied.items()}
    prediction = Prediction.objects.filter(pk=pk)
    if prediction.filter(
        **{name: values[name] for name in ("status", "value", "rationale") if name in values}
    ).exists():
        # It is still the same reply, so what the file does not mention stays.
        prediction.update(**{column: values[name] for name, (column, _) in copied.items() if name in values})
    else:
        prediction.update(judge_reply=None, **changes)
