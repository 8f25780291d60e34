"""Answers find their items and options, and what was not read is said."""

import pytest

from annolect.errors import UserError
from annotation.models import Item, Prediction, Study
from tests.app.data.loads import ITEMS, load

NO_IDS = "text;options\nIs A?;yes|no\nIs B?;yes|no\n"
BY_TEXT = "text;prediction;rationale\nIs  A?;no;So.\nIs B?;yes;Hm.\n"


def values():
    return list(Prediction.objects.order_by("item__prompt").values_list("item__prompt", "status", "value"))


@pytest.mark.parametrize("items", [NO_IDS, ITEMS])
@pytest.mark.parametrize("together", [False, True])
def test_predictions_with_no_id_find_their_items_by_text(study, items, together):
    for files in [(BY_TEXT, items)] if together else [(items,), (BY_TEXT,)]:
        load(study, *files, run="m")
    assert values() == [("Is A?", "ok", "no"), ("Is B?", "ok", "yes")]
    assert load(study, BY_TEXT, run="m").batches == []
    assert Item.objects.count() == 2


def test_a_question_alone_finds_the_item_that_has_a_passage_too(study):
    load(study, "id,passage,question,options\na,It rained.,Wet?,yes|no")
    load(study, "question,ana,ben\nWet?,yes,no", table="labels")
    assert Item.objects.get().labels.count() == 2


def test_text_that_fits_several_items_or_none_is_refused(study):
    load(study, ITEMS, "id,prompt,options\nc,Is A?,red|green")
    with pytest.raises(UserError, match=r'row 2, column "text": is the text of several items: "a", "c"'):
        load(study, BY_TEXT)
    with pytest.raises(UserError, match=r'row 3, column "text": is the text of no item'):
        load(study, "text,prediction\nIs B?,no\nIs b?,no")
    load(study, "text,options,prediction\nIs A?,red|green,red")
    assert Prediction.objects.get().item.key == "c"


def test_a_file_of_texts_and_predictions_can_grow(study):
    load(study, BY_TEXT, run="m")
    assert load(study, BY_TEXT + "Is C?;no;Well.\n", run="m").counts["items"] == {
        "new": 1,
        "unchanged": 2,
        "conflicting": 0,
        "replaced": 0,
    }


def test_later_predictions_use_the_letters_of_the_items_file(study):
    items = [
        {"id": "a", "prompt": "A", "options": ["wood", "iron"]},
        {"id": "b", "prompt": "B", "options": ["6", "9", "6", "12"]},
        {"id": "c", "prompt": "C", "choices": {"text": ["salt", "neon"], "label": ["1", "2"]}},
    ]
    assert "Where an option was listed twice, it is offered once: 1 row." in load(study, items).notices
    loaded = load(study, "id,prediction\na,B\nb,D\nc,2")
    assert [value for _, _, value in values()] == ["iron", "12", "neon"]
    assert loaded.notices == ['Read 3 letters in file1.csv as options, such as "B" as "iron".']
    assert load(study, items).batches == []


def test_an_ambiguous_letter_before_a_clear_one_is_a_letter_too(study):
    load(study, "id,prompt,options\na,A,O|A|B|AB\nb,B,wood|iron", "id,prediction\na,A\nb,B")
    assert [value for _, _, value in values()] == ["O", "iron"]


@pytest.mark.parametrize("statuses", [("checked", "final"), ("passed", "failed"), ("ok", "reviewed")])
def test_an_unrelated_status_turns_no_answer_into_a_failure(study, statuses):
    load(study, ITEMS, "id,prediction,status\na,yes,{}\nb,no,{}".format(*statuses))
    assert values() == [("Is A?", "ok", "yes"), ("Is B?", "ok", "no")]
    assert Prediction.objects.get(item__key="b").extra == {"status": statuses[1]}


def test_a_failure_with_a_leftover_value_stays_a_failure(study):
    load(study, ITEMS, "id,prediction,status\na,yes,ok\nb,I cannot,refused")
    assert values()[1] == ("Is B?", "refused", None)


@pytest.mark.parametrize(
    ("columns", "cells", "notice"),
    [
        ("Correct", "yes", 'No gold was read. If "Correct" holds the right answers, say so with --map gold=Correct'),
        ("Lösung", "yes", "--map gold=Lösung"),
        ("gpt4_output", "yes", "No prediction was read"),
        ("ana,ben", "yes,yes", "--map rater=ana,ben"),
        ("ratings", '"[1, 2]"', 'No label was read from "ratings"'),
    ],
)
def test_what_plainly_holds_answers_is_not_passed_over_silently(study, columns, cells, notice):
    (said,) = load(study, f"id,prompt,options,{columns}\na,A,yes|no,{cells}").notices
    assert notice in said


def test_a_models_answer_is_never_offered_as_gold(study):
    load(study, ITEMS)
    with pytest.raises(UserError) as caught:
        load(study, "id,prompt,answer\na,Is A?,no")
    assert "--as predictions" in str(caught.value) and "replace" not in str(caught.value)
    with pytest.raises(UserError, match="--conflicts replace"):
        load(study, "id,gold\na,no")
    with pytest.raises(UserError, match="--map value=llm_output"):
        load(Study(name="new"), "id,prompt,llm_output\nx,X,p\ny,Y,q\nz,Z,p")


def test_labels_that_are_sets_load_as_one_option_each(study):
    content = "item,rater,label\na,ana,x#y\na,ben,y#x\nb,ana,x"
    load(study, content)
    assert sorted(Item.objects.get(key="a").labels.values_list("answers__label", flat=True)) == ["x#y"] * 2
    assert load(study, content).batches == []
