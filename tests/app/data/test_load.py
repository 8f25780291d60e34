import io

import pytest
from django.core.management import call_command
from django.db import connection

from annolect.errors import UserError
from annotation.models import Item, Label, Prediction, Review, Study
from annotation.models.expressions import AnswerText
from annotation.models.studies import UNLIMITED
from annotation.services.data.loading import files_load, items_load
from tests.app.data.loads import ITEMS, load, many_items


def labels():
    return sorted(Label.objects.counted().values_list("item__key", "member__pseudonym", AnswerText("label")))


def test_items_load_with_their_meta(study):
    loaded = load(study, ITEMS)
    assert loaded.lines == ["Items: 2 new, 0 unchanged, 0 conflicting"]
    assert list(Item.objects.counted().order_by("pk").values_list("key", "prompt", "options", "gold", "meta")) == [
        ("a", "Is A?", ["yes", "no"], "yes", {"topic": "news"}),
        ("b", "Is B?", ["yes", "no"], "no", {"topic": "sport"}),
    ]
    assert [(batch.name, batch.size, batch.state) for batch in study.batches.all()] == [("file1.csv", 2, "open")]


def test_dicts_load_with_votes_from_their_evidence(study):
    evidence = {"family": [{"name": "A", "value": "1"}], "area": [{"name": "B", "value": "0"}] * 2}
    items_load(study, iter([{"id": "a", "question": "Q?", "evidence": evidence, "options": ["0", "1"]}]), name="drawn")
    assert Item.objects.get().votes == {"family": "1", "area": "0", "neighbours": "0"}


def test_one_file_holds_items_predictions_labels_and_reviews(study):
    load(
        study,
        "id,text,gold,llm_answer,llm_confidence,llm_rationale,annotator,answer,confidence,contradicts,topic,browser\n"
        "a,Is A?,yes,no,High,Because.,ana,yes,low,yes,news,firefox\n"
        "a,Is A?,yes,no,High,Because.,ben,no,,no,news,safari\n",
        run="gpt",
    )
    assert labels() == [("a", "ana", "yes"), ("a", "ben", "no")]
    assert Item.objects.get().meta == {"topic": "news"}
    prediction = Prediction.objects.get()
    assert (prediction.run.name, prediction.value, prediction.confidence) == ("gpt", "no", "high")
    assert prediction.run.for_review
    assert sorted(prediction.reviews.values_list("member__pseudonym", "answers__contradicts")) == [
        ("ana", True),
        ("ben", False),
    ]


def test_files_load_together_in_any_order(study):
    load(study, "item,rater,contradicts\na,ana,no", "item,value\na,YES\nb,", "item,ana,ben\na,yes,no\nb,no,", ITEMS)
    assert labels() == [("a", "ana", "yes"), ("a", "ben", "no"), ("b", "ana", "no")]
    assert sorted(Prediction.objects.values_list("run__name", "status", "value")) == [
        ("file2", "missing", None),
        ("file2", "ok", "yes"),
    ]
    assert Review.objects.get().prediction.item.key == "a"


def test_a_label_studio_export(study):
    def result(**choices):
        return [{"from_name": name, "type": "choices", "value": {"choices": [c]}} for name, c in choices.items()]

    annotations = [
        {"completed_by": 3, "lead_time": 4.5, "result": result(sentiment="Good", confidence="high")},
        {"completed_by": {"id": 4, "email": "ben@example.org"}, "result": result(sentiment="Bad")},
        {"completed_by": 5, "was_cancelled": True, "result": []},
    ]
    predictions = [{"model_version": "v1", "score": 0.8, "result": result(sentiment="Bad")}]
    tasks = [
        {"id": 11, "data": {"review": "Fine film."}, "annotations": annotations, "predictions": predictions},
        {"id": 12, "data": {"review": "Dull."}, "annotations": [], "predictions": [7], "project": 1},
    ]
    load(study, tasks)
    assert labels() == [("11", "user-3", "Good"), ("11", "user-4", "Bad")]
    assert Label.objects.values_list("answers__confidence", "seconds").get(answers__label="Good") == ("high", 4.5)
    assert Prediction.objects.values_list("run__name", "value", "probability").get() == ("v1", "Bad", 0.8)
    assert Item.objects.values_list("prompt", "options").get(key="12") == ("Dull.", ["Bad", "Good"])

    annotations[0]["result"] += result(genre="Drama")
    with pytest.raises(UserError, match=r"several choices.*--map label=NAME"):
        load(study, tasks)
    assert load(study, tasks, mapping={"label": "sentiment"}).counts["labels"]["unchanged"] == 3


