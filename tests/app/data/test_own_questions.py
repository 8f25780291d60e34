"""Loading and exporting in studies that have questions of their own."""

import pytest

from annolect.errors import UserError
from annolect.evidence import facts_of_line
from annolect.questions.toml import preset
from annotation.models import Item, Label, Prediction, Review
from annotation.models.studies import UNLIMITED
from annotation.services.data.exports import export_rows
from annotation.services.work.capacity import places_recount
from annotation.tables import write_rows
from annotation.tables.records.contents import read_items
from tests.app.data.loads import ITEMS, load
from tests.app.data.own_questions import BETTER, ERROR, FAITHFUL, OUTPUTS, TEXTS, asking, exported


def test_outputs_need_no_options_and_are_kept_to_the_character(own):
    assert list(own.items.values_list("options", flat=True)) == [[], []]
    stored = Prediction.objects.order_by("pk").values_list("status", "value", "rationale", "run__for_review")
    assert list(stored) == [("ok", None, " One. Two.", True), ("ok", None, "Three.\r\nFour.", True)]
    assert load(own, OUTPUTS.replace(", One", ",One")).counts["predictions"]["unchanged"] == 2


def test_a_space_after_every_comma_is_no_part_of_an_output(db):
    load(asking(FAITHFUL), TEXTS, "item, run, output\na, m, One.\n")
    assert Prediction.objects.get().rationale == "One."


def test_steps_alone_are_the_lines_of_the_rationale(own):
    load(own, [{"item": "b", "run": "m", "steps": ["One.", "So two."]}])
    assert Prediction.objects.values_list("rationale", "steps").get(item__key="b") == (
        "One.\nSo two.",
        ["One.", "So two."],
    )


def test_columns_named_steps_and_expected_may_hold_something_else(study):
    load(study, ITEMS, "item,run,value,steps,expected\na,m,yes,3,no\n")
    assert Prediction.objects.values_list("steps", "expected", "extra").get() == (
        None,
        None,
        {"steps": "3", "expected": "no"},
    )


def test_a_result_file_of_free_text_loads_with_its_failures(db):
    made = {"run": "m", "value": None, "confidence": None, "error": "", "details": {}}
    lines = [
        made | {"item": "a", "status": "ok", "rationale": "So."},
        made | {"item": "b", "status": "cut", "rationale": ""},
    ]
    load(asking(ERROR), TEXTS, lines)
    assert list(Prediction.objects.order_by("pk").values_list("status", "rationale")) == [("ok", "So."), ("cut", "")]


@pytest.mark.parametrize("content", [TEXTS, "item,run,output\na,m,So."])
def test_the_standard_study_suggests_a_preset_for_what_has_no_options(study, content):
    if content != TEXTS:
        load(study, ITEMS)
    with pytest.raises(UserError, match="--create --preset scales"):
        load(study, content)


def test_a_questions_key_wins_only_beside_a_rater(own):
    load(own, "item,run,rater,error\na,m,ana,yes\n", "item,run,status,error\nb,m,refused,No thanks\n")
    assert Review.objects.get().answers == {"error": True}
    assert Prediction.objects.get(item__key="b").error == "No thanks"


def test_a_preference_names_a_run_and_is_stored_as_its_side(own):
    load(own, "item,run,other,rater,better\na,n,m,ana,m\na,m,n,ben,Tie\n")
    stored = Review.objects.order_by("pk").values_list("prediction__run__name", "other__run__name", "answers")
    assert list(stored) == [("n", "m", {"better": "right"}), ("m", "n", {"better": "tie"})]
    assert [(row["run"], row["other"], row["better"], row["asked"]) for row in exported(own, "reviews")] == [
        ("m", "n", "tie", ["better"]),
        ("n", "m", "m", ["better"]),
    ]


def test_an_output_that_stood_on_the_right_is_never_replaced(own):
    load(own, "item,run,other,rater,better\na,m,n,ana,m\n")
    with pytest.raises(UserError, match="a prediction that has reviews is never replaced"):
        load(own, "item,run,output\na,n,Other.\n", conflicts="replace")


