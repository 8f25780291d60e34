"""Comparing a load's files with the study: what is new, what is there already, and what conflicts. Writes nothing."""

import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.fields.json import KeyTransform

from annolect.evidence import evidence_votes
from annolect.text import quoted
from annotation.db import to_json
from annotation.models import Item, Judge, Judgement, Kind, Label, Prediction, Review, State, Study
from annotation.models.judges import with_verdicts
from annotation.services.data.load_answers import AnswerCheck
from annotation.services.data.load_differences import first_difference, only_adds
from annotation.services.data.load_kinds import questions_for_load
from annotation.services.data.load_outputs import Outputs, Stored
from annotation.services.data.schemas import MODELS
from annotation.tables.cells import text
from annotation.tables.messages import Message, option
from annotation.tables.records.answers import mirrored
from annotation.tables.records.contents import IDENTITY, LETTERS, Bundle, Contents, stored_letters
from annotation.tables.records.recorder import Record
from annotation.tables.rows import Progress, TableError, TableErrors
from annotation.tables.schema.fields import Field

CHUNK_RECORDS = 200  # the most items, or answers, that are written in one step
MOST_REPLACED, MOST_RATERS, MOST_RUNS, MOST_BATCHES = 5_000, 100_000, 1_000, 1_000
OF_OUTPUTS = ("review", "judgement")
OF_A_RATER = ("excluded", "exclusion_reason", "real_name")


class JsonText(str):
    """A value that is already encoded. Evidence is set aside far quicker as one text than as its many parts."""


@dataclass
class Chunk:
    """New rows that are written together."""

    items: list[tuple[str, dict[str, Any], dict[str, Any]]] = field(default_factory=list)  # key, fields, loose
    ids: dict[str, int] = field(default_factory=dict)  # of the items that were there before
    answers: dict[str, list[tuple[str, dict[str, Any]]]] = field(default_factory=lambda: defaultdict(list))


