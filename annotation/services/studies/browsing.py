"""Finding items.

A text index would slow every load, so a search reads the items in order, a window at a time, and hands back what it has
when its time is up, with a cursor to go on from. No request then waits on the size of the study.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count, Exists, Func, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Left

from annolect.errors import UserError
from annolect.evidence import Evidence, facts_of_line
from annotation.models import Batch, Item, Kind, Label, Prediction, Review, State, Study
from annotation.models.expressions import finds_any_fault, item_answer
from annotation.models.judges import finding_faults
from annotation.models.people import Adjudication
from annotation.services.data.batches import batches_of

PAGE = 50
WINDOW = 5000
BUDGET = 0.2  # seconds
SHOW = {
    "labelled": "Labelled",
    "unlabelled": "Not labelled yet",
    "disputed": "Disputed",
    "unsettled": "Disputed, not adjudicated",
    "adjudicated": "Adjudicated",
    "against-gold": "A label differs from gold",
    "reviewed": "Reviewed",
    "unreviewed": "Not reviewed yet",
    "skipped": "Skipped by someone",
    "commented": "Has a comment",
    "contradicted": "A fault was found in an output",
}


def filters_offered(study: Study) -> dict[str, str]:
    """Those of SHOW that can match anything with the study's questions."""
    questions = study.questionnaire
    needs = dict.fromkeys(["labelled", "unlabelled"], bool(questions.label))
    needs |= dict.fromkeys(["disputed", "unsettled", "adjudicated", "against-gold"], bool(questions.main))
    needs |= dict.fromkeys(["reviewed", "unreviewed", "contradicted"], bool(questions.review))
    return {name: title for name, title in SHOW.items() if needs.get(name, True)}


class Cursor(NamedTuple):
    """The last item looked at. Items come by batch, then in the order of their file."""

    batch: int = 0
    item: int = 0

    def __str__(self) -> str:
        return f"{self.batch}-{self.item}"

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        parts = text.split("-") if text else ["0", "0"]
        if len(parts) != 2 or not all(part.isdecimal() and len(part) < 19 for part in parts):
            raise UserError("That is not a place in the list of items. Start from the first page.")
        return cls(*map(int, parts))


@dataclass(frozen=True)
class Filters:
    search: str = ""  # in the id, the question, the prompt and meta
    batch: int | None = None
    show: str = ""  # a key of SHOW
    field: str = ""  # of meta, which must have `value`
    value: str = ""


@dataclass
class Row:
    pk: int
    key: str
    batch: Batch
    text: str
    gold: str | None
    adjudicated: str | None
    labels: Counter[str]
    reviews: int  # of all its outputs and pairs
    names: dict[str, str]  # of options that do not name themselves, such as 0 and 1


class Page(NamedTuple):
    rows: list[Row]
    cursor: Cursor | None  # None when every item has been looked at
    searched: int  # items passed over in windows that were read to their end


class _Entry(Func):
    """A JSON object's entry, as text. Django's key lookups take 2020 for an index, and on SQLite miss größe."""

    function, output_field = "jsonb_extract_path_text", TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        text = "CASE WHEN type IN ('true', 'false') THEN type ELSE CAST(value AS TEXT) END"
        template = f"(SELECT {text} FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") AS entry WHERE entry.key = ")


def item_keyed(study: Study, key: str) -> Item:
    if item := study.items.visible().filter(key=key).first():
        return item
    raise UserError(f"{study.name} has no item with the id {key!r}.")


def batches_with_items(study: Study) -> QuerySet[Batch]:
    return batches_of(study).filter(size__gt=0)


def meta_fields(study: Study) -> list[str]:
    """The meta fields of each batch's first item."""
    metas = (batch.items.values_list("meta", flat=True).first() for batch in batches_with_items(study))
    return sorted({name for meta in metas for name in meta or ()})


def items_find(
    study: Study, filters: Filters, after: Cursor | None = None, *, limit: int = PAGE, budget: float = BUDGET
) -> Page:
    """Up to `limit` matching items after the cursor; fewer, with a cursor, if `budget` seconds ran out first."""
    deadline, matching = time.monotonic() + budget, _matching(study, filters)
    found: list[Cursor] = []
    searched = 0
    for start, end, size in _windows(study, filters.batch, after or Cursor()):
        if searched and time.monotonic() > deadline:
            return Page(_rows(study, found), start, searched)
        window = matching.filter(batch=start.batch, pk__gt=start.item, pk__lte=end).order_by("pk")
        found += [Cursor(start.batch, pk) for pk in window.values_list("pk", flat=True)[: limit + 1 - len(found)]]
        if len(found) > limit:
            return Page(_rows(study, found[:limit]), found[limit - 1], searched)
        searched += size
    return Page(_rows(study, found), None, searched)