def test_files_on_different_questions_are_joined(own):
    load(own, "item,run,rater,faithful\na,m,ana,2.0\n", 'item,run,rater,wrong\na,m,ana,"[0, 1]"\n')
    assert Review.objects.get().answers == {"faithful": 2, "wrong": [False, True]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"faithful": 4}, 'column "faithful": "4" is not one of "1", "2", "3"'),
        ({"wrong": [True]}, "needs an entry for each of the 2 steps, and has 1"),
        ({"error": False, "kind": "x"}, "is asked only if error is yes"),
        ({"marks": [{"start": 0, "end": 99, "kind": "Wrong"}]}, "ends beyond the rationale, which has 10"),
        ({"marks": [{"start": 0, "end": 3, "kind": "Wrong", "text": "One"}]}, 'is " On" in the rationale'),
        ({"marks": [{"start": 1, "end": 4, "kind": "Wrong", "cites": "3:0-2"}]}, 'the evidence has no part "3:0-2"'),
        ({"better": "m"}, "must name the second run in `other`"),
        ({"better": "A", "other": "n"}, '"A" is not one of "m", "n", "tie"'),
        ({"better": "m", "other": "m"}, "is the row's own run"),
        ({"better": "m", "other": "z"}, 'the run "z" has no prediction on "a"'),
        ({"faithful": 1, "other": "n"}, "is asked of one output"),
        ({"rating": 1}, 'The study asks "faithful", "error", .* at the review stage'),
    ],
)
def test_a_bad_answer_is_named_and_loads_nothing(own, cells, message):
    with pytest.raises(UserError, match=message):
        load(own, [{"item": "a", "run": "m", "rater": "ana", **cells}])
    assert not Review.objects.exists()


def test_answers_by_nobody_do_not_pass_for_items(own):
    with pytest.raises(UserError, match=r"no column names a rater.*--judge NAME"):
        load(own, "item,run,faithful\na,m,2\n")


def test_a_grid_of_ratings_needs_a_label_stage(own):
    with pytest.raises(UserError, match="The study has no label stage"):
        load(own, "item,ana,ben\na,1,2\nb,2,2\n")


def test_a_grid_of_ratings_answers_the_only_label_question(db):
    load(asking(label=[FAITHFUL]), "item,ana,ben\na,1,2\nb,2,2\n")
    assert [label.answers["faithful"] for label in Label.objects.order_by("pk")] == [1, 2, 2, 2]


def test_expected_answers_are_checked_and_stored_from_the_outputs_own_side(db):
    study = asking(FAITHFUL, BETTER)
    outputs = [
        {"run": run, "output": "So.", "expected": {"faithful": "1", "better": "good"}} for run in ("good", "bad")
    ]
    lines = [{"id": "p", "prompt": "Sum up.", "predictions": outputs}]
    with pytest.raises(UserError, match="--kind practice or --kind check"):
        load(study, lines)
    load(study, lines, kind="practice")
    assert [one.expected for one in Prediction.objects.order_by("pk")] == [
        {"faithful": 1, "better": "left"},
        {"faithful": 1, "better": "right"},
    ]
    assert not study.runs.filter(for_review=True).exists()
    with pytest.raises(UserError, match='"clear" is no review question'):
        load(study, [{"item": "p", "run": "m", "output": "So.", "expected": {"clear": 1}}])


def test_the_other_side_of_a_practice_pair_is_not_chosen_for_review(db):
    study = asking(BETTER)
    rows = 'p,Name a fish.,good,A cod.,"{""better"": ""good""}"\np,Name a fish.,bad,A whale.,\n'
    load(study, "id,prompt,run,output,expected\n" + rows, kind="practice")
    assert dict(study.runs.values_list("name", "for_review")) == {"good": False, "bad": False}


def test_the_explanation_of_a_practice_output_is_not_said_to_be_unread(db):
    text = 'id,prompt,output,expected,explanation\np,Sum up.,So.,"{""faithful"": 1}",It is empty.\n'
    (account,) = load(asking(FAITHFUL), text, kind="practice").accounts
    assert (account.fields["explanation"], account.unused) == ("explanation", [])
    assert Prediction.objects.get().extra == {"explanation": "It is empty."}


def test_a_retry_of_a_failed_output_returns_its_item_to_the_pool(own):
    own.labels_per_item = 1
    own.save()
    load(own, "item,run,status,output\nb,m,ok,So.\nb,n,cut,\n", "item,run,rater,faithful\nb,m,ana,1\n")
    places_recount(own)
    assert Item.objects.get(key="b").review_places == 0
    load(own, "item,run,output\nb,n,At last.\n")
    assert 0 < Item.objects.get(key="b").review_places < UNLIMITED


