"""Comparing a load's files with the study: what is new, what is there already, and what conflicts. Writes nothing."""

import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Model, QuerySet

from annolect.text import quoted
from annotation.db import to_json
from annotation.models import Item, Kind, Label, Prediction, Review, State, Study
from annotation.tables.cells import text
from annotation.tables.items import Bundle, Contents
from annotation.tables.records import Record
from annotation.tables.rows import Progress, TableError, TableErrors
from typology.record import votes

CHUNK_RECORDS = 200
MOST_REPLACED, MOST_RATERS, MOST_RUNS, MOST_BATCHES = 5_000, 100_000, 1_000, 1_000
SHOWN = {"system", "prompt", "question", "evidence", "options", "item_kind"}  # what an answer was an answer to
ITEM_COLUMNS = {name: name for name in ("system", "prompt", "question", "evidence", "options", "gold", "meta", "extra")}
ITEM_COLUMNS |= {"item_kind": "kind", "adjudicated": "adjudication__value"}
# Part -> the fields that are compared -> their columns.
COMPARED = {
    "label": {"label": "value", "confidence": "confidence"},
    "prediction": {"value": "value", "status": "status", "model_confidence": "confidence", "rationale": "rationale"}
    | {"probability": "probability"},
    "review": {"contradicts": "contradicts", "kinds": "kinds", "spans": "spans"},
}
Stored = dict[tuple[Any, ...], dict[str, Any]]


@dataclass
class Chunk:
    """New rows that are written together."""

    items: list[tuple[str, dict[str, Any], dict[str, Any]]] = field(default_factory=list)  # key, fields, loose
    ids: dict[str, int] = field(default_factory=dict)  # of the items that were there before
    answers: dict[str, list[tuple[str, dict[str, Any]]]] = field(default_factory=lambda: defaultdict(list))