class Comparison:
    """`conflicts` is stop, keep or replace. Close it after use."""

    def __init__(self, study: Study, contents: Contents, kind: str, conflicts: str) -> None:
        self.study, self.contents, self.kind, self.replacing = study, contents, kind, conflicts == "replace"
        self.schema, self.questions = contents.schema, questions_for_load(study, contents)
        self.adds_kinds = self.questions.definition != study.questionnaire.definition
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.conflicts: list[TableError] = []  # the first few
        self.gold_columns: set[str] = set()  # whose gold conflicts with the study's
        self.replaced: list[tuple[type[Model], int, dict[str, Any]]] = []
        self.batches: Counter[tuple[str, str]] = Counter()  # (name, kind) as the file gives them -> new items
        # For each rater who has new answers, what the first of those rows says about the rater.
        self.raters: dict[str, dict[str, Any]] = {}
        self.runs: dict[str, dict[str, Any]] = {}
        self.judges: dict[str, dict[str, Any]] = {}
        self.notes: Counter[str] = Counter()
        self.length = 0
        self.shown = set(self.schema.named("item", "shown"))
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._items = Item.objects.visible().filter(study_id=study.pk or 0)
        self._visible = {part: MODELS[part].objects.visible() for part in IDENTITY}
        latest = self._items.order_by("-batch_id").values("options", "prompt", "question").first()
        self._is_empty, self._has_text = not latest, bool(latest and (latest["prompt"] or latest["question"]))
        contents.earlier_options = latest["options"] if latest else ()
        self._people = set(study.members.exclude(user=None).values_list("pseudonym", flat=True) if study.pk else ())
        self._judge_kinds = dict(study.judges.values_list("name", "kind") if study.pk else ())
        self.all_runs = {*contents.runs, *(study.runs.values_list("name", flat=True) if study.pk else ())}
        checker = next((name for name, its in self._judge_kinds.items() if its == Judge.Kind.CHECKER), "")
        self.answers = AnswerCheck(contents, self.questions, kind, self.all_runs, checker)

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
            (self.judges, MOST_RUNS, "judges"),
            (self.batches, MOST_BATCHES, "batch names"),
            (
                self.replaced,
                MOST_REPLACED,
                "rows to replace (remove the batch, and load all its files afresh in one go)",
            ),
        ):
            if len(found) > most:
                raise TableErrors([TableError(f"One load takes at most {most:,} {what}.")])

    def _compare(self, bundles: list[Bundle]) -> Chunk:
        chunk, items = Chunk(), self._stored_items(bundles)
        chunk.ids = {key: item["pk"] for key, item in items.items()}
        answers = self._stored_answers(bundles, list(chunk.ids.values()))
        for bundle in bundles:
            if stored := items.get(bundle.key):
                self._compare_item(bundle, stored)
            elif self.contents.may_create(bundle, self._has_text):
                self._add_item(bundle, chunk)
            else:
                continue
            outputs = Outputs(self.questions, bundle, stored, answers) if bundle.answers else None
            for part in filter(bundle.answers.__contains__, IDENTITY):  # predictions before what is about them
                for record in bundle.answers[part].values():
                    if outputs and self.answers.read(part, record, outputs):
                        self._compare_answer(part, record, outputs, chunk)
        return chunk

    def _stored_items(self, bundles: list[Bundle]) -> dict[str, dict[str, Any]]:
        if self._is_empty:
            return {}
        fields = self._compared("item", set().union(*(bundle.item for bundle in bundles), ["options"]))
        rows = self._items.filter(key__in=[bundle.key for bundle in bundles])
        # Not as the lookup extra__key, for which the ORM keeps an exception that holds on to every bundle.
        rows = rows.annotate(letters=KeyTransform(LETTERS, "extra"))
        return {stored["key"]: stored for stored in _stored(rows, fields, "pk", "key", "kind", "letters")}

    def _stored_answers(self, bundles: list[Bundle], ids: list[int]) -> Stored:
        """(part, item's id, who...) -> the stored answer, with the fields that the files give."""
        given: dict[str, set[str]] = defaultdict(set)
        for bundle in bundles if ids else ():
            for part, records in bundle.answers.items():
                given[part].update(self.schema.named(part, "answer"), *(record[part] for record in records.values()))
        if not given.keys().isdisjoint(OF_OUTPUTS):
            given["prediction"].update(["rationale", "steps", "status"])
        found: Stored = {}
        # The ORM would take longer to prepare the list than the database takes to answer.
        id_list = RawSQL(", ".join(map(str, ids)), [])
        for part, names in given.items():
            item = "prediction__item_id" if part in OF_OUTPUTS else "item_id"
            identity = [item, *(self.schema.read[part][name].source or "other__run__name" for name in IDENTITY[part])]
            beside = {"prediction": ["pk"], "judgement": ["pk", "answers", "status"]}.get(part, ["state", "answers"])
            rows = self._visible[part].filter(**{f"{item}__in": id_list})
            fields = self._compared(part, names)
            rows = with_verdicts(rows) if any(one.role == "verdict" for one in fields) else rows
            for stored in _stored(rows, fields, *beside, *identity):
                found[part, *(stored[column] for column in identity)] = stored
        return found

    def _compared(self, part: str, names: Container[str]) -> list[Field]:
        """What an answer says of its rater or run counts only when that is new, so it is not compared."""
        fields = (one for name, one in self.schema.read[part].items() if name in names)
        found = (one for one in fields if one.is_own or one.role == "verdict" or (part == "item" and one.source))
        return [replace(one, write=None) if one.beside else one for one in found]

    def _add_item(self, bundle: Bundle, chunk: Chunk) -> None:
        item = bundle.item
        if "options" not in item:
            item["options"] = self.contents.default_options
        self.contents.settle(bundle, item["options"])
        if bundle.letters:
            item["extra"] = item.get("extra", {}) | {LETTERS: bundle.letters}
        if evidence := item.get("evidence"):
            item["evidence"] = JsonText(to_json(evidence))
            if (votes := evidence_votes(evidence, item["options"])) is not None:
                item["votes"] = to_json(votes)
        chunk.items.append((bundle.key, item, bundle.loose))
        self.counts["item"]["new"] += 1
        self.batches[self.batch_of(item)] += 1
        if "prompt" not in item and "evidence" not in item:
            self.notes["no text"] += 1
        elif item.get("item_kind", self.kind) != Kind.REGULAR:
            predictions = bundle.answers.get("prediction", {}).values()
            self.notes["no gold"] += "gold" not in item
            self.notes["nothing expected"] += not any("expected" in one["prediction"] for one in predictions)

    def _compare_item(self, bundle: Bundle, stored: dict[str, Any]) -> None:
        item = bundle.item
        options = item.get("options", stored["options"])
        if options == stored["options"]:
            bundle.letters = bundle.letters or stored_letters(stored["letters"])
        self.contents.settle(bundle, options)
        old, fields = stored, self.schema.read["item"]
        changed = {
            name: new
            for name, new in item.items()
            if name in old and new != old[name] and not fields[name].same(new, old[name])
        }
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
            if "gold" in changed:
                self.gold_columns.add(
                    self.contents.recorder.header_of(bundle.record_of("gold")).fields.get("gold", "gold")
                )
            bundle.item = {}
            self.contents.settle(bundle, stored["options"])

    def _replace_item(self, bundle: Bundle, pk: int, changed: dict[str, Any], old: dict[str, Any]) -> None:
        if (shown := changed.keys() & self.shown) and item_is_answered(pk):
            cause = "cannot be replaced, as the item has labels or predictions. Give the new version another id."
            self.contents.fault(bundle.record_of(min(shown)), min(shown), cause)
        merged = {name: old[name] | changed[name] for name in changed.keys() & {"meta", "extra"}}
        if "options" in changed and (bundle.letters or old["letters"]):
            extra = merged.get("extra") or Item.objects.values_list("extra", flat=True).get(pk=pk)
            merged["extra"] = extra | {LETTERS: bundle.letters}
        self.replaced.append((Item, pk, changed | merged))
        self.counts["item"]["replaced"] += 1

    def _compare_answer(self, part: str, record: Record, outputs: Outputs, chunk: Chunk) -> None:
        answer, old = record[part], self._stored_answer(part, record[part], outputs)
        if old is None:
            self._add_answer(part, record, outputs, chunk)
        elif not (difference := first_difference(self.schema, part, answer, old)):
            self.counts[part]["unchanged"] += 1
        elif not self.replacing and old.get("status", "ok") == "ok" and not only_adds(self.schema, part, answer, old):
            self._conflict(part, record, *difference)  # a failure always yields to its retry
        elif part == "judgement":
            if self._may_judge(record):
                self._replace_judgement(answer, old)
        elif part == "prediction" and not prediction_is_reviewed(old["pk"]):
            self.replaced.append((Prediction, old["pk"], answer))
            outputs.replaced.add(answer["run"])
            self.counts[part]["replaced"] += 1
        else:
            what = "a prediction that has reviews" if part == "prediction" else f"a person's {part}"
            self.contents.fault(record, difference[0], f"differs from the study's, and {what} is never replaced.")

    def _stored_answer(self, part: str, answer: dict[str, Any], outputs: Outputs) -> dict[str, Any] | None:
        """A judge has one answer on a pair, which may be stored with the sides the other way round."""
        if not outputs.item_id:
            return None
        who = [answer.get(name) for name in IDENTITY[part]]
        old = outputs.stored.get((part, outputs.item_id, *who))
        if part != "judgement":
            return old
        if not old and (old := outputs.stored.get((part, outputs.item_id, who[1], who[0], who[2]))):
            return old | {"answers": mirrored(self.questions, old["answers"]), "swapped": True}
        return old and old | {"swapped": False}

    def _replace_judgement(self, judgement: dict[str, Any], old: dict[str, Any]) -> None:
        is_added = old["status"] == "ok" and only_adds(self.schema, "judgement", judgement, old)
        answers = old["answers"] | judgement["answers"] if is_added else judgement["answers"]
        answers = mirrored(self.questions, answers) if old["swapped"] else answers
        self.replaced.append((Judgement, old["pk"], judgement | {"answers": answers, "only adds": is_added}))
        self.counts["judgement"]["replaced"] += 1

    def _may_judge(self, record: Record) -> bool:
        """Only an export may speak for a judge that annolect itself runs."""
        judgement = record["judgement"]
        kind = self._judge_kinds.get(judgement["judge"], Judge.Kind.FILE)
        if kind not in (Judge.Kind.FILE, judgement.get("judge_kind")):
            cause = f"{quoted(judgement['judge'])} is a judge that this study runs. Give the file's another name "
            self.contents.fault(record, "judge", Message(cause, option("judge", "NAME")))
            return False
        return True

    def _add_answer(self, part: str, record: Record, outputs: Outputs, chunk: Chunk) -> None:
        answer = record[part]
        if part == "prediction":
            self.runs.setdefault(answer["run"], answer)
            self.notes["failed"] += answer["status"] != "ok"
            self.notes[f"rationale {answer['run']}"] += "rationale" in answer and self.answers.is_regular(outputs)
        elif part == "judgement":
            if self._may_judge(record):
                self.judges.setdefault(answer["judge"], answer)
        elif answer["rater"] in self._people:
            cause = f"{quoted(answer['rater'])} is a person in this study. Give the file's rater another name."
            self.contents.fault(record, "rater", cause)
        elif answer["rater"] not in self.raters:
            self.raters[answer["rater"]] = {name: answer[name] for name in OF_A_RATER if name in answer}
        chunk.answers[part].append((record["key"], answer))
        self.counts[part]["new"] += 1

    def _conflict(self, part: str, record: Record, name: str, new: Any, old: Any) -> None:
        self.counts[part]["conflicting"] += 1
        if len(self.conflicts) < 10:
            new, old = _from_difference(text(new), text(old))
            cause = f"the file has {quoted(new)} for item {quoted(record['key'])}, and the study has {quoted(old)}."
            self.conflicts.append(self.contents.recorder.locate(record, name, cause))


