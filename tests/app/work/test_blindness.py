"""Promise 1: before the lock, no byte sent to an annotator depends on gold, a model's output or another's answer."""

import re

import pytest

from annotation.models import Item, Kind, Label, Prediction
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, add_verdicts

PATHS = [
    "",
    "overview/",
    *(f"{stage}/{n}/{end}" for stage in ("label", "review") for n in (1, 2, 3, 9) for end in ("", "prompt/")),
]


def everything_sent(person):
    responses = [person.get(path) for path in PATHS] + [person.label(1), person.post("review/1/", contradicts="no")]
    return [(r.status_code, sorted(r.headers), re.sub(r"\b\w{64}\b", "CSRF", r.text)) for r in responses]


@pytest.mark.parametrize("labelled", [2, 4])
def test_nothing_sent_changes_when_everything_secret_does(study, annotator, labelled):
    study.show_verdicts = True
    study.save()
    add_items(study, 4)
    add_run(study)
    other = Annotator(add_member(study, "other"))
    other.label_all()
    other.lock()
    ann = Annotator(annotator)
    ann.label_all(limit=labelled)
    before = everything_sent(ann)

    for item in Item.objects.all():
        item.gold, item.key = {"no": "yes", "yes": "no"}[item.gold], f"renamed-{item.key}"
        item.meta, item.extra, item.votes = {"answer": "yes"}, {"explanation": "It is yes."}, {"family": "yes"}
        item.save()
    Prediction.objects.update(value="yes", confidence="low", rationale="Changed.")
    add_verdicts(Prediction.objects.all(), verdict="contradicted", judge_model="j", judge_contradicts=True)
    Label.objects.filter(member=other.member).update(answers={"label": "no", "confidence": "low"}, comment="Changed.")

    assert everything_sent(ann) == before


def test_an_attention_check_looks_like_any_item(study, annotator):
    add_items(study, 3)
    ann = Annotator(annotator)
    ann.label_all(limit=2)
    before = everything_sent(ann)
    Item.objects.update(kind=Kind.CHECK)
    assert everything_sent(ann) == before


def test_a_locked_round_reveals_nothing_of_the_next_and_never_gold(study, annotator):
    study.round_size = 2
    study.save()
    add_items(study, 4)
    add_run(study)
    ann = Annotator(annotator)
    locked = ann.label_all()
    ann.lock()
    ann.review_all()
    before = everything_sent(ann)
    Prediction.objects.exclude(item__key__in=locked).update(value="yes", rationale="Changed.")
    Item.objects.update(gold=None)
    assert everything_sent(ann) == before


def test_staff_who_have_seen_answers_are_marked_when_they_label(study, researcher):
    add_items(study, 2)
    res = Annotator(researcher)
    res.start()
    res.label(1)
    res.client.get(f"{study.url}items/")
    res.label(2)
    assert list(Label.objects.order_by("position").values_list("blind", flat=True)) == [True, False]
