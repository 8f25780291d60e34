"""Studies with questions of their own: review alone, pairs, steps, asking again, and practice with expected answers."""

import json
import re
from collections import Counter
from itertools import groupby

import pytest

from annolect.questions import DefinitionError, questionnaire_from
from annolect.questions.toml import preset
from annotation.models import Kind, Label, Prediction, Review
from annotation.models.expressions import FindsFault
from annotation.services.data.loading import items_load
from annotation.services.studies.progress import progress_of
from annotation.services.studies.protocol import study_update
from tests.app.people.joining import run
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run

RATED = {"faithfulness": "5", "completeness": "3", "clarity": "1"}


def set_up(study, name, items=2, runs=1, rationale="One. Two.", **settings):
    study_update(study, questions=preset(name).definition, **settings)
    add_items(study, items, **({} if study.questionnaire.main else {"options": [], "gold": None}))
    for number in range(runs):
        add_run(study, f"secret-{number}", rationale=rationale)
    return Annotator(add_member(study, "ann"))


def test_with_no_label_stage_a_person_meets_each_items_outputs_together_and_locks_nothing(study):
    ann = set_up(study, "scales", items=6, runs=3)
    page = ann.get().text
    assert (
        all(words in page for words in ("Item 1<", "of 6", "1 of 3 on this item", "The model wrote"))
        and "secret" not in page
    )
    assert (progress_of(study).labels_left, progress_of(study).reviews_left) == (0, 18)
    assert "All done" in ann.review_all(**RATED).text
    met = list(Review.objects.order_by("position").values_list("prediction__item", "prediction__run"))
    orders = [tuple(run for _, run in group) for _, group in groupby(met, lambda row: row[0])]
    assert len(orders) == 6 and {len(order) for order in orders} == {3} and len(set(orders)) > 1
    assert Review.objects.first().answers == {"faithfulness": 5, "completeness": 3, "clarity": 1}
    assert (Label.objects.counted().count(), progress_of(study).reviews_left) == (0, 0)


@pytest.mark.parametrize(("name", "answers", "each"), [("scales", RATED, 6), ("pairwise", {"better": "tie"}, 4)])
def test_a_cap_is_balanced_over_runs_and_the_same_for_everyone(study, name, answers, each):
    ann = set_up(study, name, items=12, runs=4, outputs_per_item=2, labels_per_item=2)
    assert progress_of(study).reviews_left == 48
    for one in (ann, Annotator(add_member(study, "bob"))):
        one.review_all(**answers)
    rows = Review.objects.values_list("prediction", "other", "prediction__run", "other__run")
    assert set(Counter(frozenset(row[:2]) for row in rows).values()) == {2}
    # Items are numbered from wherever the database has come to, so a stretch at each end may be cut short.
    slack = 0 if study.items.earliest("pk").pk % 12 == 1 else study.outputs_per_item
    assert all(abs(count / 2 - each) <= slack for count in Counter(frozenset(row[2:]) for row in rows).values())


def test_the_sides_of_a_pair_are_drawn_and_recorded(study):
    ann = set_up(study, "pairwise", items=30, runs=2)
    Prediction.objects.filter(run__name="secret-1").update(rationale="The second.")
    page = ann.get().text
    assert (page.index("The second.") < page.index("One. Two.")) == (
        Review.objects.get().prediction.run.name == "secret-1"
    )
    ann.review_all(better="left")
    assert 7 <= Review.objects.filter(prediction__run__name="secret-0", other__run__name="secret-1").count() <= 23


def test_an_outputs_name_does_not_run_into_its_answer(study):
    study_update(study, questions=preset("pairwise").definition)
    add_items(study, 1)
    for name in "ab":
        add_run(study, name)
    assert re.search(r"Output A</b>\s+says", Annotator(add_member(study, "ann")).get().text)


def test_steps_are_answered_one_by_one_and_checked_by_the_server(study):
    ann = set_up(study, "steps")
    ann.get()
    form = {"step-count": 2, "faulty.0": "no", "faulty.1": "yes"}
    assert "in step 2" in ann.post("review/1/", **form).text
    assert ann.post("review/1/", **form | {"step-count": 1}).status_code == 400
    ann.post("review/1/", **form | {"fault.0": "Adds nothing", "fault.1": "Miscalculates"})
    assert Review.objects.get(position=1).answers == {"faulty": [False, True], "fault": [None, "Miscalculates"]}
    assert re.search(r'name="fault.1" value="Miscalculates"[^>]* checked', ann.get("review/1/").text)


def test_a_list_that_must_be_answered_needs_its_none_box(study):
    ann = set_up(study, "spans")
    ann.get()
    assert ann.post("review/1/", errors="").status_code == 400
    assert ann.post("review/1/", errors=["", "[]"]).status_code == 200
    mark = {"start": 0, "end": 3, "kind": "Other"}
    assert ann.post("review/2/", errors=json.dumps([mark | {"cites": ["7:0-2"]}])).status_code == 400
    ann.post("review/2/", errors=json.dumps([mark | {"cites": ["prompt:0-2"]}]))
    assert [one.answers["errors"] for one in Review.objects.order_by("position")] == [
        [],
        [mark | {"cites": ["prompt:0-2"]}],
    ]


def test_the_items_question_is_asked_again_and_the_first_answer_stays(study):
    ann = set_up(study, "reliance", items=1)
    ann.label_all()
    assert " checked" not in ann.lock().text
    ann.review_all(label_after="no", confidence_after="low")
    assert (Label.objects.get().answers["label"], Review.objects.get().answers["label_after"]) == ("yes", "no")