class Plan:
    """`conflicts` is stop, keep or replace. Close it after use."""

    def __init__(self, study: Study, contents: Contents, kind: str, conflicts: str) -> None:
        self.study, self.contents, self.kind, self.replacing = study, contents, kind, conflicts == "replace"
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.conflicts: list[TableError] = []  # the first few
        self.replaced: list[tuple[type[Model], int, dict[str, Any]]] = []
        self.batches: Counter[tuple[str, str]] = Counter()  # (name, kind) as the file gives them -> new items
        self.raters: dict[str, dict[str, Any]] = {}  # with new answers -> the first of them
        self.runs: dict[str, dict[str, Any]] = {}
        self.notes: Counter[str] = Counter()
        self.length = 0
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._items = Item.objects.visible().filter(study_id=study.pk or 0)
        latest = self._items.order_by("-batch_id").values("options", "prompt", "question").first()
        self._is_empty, self._has_text = not latest, bool(latest and (latest["prompt"] or latest["question"]))
        contents.earlier_options = latest["options"] if latest else ()
        self._people = set(study.members.exclude(user=None).values_list("pseudonym", flat=True) if study.pk else ())
        self._all_runs = {*contents.runs, *(study.runs.values_list("name", flat=True) if study.pk else ())}

    def close(self) -> None:
        self._spool.close()

    def make(self, progress: Progress) -> None:
        done = 0
        for bundles in _chunked(self.contents.bundles()):
            pickle.dump(self._compare(bundles), self._spool)
            self.length += 1
            done += len(bundles)
            progress(done, self.contents.stage.items)
            self._check_limits()
        self.contents.faults.check()

    def chunks(self) -> Iterator[Chunk]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self.length))

    def batch_of(self, item: dict[str, Any]) -> tuple[str, str]:
        """Its batch's name and kind, where the file gives others than the load's own."""
        kind = item.get("item_kind", self.kind)
        return item.get("batch_name", ""), "" if kind == self.kind else kind

    def _check_limits(self) -> None:
        for found, most, what in (
            (self.raters, MOST_RATERS, "raters"),
            (self.runs, MOST_RUNS, "runs"),
            (self.batches, MOST_BATCHES, "batch names"),
            (self.replaced, MOST_REPLACED, "rows to replace (remove the batch and load it afresh instead)"),
        ):
            if len(found) > most:
                raise TableErrors([TableError(f"One load takes at most {most:,} {what}.")])

    def _compare(self, bundles: list[Bundle]) -> Chunk:
        chunk, items = Chunk(), self._stored_items(bundles)
        chunk.ids = {key: item["pk"] for key, item in items.items()}
        answers = self._stored_answers(list(chunk.ids.values()))
        for bundle in bundles:
            if stored := items.get(bundle.key):
                self._compare_item(bundle, stored)
            elif self.contents.may_create(bundle, self._has_text):
                self._add_item(bundle, chunk)
            else:
                continue
            for part, records in bundle.answers.items():
                for record in records.values():
                    self._compare_answer(part, record, bundle, chunk, answers)
        return chunk

    def _stored_items(self, bundles: list[Bundle]) -> dict[str, dict[str, Any]]:
        if self._is_empty:
            return {}
        given = set().union(*(bundle.item for bundle in bundles)) | {"options"}
        columns = [column for name, column in ITEM_COLUMNS.items() if name in given]
        rows = self._items.filter(key__in=[bundle.key for bundle in bundles]).values("pk", "key", *columns)
        return {row["key"]: row for row in rows}

    def _stored_answers(self, ids: list[int]) -> Stored:
        """(part, item's id, who...) -> the stored answer."""
        parts, found = self.contents.parts, {}
        queries: dict[str, tuple[QuerySet[Any], list[str]]] = {
            "label": (Label.objects.all(), ["item_id", "member__pseudonym"]),
            "prediction": (Prediction.objects.all(), ["item_id", "run__name"]),
            "review": (Review.objects.all(), ["prediction__item_id", "prediction__run__name", "member__pseudonym"]),
        }
        for part, (rows, identity) in queries.items():
            if ids and (parts[part] or (part == "prediction" and parts["review"])):
                columns = [*identity, *COMPARED[part].values(), "pk" if part == "prediction" else "state"]
                for row in rows.visible().filter(**{f"{identity[0]}__in": ids}).values(*columns):  # type: ignore[attr-defined]
                    found[part, *(row[column] for column in identity)] = row
        return found

    def _add_item(self, bundle: Bundle, chunk: Chunk) -> None:
        item = bundle.item
        if "options" not in item:
            item["options"] = self.contents.default_options
        self.contents.settle(bundle, item["options"])
        if evidence := item.get("evidence"):  # as JSON text, which is set aside far quicker than its many parts
            item |= {"evidence": to_json(evidence), "votes": to_json(votes(evidence, item["options"]))}
        chunk.items.append((bundle.key, item, bundle.loose))
        self.counts["item"]["new"] += 1
        self.batches[self.batch_of(item)] += 1
        if "prompt" not in item and "evidence" not in item:
            self.notes["no text"] += 1
        elif "gold" not in item and item.get("item_kind", self.kind) != Kind.REGULAR:
            self.notes["no gold"] += 1

    def _compare_item(self, bundle: Bundle, stored: dict[str, Any]) -> None:
        item = bundle.item
        self.contents.settle(bundle, item.get("options", stored["options"]))
        old = {name: stored[column] for name, column in ITEM_COLUMNS.items() if name in item}
        changed = {name: item[name] for name, value in old.items() if _differs(name, item[name], value)}
        if changed.keys() == {"adjudicated"} and old["adjudicated"] is None:
            self.replaced.append((Item, stored["pk"], changed))
            self.counts["item"]["replaced"] += 1
        elif not changed:
            self.counts["item"]["unchanged"] += 1
        elif self.replacing:
            self._replace_item(bundle, stored["pk"], changed, old)
        else:
            name = min(changed)
            self._conflict("item", bundle.record_of(name), name, changed[name], old[name])
            bundle.item = {}
            self.contents.settle(bundle, stored["options"])

    def _replace_item(self, bundle: Bundle, pk: int, changed: dict[str, Any], old: dict[str, Any]) -> None:
        if (shown := changed.keys() & SHOWN) and item_is_answered(pk):
            cause = "cannot be replaced, as the item has labels or predictions. Give the new version another id."
            self.contents.fault(bundle.record_of(min(shown)), min(shown), cause)
        merged = {name: old[name] | changed[name] for name in changed.keys() & {"meta", "extra"}}
        self.replaced.append((Item, pk, changed | merged))
        self.counts["item"]["replaced"] += 1

    def _compare_answer(self, part: str, record: Record, bundle: Bundle, chunk: Chunk, stored: Stored) -> None:
        answer, item_id = record[part], chunk.ids.get(bundle.key)
        if part == "review" and not self._find_prediction(record, bundle, item_id, stored):
            return
        who = [answer[name] for name in ("run", "rater") if name in answer]
        old = stored.get((part, item_id, *who))
        if old is None:
            self._add_answer(part, record, chunk)
        elif not (name := _first_difference(part, answer, old)):
            self.counts[part]["unchanged"] += 1
        elif not self.replacing and old.get("status", "ok") == "ok":  # a failure always yields to its retry
            self._conflict(part, record, name, answer.get(name), old[COMPARED[part][name]])
        elif part == "prediction" and not Review.objects.filter(prediction_id=old["pk"]).exists():
            self.replaced.append((Prediction, old["pk"], answer))
            self.counts[part]["replaced"] += 1
        else:
            what = "a prediction that has reviews" if part == "prediction" else f"a person's {part}"
            self.contents.fault(record, name, f"differs from the study's, and {what} is never replaced.")

    def _find_prediction(self, record: Record, bundle: Bundle, item_id: int | None, stored: Stored) -> bool:
        review = record["review"]
        if not review["run"] and len(self._all_runs) == 1:
            (review["run"],) = self._all_runs
        run = review["run"]
        in_file = bundle.answers.get("prediction", {}).get((run,), {}).get("prediction")
        if prediction := stored.get(("prediction", item_id, run)) or in_file:
            length = len(review.get("planted") or prediction.get("rationale", ""))
            if beyond := [span for span in review.get("spans", ()) if span[1] > length]:
                cause = f"the span {beyond[0]} ends beyond the rationale, which has {length:,} characters."
                self.contents.fault(record, "spans", cause)
            return True
        cause = f"the run {quoted(run)} has no prediction on {quoted(bundle.key)} to review. Load it first."
        self.contents.fault(record, "run", cause if run else "a review needs its run. Name it with --run NAME.")
        return False

    def _add_answer(self, part: str, record: Record, chunk: Chunk) -> None:
        answer = record[part]
        if part == "prediction":
            self.runs.setdefault(answer["run"], answer)
            self.notes["failed"] += answer["status"] != "ok"
            self.notes[f"rationale {answer['run']}"] += "rationale" in answer
        elif answer["rater"] in self._people:
            cause = f"{quoted(answer['rater'])} is a person in this study. Give the file's rater another name."
            self.contents.fault(record, "rater", cause)
        else:
            self.raters.setdefault(answer["rater"], answer)
        chunk.answers[part].append((record["key"], answer))
        self.counts[part]["new"] += 1

    def _conflict(self, part: str, record: Record, name: str, new: Any, old: Any) -> None:
        self.counts[part]["conflicting"] += 1
        if len(self.conflicts) < 10:
            new, old = _from_difference(text(new), text(old))
            cause = f"the file has {quoted(new)} for item {quoted(record['key'])}, and the study has {quoted(old)}."
            self.conflicts.append(self.contents.recorder.locate(record, name, cause))