def test_a_standard_study_takes_on_the_kinds_of_fault_that_reviews_name(study):
    rows = "item,run,value,rationale,rater,contradicts,kinds\na,m,yes,So.,ana,yes,Made up|misstates the evidence\n"
    notices = load(study, ITEMS, rows).notices
    assert 'It now also offers "Made up".' in " ".join(notices)
    study.refresh_from_db()
    assert study.fault_kinds == [*preset("standard").by_key["kinds"].options, "Made up"]
    assert Review.objects.get().answers["kinds"] == ["Misstates the evidence", "Made up"]


def test_the_standard_export_keeps_its_empty_values(study):
    load(study, ITEMS, "item,run,value,rationale,rater,label,contradicts\na,m,yes,So.,ana,no,yes\n")
    [label], [review] = exported(study, "labels"), exported(study, "reviews")
    assert (label["confidence"], label["asked"]) == ("", ["label"])
    assert (review["kinds"], review["spans"], review["asked"]) == ([], [], ["contradicts"])
    assert "other" not in review


@pytest.mark.parametrize(
    "content",
    [
        "id,model,response\na,m, So.\n",
        "id,output:m\na, So.\n",
        [{"id": "a", "predictions": {"m": " So."}}],
    ],
)
def test_an_answer_to_an_item_with_no_options_is_its_output(db, content):
    load(asking(FAITHFUL), TEXTS, content)
    assert Prediction.objects.values_list("run__name", "value", "rationale").get() == ("m", None, " So.")


def test_the_last_turn_of_a_runs_chat_is_its_output(db):
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    load(asking(FAITHFUL), [{"id": "a", "model": "m", "messages": chat}])
    assert Prediction.objects.values_list("item__prompt", "item__extra", "rationale").get() == ("Hi", {}, "Hello")


def test_a_column_of_models_names_the_runs_that_are_reviewed(own):
    load(own, "Item;Model;Annotator;Faithful\na;n;ana;3,0\n")
    assert Review.objects.values_list("prediction__run__name", "answers").get() == ("n", {"faithful": 3})


def test_runs_whose_names_are_alike_are_pointed_out(own):
    notices = load(own, "item,run,output\nb,M,So.\n").notices
    assert 'These count as different runs, although their names are alike: "M", "m".' in notices


def test_marks_on_an_output_with_other_spaces_than_the_studys_are_refused(own):
    row = {"item": "a", "run": "m", "output": "One. Two.", "rater": "ana"}
    with pytest.raises(UserError, match="marks would shift"):
        load(own, [row | {"marks": [{"start": 0, "end": 3, "kind": "Wrong"}]}])
    assert load(own, [row | {"marks": []}]).counts["reviews"]["new"] == 1


def test_a_reviews_status_makes_no_prediction(own):
    assert "predictions" not in load(own, "item,run,rater,faithful,status\na,m,ana,1,approved\n").counts


def test_reviews_of_a_typology_study_bring_its_kinds_of_fault(study):
    record = {"family": [], "area": [{"name": "Nivkh", "value": "1"}]}
    item = {"id": "a", "question": "SOV?", "options": ["0", "1"], "evidence": record, "value": "1", "rationale": "So."}
    kinds = list(facts_of_line(item).structured.fault_kinds)
    load(study, [item | {"rater": "ana", "contradicts": True, "kinds": kinds[:1]}])
    study.refresh_from_db()
    assert study.fault_kinds == kinds


def test_exported_items_with_no_options_are_a_batch_for_free_text(own, tmp_path):
    write_rows(tmp_path / "items.csv", *export_rows(own, "items"))
    assert [item["options"] for item in read_items(tmp_path / "items.csv")] == [[], []]


def test_a_preference_may_name_the_better_runs_column(own):
    mapping = {"run": "model_a", "other": "model_b", "better": "winner"}
    load(own, "question_id,model_a,model_b,winner,judge\na,n,m,model_b,ana\n", mapping=mapping)
    assert [(row["run"], row["better"]) for row in exported(own, "reviews")] == [("n", "m")]
