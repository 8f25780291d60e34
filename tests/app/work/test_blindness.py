"""Promise 1: before the lock, no byte sent to an annotator depends on gold, a model's output or another's answer."""

import random
import re

import pytest

from annotation.models import Item, Kind, Label, Prediction, Run
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, add_verdicts
from tests.every_question import QUESTIONS, answer_everything, turn_over

PATHS = [
    "",
    "overview/",
    *(f"{stage}/{n}/{end}" for stage in ("label", "review") for n in (1, 2, 3, 9) for end in ("", "prompt/")),
    *(f"review/{n}/aids/" for n in (1, 2, 3)),
]
BLOCKS = [
    {"type": "text", "text": "Because it is so."},
    {"type": "table", "rows": [{"number": 1, "odd": True}]},
    {"type": "data", "data": {"numbers": [1, 2]}},
    {"type": "chat", "messages": [{"role": "user", "content": "Is it odd?"}]},
    {"type": "typology", "family": [{"name": "Finnish", "value": "yes"}]},
]


def turn_over_all(member):
    for answer in [*member.labels.all(), *member.reviews.all()]:
        answer.answers, answer.comment = turn_over(answer.answers), "Changed."
        answer.save()


def everything_sent(person):
    responses = [person.get(path) for path in PATHS] + [person.label(1), person.post("review/1/", contradicts="no")]
    return [(r.status_code, sorted(r.headers), re.sub(r"\b\w{64}\b", "CSRF", r.text)) for r in responses]


@pytest.mark.parametrize("labelled", [2, 4])
def test_nothing_sent_changes_when_everything_secret_does(study, annotator, labelled):
    study.show_verdicts, study.questions = True, dict(QUESTIONS.definition)
    study.save()
    add_items(study, 4, evidence=BLOCKS)
    add_run(study)
    add_run(study, "second")
    other = Annotator(add_member(study, "other"))
    answer_everything(other, random.Random(0))
    ann = Annotator(annotator)
    ann.label_all(limit=labelled)
    before = everything_sent(ann)

    for item in Item.objects.all():
        item.gold, item.key = {"no": "yes", "yes": "no"}[item.gold], f"renamed-{item.key}"
        item.meta, item.extra, item.votes = {"answer": "yes"}, {"explanation": "It is yes."}, {"family": "yes"}
        item.save()
    Prediction.objects.update(value="yes", confidence="low", rationale="Changed.")
    add_verdicts(Prediction.objects.all(), verdict="contradicted", judge_model="j", judge_contradicts=True)
    turn_over_all(other.member)

    assert everything_sent(ann) == before


def test_a_reviewer_is_told_nothing_of_runs_gold_judges_or_others_answers(study, annotator):
    study.questions = dict(QUESTIONS.definition)
    study.save()
    add_items(study, 1, evidence=BLOCKS)
    add_run(study)
    add_run(study, "second")
    other, ann = Annotator(add_member(study, "other")), Annotator(annotator)
    answer_everything(other, random.Random(0))
    answer_everything(ann, random.Random(1))
    before = everything_sent(ann)
    assert sum('name="better"' in text for *_, text in before) == 1

    for run in Run.objects.all():
        Run.objects.filter(pk=run.pk).update(name=f"renamed-{run.name}", display_name="A large model")
    Item.objects.update(gold="yes", meta={"answer": "yes"})
    add_verdicts(Prediction.objects.all(), verdict="contradicted", judge_model="j", judge_contradicts=True)
    turn_over_all(other.member)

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