def _windows(study: Study, only: int | None, after: Cursor) -> Iterator[tuple[Cursor, int, int]]:
    """Stretches of one batch: where each starts, its last item, and its size."""
    batches = batches_with_items(study).filter(pk__gte=after.batch)
    for batch in batches.filter(pk=only) if only else batches:
        start = Cursor(batch.pk, after.item if batch.pk == after.batch else 0)
        while ids := list(batch.items.filter(pk__gt=start.item).order_by("pk").values_list("pk", flat=True)[:WINDOW]):
            yield start, ids[-1], len(ids)
            start = Cursor(batch.pk, ids[-1])


def _matching(study: Study, filters: Filters) -> QuerySet[Item]:
    items = Item.objects.all()
    if filters.field and filters.value:
        items = items.alias(slice=_Entry("meta", Value(filters.field))).filter(slice=filters.value)
    if filters.show:
        items = items.filter(_shown(study, filters.show))
    if text := filters.search:
        # SQLite folds the case of ASCII letters only.
        spellings = {text} if text.isascii() else {text, text.lower(), text.upper(), text.capitalize(), text.title()}
        columns = ("key", "question", "prompt", "meta_text")
        anywhere = Q(*((f"{name}__icontains", one) for name in columns for one in spellings), _connector=Q.OR)
        items = items.alias(meta_text=Cast("meta", TextField())).filter(anywhere)
    return items


def _shown(study: Study, show: str) -> Q:
    if show not in SHOW:
        raise UserError(f"Items can be shown by: {', '.join(SHOW)}.")
    answers = Label.objects.visible().filter(item=OuterRef("pk"))
    labels = answers.filter(state=State.DONE, member__excluded=False).alias(value=item_answer(study.questionnaire))
    split = (
        labels.values("item")
        .annotate(values=Count(item_answer(study.questionnaire), distinct=True))
        .filter(values__gt=1)
    )
    disputed = Q(Exists(split)) & Q(kind=Kind.REGULAR)
    adjudicated = Q(Exists(Adjudication.objects.filter(item=OuterRef("pk"))))
    reviews = Review.objects.visible().filter(prediction__item=OuterRef("pk"))
    reviewed = Q(Exists(reviews.filter(state=State.DONE, member__excluded=False)))
    skips, comments = Q(state=State.SKIPPED), Q(state=State.DONE) & ~Q(comment="")
    predictions = Prediction.objects.visible().filter(item=OuterRef("pk"))
    objections = Review.objects.counted().filter(
        finds_any_fault(study.questionnaire), prediction=OuterRef("pk"), planted=""
    )
    flags = finding_faults(study.questionnaire).visible().filter(prediction=OuterRef("pk"))
    doubted = Q(Exists(flags)) | Q(Exists(objections))
    return {
        "labelled": Q(Exists(labels)),
        "unlabelled": ~Q(Exists(labels)),
        "disputed": disputed,
        "unsettled": disputed & ~adjudicated,
        "adjudicated": adjudicated,
        "against-gold": Q(Exists(labels.exclude(value=OuterRef("gold")))) & Q(gold__isnull=False),
        "reviewed": reviewed,
        "unreviewed": ~reviewed,
        "skipped": Q(Exists(answers.filter(skips))) | Q(Exists(reviews.filter(skips))),
        "commented": Q(Exists(answers.filter(comments))) | Q(Exists(reviews.filter(comments))),
        "contradicted": Q(Exists(predictions.filter(doubted))),
    }[show]


def _rows(study: Study, found: list[Cursor]) -> list[Row]:
    ids = [cursor.item for cursor in found]
    batches = study.batches.in_bulk({cursor.batch for cursor in found})
    tallies: dict[int, Counter[str]] = defaultdict(Counter)
    labels = Label.objects.visible().filter(item__in=ids, state=State.DONE, member__excluded=False)
    for item, value in labels.values_list("item", item_answer(study.questionnaire)):
        if value is not None:
            tallies[item][value] += 1
    given = Review.objects.visible().filter(prediction__item__in=ids, state=State.DONE, member__excluded=False)
    reviews = Counter(given.values_list("prediction__item", flat=True))
    items = Item.objects.filter(pk__in=ids).order_by("batch", "pk")
    texts = (Left("question", 200), Left("prompt", 200))
    rows = items.values_list("pk", "key", "batch", *texts, "gold", "adjudication__value", "evidence")
    return [
        Row(pk, key, batches[batch], question or prompt, gold, settled, tallies[pk], reviews[pk], _names(evidence))
        for pk, key, batch, question, prompt, gold, settled, evidence in rows
    ]


def _names(evidence: Evidence | None) -> dict[str, str]:
    return facts_of_line({"evidence": evidence}).names


def item_labels(item: Item) -> QuerySet[Label]:
    """Everyone's answers and skips, excluded people's too, with their earlier versions."""
    labels = item.labels.visible().filter(state__in=(State.DONE, State.SKIPPED))
    return labels.select_related("member").prefetch_related("revisions").order_by("member")