def test_loading_again_changes_nothing(study):
    content = many_items(30)
    load(study, content)
    again = load(study, content + "z,Is z?,0,ana,0\n")
    assert again.lines == ["Items: 1 new, 30 unchanged, 0 conflicting", "Labels: 1 new, 30 unchanged, 0 conflicting"]
    assert load(study, content).batches == []
    assert (Item.objects.count(), Label.objects.count(), study.batches.count()) == (31, 31, 2)


CHANGED = ITEMS.replace("Is B?", "Is it B?") + "c,Is C?,yes|no,no,news\n"


def test_a_conflict_stops_the_load_and_is_counted(study):
    load(study, ITEMS)
    with pytest.raises(UserError) as caught:
        load(study, CHANGED)
    assert "Items: 1 new, 1 unchanged, 1 conflicting" in str(caught.value)
    assert 'row 3, column "prompt": the file has "Is it B?" for item "b", and the study has "Is B?"' in str(
        caught.value
    )
    assert Item.objects.count() == 2


@pytest.mark.parametrize(("conflicts", "prompt"), [("keep", "Is B?"), ("replace", "Is it B?")])
def test_the_user_settles_conflicts(study, conflicts, prompt):
    load(study, ITEMS)
    load(study, CHANGED, conflicts=conflicts)
    assert (Item.objects.count(), Item.objects.get(key="b").prompt) == (3, prompt)


def test_what_was_answered_is_never_replaced_but_gold_may_be(study):
    load(study, ITEMS, "item,rater,label\nb,ana,no")
    with pytest.raises(UserError, match="the item has labels"):
        load(study, CHANGED, conflicts="replace")
    with pytest.raises(UserError, match="a person's label is never replaced"):
        load(study, "item,rater,label\nb,ana,yes", conflicts="replace")
    load(study, "id,gold,level\nb,yes,hard", conflicts="replace")
    item = Item.objects.get(key="b")
    assert (item.prompt, item.gold, item.meta) == ("Is B?", "yes", {"topic": "sport", "level": "hard"})


def test_a_load_says_whether_its_run_will_be_reviewed(study):
    first = load(study, ITEMS, "item,value,rationale\na,yes,So.", run="one")
    second = load(study, "item,value,rationale\na,no,Hm.", run="two")
    assert first.notices == ['People will review the rationales of "one".']
    assert second.notices == ['Nobody reviews the run "two" yet. Choose it under Runs.']


def test_a_failed_prediction_yields_to_its_retry(study):
    load(study, ITEMS, "item,run,status,value\na,m,refused,\nb,m,cut,\nb,m,ok,no")
    load(study, "item,run,status,value\na,m,ok,yes")
    assert sorted(Prediction.objects.values_list("status", "value")) == [("ok", "no"), ("ok", "yes")]


def test_a_prediction_outside_the_options_is_refused_or_a_failure(study):
    with pytest.raises(UserError, match="--invalid-as-failed"):
        load(study, ITEMS, "item,prediction\na,maybe")
    load(study, ITEMS, "item,prediction\na,maybe", invalid_as_failed=True)
    assert Prediction.objects.values_list("status", "value", "raw").get() == ("invalid", None, "maybe")