def test_with_no_review_stage_no_output_is_ever_shown(study):
    ann = set_up(study, "labels")
    ann.label_all()
    assert "All done" in ann.lock().text and not Review.objects.exists()


@pytest.mark.parametrize(("answer", "goes_on"), [("5", True), ("1", False)])
def test_practice_and_checks_have_expected_answers_where_there_are_no_labels(study, answer, goes_on):
    ann = set_up(study, "scales", items=3, pass_mark=1, check_every=2)
    tests = study.runs.create(name="tests")
    for kind in (Kind.PRACTICE, Kind.CHECK):
        [item] = add_items(
            study, 1, kind=kind, prefix=kind, options=[], gold=None, extra={"explanation": "It is true."}
        )
        tests.predictions.create(
            item=item, rationale="One. Two.", expected={"faithfulness": 5 if kind == Kind.PRACTICE else 2}
        )
    page = ann.get().text
    assert ("Practice 1" in page, "get 1 of 1 right" in page, "It is true." in page) == (True, True, False)
    assert ann.post("review/1/", skip=1, comment="No").status_code == 400
    page = ann.post("review/1/", **RATED | {"faithfulness": answer}).text
    assert ("Right." in page, "It is true." in page) == (goes_on, True)
    assert ann.post("review/1/", **RATED | {"faithfulness": "3"}).status_code == 409
    assert ("All done" in ann.review_all(**RATED).text) == goes_on
    [person] = progress_of(study).people
    assert (person.flags, person.reviews) == ((["failed 1 of 1 checks"], 3) if goes_on else (["failed practice"], 0))


def test_a_question_can_be_added_and_reworded_but_an_answered_one_keeps_its_meaning(study):
    ann = set_up(study, "pairwise", runs=2)
    shown = re.search(r'name="questions_version" value="(\w+)"', ann.get().text)[1]
    ann.post("review/1/", better="tie")
    [better], why = study.questions["review"], {"key": "why", "type": "text", "per": "pair", "optional": True}
    with pytest.raises(DefinitionError, match="cannot be removed"):
        study_update(study, questions=preset("scales").definition)
    with pytest.raises(DefinitionError, match="label stage"):
        study_update(study, questions=preset("labels").definition | {"review": [better]})
    study_update(study, questions={"review": [better | {"text": "Mended?"}, why]})
    stale = ann.post("review/2/", better="tie", questions_version=shown)
    assert (stale.status_code, "questions changed" in stale.text, "Mended?" in stale.text) == (409, True, True)
    ann.review_all(better="tie")
    assert [list(one.answers) for one in Review.objects.order_by("position")] in (
        [["better"], ["better", "why"]],
        [["better"], ["why", "better"]],
    )


def test_the_command_takes_a_file_or_a_preset_and_a_bad_file_changes_nothing(study, tmp_path):
    path = tmp_path / "questions.toml"
    path.write_text(run("study", "pilot", "--preset", "steps", "--print-questions").replace('"step"', '"stpe"', 1))
    with pytest.raises(DefinitionError, match=r"Line 5.*stpe"):
        run("study", "other", "--create", "--questions", path)
    assert "other" not in run("study")
    path.write_text("\ufeff" + path.read_text().replace("stpe", "step"), newline="\r\n")
    assert json.loads(run("study", "other", "--create", "--questions", path))["questions"] == preset("steps").definition


@pytest.mark.parametrize(
    ("definition", "answers"),
    [
        ({"type": "yesno"}, [True, False, None]),
        ({"type": "yesno", "fine": "yes", "per": "step"}, [[True, False], [True, None], None]),
        ({"type": "scale", "options": [1, 2], "fine": 2}, [1, 2]),
        ({"type": "choice", "options": ["1", "it's"], "fine": "1"}, ["1", "it's"]),
        ({"type": "multi", "options": ["a"], "per": "step"}, [[[], ["a"]], [[], []]]),
        ({"type": "spans"}, [[[0, 1]], [{"start": 0, "end": 1, "cites": ["0:0"]}], []]),
        (
            {"type": "spans", "options": ["bad", "it's fine"], "harmless": ["It's fine"]},
            [
                [{"start": 0, "end": 1, "kind": kind} for kind in kinds]
                for kinds in (["it's fine"], ["it's fine", "bad"], [])
            ],
        ),
    ],
)
def test_a_query_finds_the_same_faults_as_the_questions_do(study, annotator, definition, answers):
    questions = questionnaire_from({"review": [{"key": "q"} | definition]})
    add_items(study, len(answers))
    for prediction, answer in zip(add_run(study).predictions.all(), answers, strict=True):
        prediction.reviews.create(member=annotator, answers={"q": answer})
    faulty = {one for one in Review.objects.all() if questions.finds_fault(one.answers)}
    assert set(Review.objects.filter(FindsFault(questions.review[0]))) == faulty != set()


def test_only_typology_studies_default_to_the_typology_fault_kinds(study):
    items_load(study, [{"id": "a", "prompt": "Text", "options": ["0", "1"]}], name="text")
    study.refresh_from_db()
    assert study.fault_kinds[0] == "Misstates the evidence"
    items_load(
        study, [{"id": "b", "question": "Q", "evidence": {"family": [{"name": "Avar", "value": "1"}]}}], name="kb"
    )
    study.refresh_from_db()
    assert study.fault_kinds[0] == "Misstates the votes"