def prediction_is_reviewed(pk: int) -> bool:
    return Review.objects.filter(Q(prediction_id=pk) | Q(other_id=pk)).exists()


def item_is_answered(pk: int) -> bool:
    labels = Label.objects.filter(item_id=pk).exclude(state=State.LAPSED)
    return labels.exists() or Prediction.objects.filter(item_id=pk).exists()


def _chunked(bundles: Iterable[Bundle]) -> Iterator[list[Bundle]]:
    chunk: list[Bundle] = []
    records = 0
    for bundle in bundles:
        chunk.append(bundle)
        records += len(bundle.records)
        if len(chunk) >= CHUNK_RECORDS or records >= 5 * CHUNK_RECORDS:
            yield chunk
            chunk, records = [], 0
    if chunk:
        yield chunk


def _stored(rows: QuerySet[Any], fields: list[Field], *columns: str) -> Iterator[dict[str, Any]]:
    """Each row's columns, and its fields as an export would give them."""
    sources = list(dict.fromkeys([*columns, *(one.source for one in fields)]))
    if not (found := list(rows.values_list(*sources))):
        return iter(())
    by_source = dict(zip(sources, zip(*found, strict=True), strict=True))
    names = [*columns, *(one.name for one in fields)]
    cells = [*(by_source[column] for column in columns), *(one.cells(by_source) for one in fields)]
    return (dict(zip(names, values, strict=True)) for values in zip(*cells, strict=True))


def _from_difference(new: str, old: str) -> tuple[str, str]:
    """Two long texts, from just before they part."""
    same = next((place for place, pair in enumerate(zip(new, old, strict=False)) if pair[0] != pair[1]), None)
    start = (min(len(new), len(old)) if same is None else same) - 20
    return (f"…{new[start:]}", f"…{old[start:]}") if start > 20 else (new, old)