def test_repeats_and_blanks_are_reported_and_never_counted(study):
    loaded = load(study, "item,rater,label\na,ana,x\na,ana,y\na,ana,x\na,ben,y\na,cy,")
    assert labels() == [("a", "ana", "x"), ("a", "ben", "y")]
    assert "2 repeated rows" in loaded.notices[0]
    assert "1 blank label" in loaded.notices[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,rater,label\na,ana,yes\nb,ana,banana", 'row 3, column "label": "banana" is not one of'),
        ("item,rater,label\na,ana,yes\ntypo,ana,no", 'row 3, column "item": "typo" is no item of this study'),
        ("item,rater,label,confidence\na,ana,yes,5", "leave it out with --map confidence="),
        ("item,rater,label\na,rater-1,yes", "is a person in this study"),
        ("item,rater,run,contradicts\na,ana,gpt,yes", 'the run "gpt" has no prediction'),
    ],
)
def test_a_fault_anywhere_loads_nothing(study, annotator, content, message):
    load(study, ITEMS)
    with pytest.raises(UserError) as caught:
        load(study, "id,prompt,options\nc,Is C?,yes|no", content)
    assert message in str(caught.value)
    assert (Item.objects.count(), Label.objects.count(), study.members.count(), study.batches.count()) == (2, 0, 1, 1)


def test_na_is_an_answer_until_the_user_says_otherwise(study):
    content = "item,rater,label,confidence\na,ana,x,NA\na,ben,NA,NA\nb,Ben,y,low\nSource: our pilot\n"
    notices = "\n".join(load(study, content, dry_run=True).notices)
    assert '"NA" counts as an answer' in notices
    assert 'names are alike: "Ben", "ben"' in notices
    load(study, content, missing=["NA"])
    assert labels() == [("a", "ana", "x"), ("b", "Ben", "y")]
    assert list(Item.objects.values_list("options", flat=True)) == [["x", "y"]] * 2


def test_loaded_labels_take_up_places(study):
    study.labels_per_item = 3
    study.save()
    load(study, ITEMS, "item,rater,label\na,ana,yes")
    load(study, "item,rater,label\na,ben,yes\nb,ben,no")
    assert dict(Item.objects.values_list("key", "places")) == {"a": 1, "b": 2}


def test_practice_items_need_gold_and_keep_their_feedback(study):
    with pytest.raises(UserError, match="need gold"):
        load(study, "id,prompt,options\np,P?,x|y", kind="practice")
    load(study, "id,prompt,options,answer,explanation\np,P?,x|y,y,Since y.", kind="practice")
    item = Item.objects.get()
    assert (item.kind, item.gold, item.places, item.extra) == ("practice", "y", UNLIMITED, {"explanation": "Since y."})


def test_items_keep_the_files_order(study):
    load(study, many_items(900))
    assert list(Label.objects.order_by("item_id").values_list("item__key", flat=True)) == [f"i{n}" for n in range(900)]


def command(*arguments):
    call_command("load", *map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()


def test_the_command_makes_the_study_only_for_a_sound_load(db, tmp_path):
    (path := tmp_path / "f.csv").write_text("no,story\n1,It was a dark night.\n")
    with pytest.raises(UserError, match=r'no column "plot"'):
        command("new", path, "--map", "prompt=plot")
    arguments = ["new", path, "--map", "id=no", "--map", "prompt=Story", "--options", "good,bad"]
    assert "1 new" in command(*arguments, "--dry-run")
    assert not Study.objects.exists()
    command(*arguments)
    assert Item.objects.values_list("study__name", "key", "options").get() == ("new", "1", ["good", "bad"])


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("anaesthetists", 225),
        ("bluebirds", 4212),
        ("cebab_aspects_humans", 4032),
        ("gpt3_explanations_commonsenseqa", 3750),
        ("xsum_factuality", 5564),
    ],
)
def test_real_ratings_load_as_they_are(db, data_dir, name, count):
    command("real", data_dir / "ratings" / f"{name}.csv")
    assert Label.objects.counted().count() == count


def test_real_predictions_load_as_they_are(db, data_dir):
    command("real", data_dir / "icl-paper" / "llama70b_predictions.jsonl")
    rows = Prediction.objects.counted().values_list("value", "item__gold")
    assert sum(value == gold for value, gold in rows) / len(rows) == pytest.approx(0.97477, abs=1e-5)
    assert Item.objects.filter(meta__resource_group="lrl").count() == 2233


