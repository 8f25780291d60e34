"""What each type of question takes as an answer, from people, files and judges."""

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annolect.questions import AnswerError, Subject, questionnaire_from
from annolect.questions.steps import MOST_STEPS, are_whole, steps_of
from annolect.questions.toml import preset

TEXT = "One is odd. So one is prime."
SUBJECT = Subject(options=["x", "y"], rationale=TEXT, steps=2, can_cite="0:0-5".__eq__)
TYPES = {
    "yesno": {"type": "yesno"},
    "own": {"type": "choice"},
    "choice": {"type": "choice", "options": ["Red", 7]},
    "scale": {"type": "scale", "options": [1, 2, 3]},
    "words": {"type": "scale", "options": ["low", "high"]},
    "multi": {"type": "multi", "options": ["a", "b, c"]},
    "text": {"type": "text"},
    "pairs": {"type": "spans"},
    "spans": {"type": "spans", "options": ["False", "Odd"]},
    "steps": {"type": "yesno", "per": "step"},
}


def alone(name):
    return questionnaire_from({"review": [{"key": "q"} | TYPES[name]]})


def clean(name, value, **options):
    return alone(name).clean("review", {"q": value}, SUBJECT, **options)["q"]


@pytest.mark.parametrize(
    ("name", "value", "stored"),
    [
        ("yesno", "Yes", True),
        ("yesno", False, False),
        ("own", "Y", "y"),
        ("choice", 7.0, "7"),
        ("scale", "２.0", 2),
        ("words", "HIGH", "high"),
        ("multi", "b, c", ["b, c"]),
        ("multi", "b, c|A", ["a", "b, c"]),
        ("multi", "[]", []),
        ("text", " so\r\nso ", "so\nso"),
        ("pairs", '[{"start": 4, "end": 6}, [0, 3]]', [[0, 3], [4, 6]]),
        (
            "spans",
            [{"start": 0, "end": 3, "kind": "odd", "text": "One", "cites": {"start": 0, "end": 5}}],
            [{"start": 0, "end": 3, "kind": "Odd", "cites": ["0:0-5"]}],
        ),
        ("steps", '["no", true]', [False, True]),
    ],
)
def test_an_answer_is_stored_in_one_spelling(name, value, stored):
    assert clean(name, value) == stored == clean(name, stored)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        *((name, None, "needs an answer") for name in TYPES),
        ("yesno", "maybe", "neither"),
        ("scale", True, "not one of"),
        ("scale", 2.5, "not one of"),
        ("multi", ["z"], "not one of"),
        ("text", "x" * 5001, "at most"),
        ("pairs", [[5, 3]], "start before"),
        ("pairs", [[0, 99]], "beyond"),
        ("pairs", [[0, 1]] * 101, "limit"),
        ("spans", [[0, 3]], "needs a kind"),
        ("spans", [{"start": 1, "end": 4, "kind": "Odd", "text": "One"}], "in the rationale, not"),
        ("pairs", [{"start": 0, "end": 3, "cites": ["0:9-12"]}], "no part"),
        ("steps", [True], "each of the 2 steps"),
        ("steps", [True, None], "in step 2"),
    ],
)
def test_a_bad_answer_is_refused_with_its_cause(name, value, cause):
    with pytest.raises(AnswerError, match=cause):
        clean(name, value)


@pytest.mark.parametrize("name", TYPES)
@given(
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers(-1, 9) | st.text(max_size=3),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["start", "end", "kind", "cites", "quote"]), inner)
        ),
    ),
    st.booleans(),
)
def test_any_json_is_refused_or_stored_in_a_form_that_is_taken_again(name, value, by_judge):
    try:
        stored = clean(name, value, by_judge=by_judge)
    except AnswerError as error:
        assert error.key == "q"
    else:
        assert clean(name, stored) == stored


def test_a_hidden_question_is_not_needed_and_its_answer_is_dropped():
    given = {"faulty": ["no", "yes"], "fault": ["Adds nothing", "Miscalculates"]}
    assert preset("steps").clean("review", given, SUBJECT) == {
        "faulty": [False, True],
        "fault": [None, "Miscalculates"],
    }
    with pytest.raises(AnswerError, match="fault: in step 2"):
        preset("steps").clean("review", {"faulty": ["no", "yes"]}, SUBJECT)


def test_a_file_may_leave_questions_out_but_not_answer_hidden_ones():
    def load(**given):
        return preset("standard").clean_given("review", given, SUBJECT)

    assert load(contradicts="yes") == {"contradicts": True}
    assert load(contradicts="no") == {"contradicts": False, "kinds": [], "spans": []}
    assert load(spans=[[0, 3]]) == {"spans": [[0, 3]]}
    with pytest.raises(AnswerError, match="asked only if contradicts is yes"):
        load(contradicts="no", spans=[[0, 3]])
    with pytest.raises(AnswerError, match="second run"):
        preset("pairwise").clean_given("review", {"better": "tie"}, SUBJECT)


def test_a_judge_quotes_and_its_words_are_found():
    reply = [{"quote": "is", "kind": "Odd"}, {"quote": "is", "kind": "Odd"}, {"quote": "so  ONE", "kind": "False"}]
    jsonschema.validate(reply, alone("spans").review[0].json_schema(SUBJECT))
    assert [(mark["start"], mark["end"]) for mark in clean("spans", reply, by_judge=True)] == [
        (4, 6),
        (12, 18),
        (19, 21),
    ]
    with pytest.raises(AnswerError, match="not in the text"):
        clean("spans", [{"quote": "two", "kind": "Odd"}], by_judge=True)


@pytest.mark.parametrize(
    ("name", "answer", "expected", "right"),
    [
        ("pairs", [[0, 3]], [[2, 9]], True),
        ("pairs", [[0, 2]], [[2, 9]], False),
        ("pairs", [[0, 2]], [], False),
        ("steps", [True, False], [True, None], True),
        ("steps", [False, False], [True, None], False),
        ("yesno", None, False, False),
    ],
)
def test_expected_answers(name, answer, expected, right):
    assert alone(name).all_match({"q": answer}, {"q": expected}) is right


def test_steps_are_given_or_lines_or_sentences():
    assert [step.text for step in steps_of(TEXT)] == ["One is odd.", "So one is prime."]
    assert [step.text for step in steps_of(f"{TEXT}\n\n Done.")] == [TEXT, "Done."]
    assert len(steps_of(f"{TEXT}\nDone.", split="sentences")) == 3
    assert [step.start for step in steps_of(TEXT, ["odd", "prime"])] == [7, 22]
    assert [step.start for step in steps_of(TEXT, ["odd", "even"])] == [None, None]
    long = steps_of(text := "Step.\n" * 150)
    assert len(long) == MOST_STEPS and are_whole(text, long) and not are_whole(TEXT, steps_of(TEXT, ["odd"]))


def test_a_harmless_kind_of_mark_is_no_fault():
    questions = questionnaire_from({"review": [{"key": "q", "harmless": ["Odd"]} | TYPES["spans"]]})
    found = [questions.finds_fault({"q": [{"start": 0, "end": 3, "kind": kind}]}) for kind in ("Odd", "False")]
    assert found == [False, True]
