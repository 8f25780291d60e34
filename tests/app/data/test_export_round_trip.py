"""Export then load gives the same study and the same report."""

import random
import tempfile
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from annotation.models import Item, Judgement, Label, Prediction, Review, Study
from annotation.models.people import Adjudication
from annotation.services.data.exports import SHAPES, export_rows
from annotation.services.data.loading import files_load
from annotation.services.reports.report import study_report
from annotation.tables import FORMATS, write_rows
from annotation.tables.cells import text
from annotation.tables.reading import TABLES
from evaluation.model import Table
from tests.cast import add_verdicts
from typology.record import votes

AWKWARD = [
    "NA",
    "None",
    "nan",
    "007",
    "1.0",
    "1",
    "=1+1",
    "-ing'",
    "'=x'",
    "a,b",
    "a;b|c",
    'say "x"',
    "a\nb",
    "[1]",
    "id",
    "TRUE",
]
texts = (st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)).map(
    text
)
words = st.lists(texts.filter(bool), min_size=6, max_size=9, unique=True)
names = (f"s{number}" for number in count())
ANSWER = "member__excluded member__exclusion_reason state comment seconds saved round by_suspicion"
STORED = {
    (Item, "study"): "key kind batch__name prompt system question evidence votes options gold meta extra "
    "adjudication__value",
    (Label, "item__study"): f"item__key member__pseudonym answers blind {ANSWER}",
    (Prediction, "item__study"): "item__key run__name run__model run__backend run__configuration run__for_review value "
    "status confidence probability rationale raw error latency extra",
    (Judgement, "judge__study"): "prediction__item__key prediction__run__name judge__name judge__model status answers "
    "details",
    (
        Review,
        "prediction__item__study",
    ): f"prediction__item__key prediction__run__name member__pseudonym answers labelled planted saw_verdict {ANSWER}",
}


def make_study(words, rng, size):
    """Made without `load`, with a word from `words` wherever users' text may go."""
    study = Study.objects.create(name=next(names), title="Pilot")
    word, maybe = (lambda: rng.choice(words)), (lambda value, blank=None: rng.choice([value, value, blank]))
    options = rng.sample(words, 3)
    people = [study.members.create(pseudonym=name) for name in words[:3]]
    people.append(study.members.create(pseudonym=words[3], excluded=True, exclusion_reason=word()))
    runs = [
        study.runs.create(name=words[0], for_review=True, backend="baseline", model=word(), configuration="base"),
        study.runs.create(name=words[1]),
    ]
    batches = [study.batches.create(name=word(), kind=kind, state="open") for kind in ("regular", "practice")]

    def answer(member, **given):
        about = {"member": member, "comment": maybe(word(), ""), "seconds": maybe(rng.randrange(9999) / 100)}
        about |= {"saved": maybe(datetime(2025, 3, 1, 9, 5, tzinfo=UTC)), "round": maybe(1, 2)}
        return about | (given | {"state": "done"} if rng.random() < 0.9 else {"state": "skipped"})

    for number in range(size):
        batch = batches[number == size - 1]
        evidence = maybe({block: [{"name": word(), "value": rng.choice(options)}] for block in ("family", "area")})
        shown = {"question": word(), "evidence": evidence, "votes": votes(evidence, options)} if evidence else {}
        item = Item.objects.create(
            **{"study": study, "batch": batch, "kind": batch.kind, "shuffle": 0, "places": 1, "options": options},
            **(shown or {"prompt": word(), "system": maybe(word(), "")}),
            key=words[number] if number < len(words) else f"item {number}",
            gold=maybe(rng.choice(options), None if batch.kind == "regular" else options[0]),
            meta={"topic": rng.choice(words[:2])},
            extra=maybe({"explanation": word(), "n": [1, 2.5]}, {}),
        )
        if rng.random() < 0.2:
            Adjudication.objects.create(item=item, value=rng.choice(options))
        for member in people if not number else rng.sample(people, 3):
            given = {
                "answers": {"label": rng.choice(options)} | maybe({"confidence": rng.choice(["low", "high"])}, {}),
                "blind": maybe(True, False),
            }
            Label.objects.create(item=item, **answer(member, **given))
        for run in runs:
            made = {
                "value": rng.choice(options),
                "confidence": "medium",
                "probability": maybe(0.625),
                "rationale": word(),
            }
            failed = {"status": "refused", "raw": word(), "error": word(), "input_tokens": 12, "latency": 0.25}
            prediction = run.predictions.create(item=item, extra=maybe({"seed": 1}, {}), **maybe(made, failed))
            judged = {"judge_model": "j", "judge_name": maybe("", "strict"), "judge_contradicts": maybe(True, False)}
            add_verdicts([prediction] if prediction.value else [], verdict="unchecked", claims=maybe([]), **judged)
            for member in rng.sample(people, 2) if prediction.value else ():
                said = {"contradicts": True, "kinds": [rng.choice(study.fault_kinds)], "spans": [[0, 1]]}
                given = {"answers": maybe(said, {"contradicts": False}), "labelled": maybe(False)}
                Review.objects.create(prediction=prediction, **answer(member, planted=maybe("", word()), **given))
    Judgement.objects.filter(judge__study=study).update(batch=batches[0])
    Judgement.objects.filter(judge__study=study, details={}).update(details=None)
    return study


def stored(study):
    return [
        sorted(model.objects.filter(**{path: study}).values_list(*fields.split()), key=lambda row: str(row[:3]))
        for (model, path), fields in STORED.items()
    ]


def tables(report):
    return [block for block in report.blocks() if isinstance(block, Table)]


def through_files(study, format, shape):
    copy = Study.objects.create(name=next(names), title=study.title, questions=study.questions)
    with tempfile.TemporaryDirectory() as folder:
        files = [(table, Path(folder, f"{table}.{format}")) for table in TABLES]
        for table, path in files:
            write_rows(path, *export_rows(study, table, shape=shape))
        files_load(copy, files)
        assert files_load(study, files).batches == []
    return copy


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=5, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(words=words, seed=st.integers(0, 10**6), size=st.integers(1, 5))
def test_the_same_study(db, format, shape, words, seed, size):
    study = make_study(words, random.Random(seed), size)
    for copied, own in zip(stored(through_files(study, format, shape)), stored(study), strict=True):
        assert copied == own


@pytest.mark.parametrize(("format", "shape"), [("csv", "long"), ("xlsx", "wide")])
def test_the_same_report(db, format, shape):
    study = make_study(AWKWARD, random.Random(1), 30)
    first, second = (study_report(one) for one in (study, through_files(study, format, shape)))
    assert first.counts["labels"] > 40
    assert (first.summary, first.cautions, first.methods) == (second.summary, second.cautions, second.methods)
    assert tables(first) == tables(second)