def test_a_huge_number_loads_again_unchanged(study):
    items = [{"id": "a", "prompt": "A?", "options": ["x", "y"], "meta": {"flops": 3.1e23, "all": [1e300]}}]
    load(study, items)
    assert load(study, items).lines == ["Items: 0 new, 1 unchanged, 0 conflicting"]
    assert Item.objects.get().meta == items[0]["meta"]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL plans by statistics")
def test_the_planner_learns_of_a_large_load(study):
    load(study, many_items(3000))
    with connection.cursor() as cursor:
        cursor.execute("SELECT reltuples FROM pg_class WHERE relname IN ('annotation_item', 'annotation_label')")
        assert cursor.fetchall() == [(3000,), (3000,)]


def test_a_rater_who_first_appears_far_down_a_wide_table_is_not_taken_for_meta(study):
    rows = [{"item": n, "ana": n % 2, "ben" if n < 1000 else "cy": 1} for n in range(1001)]
    with pytest.raises(UserError, match='row 1001, column "cy": is in none of the first 1,000 rows'):
        load(study, rows)
    rows[0]["cy"] = None
    assert load(study, rows).counts["labels"]["new"] == 2002


def test_new_options_do_not_put_an_item_without_text_into_the_pool(study):
    load(study, "id,options,gold\na,x|y,x")
    load(study, "id,options\na,x|y|z", conflicts="replace")
    assert Item.objects.values_list("options", "places").get() == (["x", "y", "z"], 0)


def test_a_file_whose_name_is_not_utf8_loads(study, tmp_path):
    (path := tmp_path / "f").write_text("item,prediction\na,yes\nb,no")
    files_load(study, [("caf\udce9.csv", path)])
    assert (study.batches.get().name, study.runs.get().name) == ("caf.csv", "caf")


PREDICTION = "item,run,value,probability,rationale\na,m,yes,0.9,Is so.\n"
REVIEW = {"item": "a", "run": "m", "rater": "ana", "contradicts": True, "kinds": ["x", "y"], "spans": [[0, 2], [3, 6]]}


def test_a_changed_probability_is_a_conflict_and_replacing_it_keeps_the_rationale(study):
    load(study, ITEMS, PREDICTION)
    changed = "item,run,value,probability\na,m,yes,0.6\n"
    with pytest.raises(UserError, match=r'"probability": the file has "0.6" for item "a", and the study has "0.9"'):
        load(study, changed)
    assert load(study, changed, conflicts="replace").counts["predictions"]["replaced"] == 1
    assert Prediction.objects.values_list("probability", "rationale").get() == (0.6, "Is so.")


@pytest.mark.parametrize("change", [{"kinds": ["x"]}, {"kinds": []}, {"spans": [[0, 1]]}, {"spans": []}])
def test_changed_kinds_or_spans_are_a_conflict(study, change):
    load(study, ITEMS, PREDICTION, [REVIEW])
    assert load(study, [REVIEW | change], conflicts="keep").counts["reviews"]["conflicting"] == 1
    with pytest.raises(UserError, match="never replaced"):
        load(study, [REVIEW | change], conflicts="replace")


def test_the_order_of_kinds_and_spans_is_no_change(study):
    load(study, ITEMS, PREDICTION, [REVIEW])
    reordered = REVIEW | {"kinds": ["y", "x"], "spans": [[3, 6], [0, 2]]}
    assert load(study, [reordered]).counts["reviews"]["unchanged"] == 1


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("span", "message"),
    [([500, 3], "must start before"), ([2, 2], "must start before"), ([0, 7], "which has 6 characters")],
)
def test_a_span_lies_within_its_rationale(study, stored, span, message):
    if stored:
        load(study, ITEMS, PREDICTION)
    with pytest.raises(UserError, match=message):
        load(study, ITEMS, PREDICTION, [REVIEW | {"spans": [span]}])