def item_is_answered(pk: int) -> bool:
    labels = Label.objects.filter(item_id=pk).exclude(state=State.LAPSED)
    return labels.exists() or Prediction.objects.filter(item_id=pk).exists()


def _chunked(bundles: Iterable[Bundle]) -> Iterator[list[Bundle]]:
    chunk: list[Bundle] = []
    records = 0
    for bundle in bundles:
        chunk.append(bundle)
        records += len(bundle.records)
        if records >= CHUNK_RECORDS:
            yield chunk
            chunk, records = [], 0
    if chunk:
        yield chunk


def _differs(name: str, new: Any, old: Any) -> bool:
    if new != old and name in ("meta", "extra"):  # as text, since CSV has no numbers
        return any(text(value) != text(old.get(key)) for key, value in new.items())
    if name in ("kinds", "spans"):
        return sorted(new) != sorted(old)
    return new != old and (not isinstance(old, str) or new != text(old))


def _first_difference(part: str, answer: dict[str, Any], old: dict[str, Any]) -> str | None:
    main = next(iter(COMPARED[part]))
    if part != "prediction" and old["state"] != State.DONE:
        return None if answer.get("skipped") else main
    compared = ((name, column) for name, column in COMPARED[part].items() if name == main or name in answer)
    return next((name for name, column in compared if _differs(name, answer.get(name), old[column])), None)


def _from_difference(new: str, old: str) -> tuple[str, str]:
    """Two long texts, from just before they part."""
    same = next((place for place, pair in enumerate(zip(new, old, strict=False)) if pair[0] != pair[1]), None)
    start = (min(len(new), len(old)) if same is None else same) - 20
    return (f"…{new[start:]}", f"…{old[start:]}") if start > 20 else (new, old)
