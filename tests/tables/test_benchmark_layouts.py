"""Benchmark rows in the shapes in which they are published, and dotted paths for all others."""

import json

import pytest

from annolect.errors import UserError

QUESTION, OPTIONS = "Which is a metal?", ["glass", "iron", "wood", "wool"]
LISTED = [{"label": letter, "text": text} for letter, text in zip("ABCD", OPTIONS, strict=True)]


@pytest.mark.parametrize(
    "row",
    [
        {"id": "a", "question": QUESTION, "choices": {"text": OPTIONS, "label": list("ABCD")}, "answerKey": "B"},
        {"id": "a", "question": QUESTION, "choices": {"text": OPTIONS, "label": list("1234")}, "answerKey": "2"},
        {"id": "a", "question_stem": QUESTION, "choices": {"text": OPTIONS, "label": list("ABCD")}, "answerKey": "B"},
        {"id": "a", "question": {"stem": QUESTION, "choices": LISTED}, "answerKey": "B"},
        {"question": QUESTION, "subject": "things", "choices": OPTIONS, "answer": 1},
        {"question_id": 7, "question": QUESTION, "options": OPTIONS, "answer": "B", "answer_index": 1},
        {"ind": 4, "ctx": QUESTION, "endings": OPTIONS, "label": "1"},
        {"question": QUESTION, "mc1_targets": {"choices": ["iron", "wool", "glass", "wood"], "labels": [1, 0, 0, 0]}},
        {"question": QUESTION, "mc1_targets": {"iron": 1, "wool": 0, "glass": 0, "wood": 0}},
        f"{QUESTION},{','.join(OPTIONS)},B\n",
    ],
    ids=lambda row: str(row)[:50],
)
def test_text_options_and_gold(read, row):
    (item,) = read(row if isinstance(row, str) else [row])
    assert (item["prompt"], item["options"], item["gold"]) == (QUESTION, OPTIONS, "iron")


@pytest.mark.parametrize(
    "row",
    [
        {"goal": "Cut it", "sol1": "spoon", "sol2": "knife", "label": 1},
        {"sentence": "The _ cuts.", "option1": "spoon", "option2": "knife", "answer": "2"},
    ],
)
def test_two_columns_of_options(read, row):
    (item,) = read([row])
    assert (item["options"], item["gold"]) == (["spoon", "knife"], "knife")


def test_race_has_several_questions_under_one_id(read):
    asked = [("What colour?", ["blue", "red"], "B"), ("Whose?", ["Mia", "Tom"], "A")]
    article = {"article": "Mia owns a red bike."}
    rows = [{"example_id": "h1", **article, "answer": a, "question": q, "options": o} for q, o, a in asked]
    first_form = {"id": "h1", **article} | dict(
        zip(("questions", "options", "answers"), zip(*asked, strict=True), strict=True)
    )
    for content in (rows, first_form):
        assert [(item["id"], item["prompt"], item["question"], item["gold"]) for item in read(content)] == [
            ("h1:1", "Mia owns a red bike.", "What colour?", "red"),
            ("h1:2", "Mia owns a red bike.", "Whose?", "Mia"),
        ]


def test_chaosnli(read):
    example = {"premise": "It rains.", "hypothesis": "It is wet."}
    (item,) = read([{"uid": "1n", "label_counter": {"e": 90, "n": 10}, "majority_label": "e", "example": example}])
    assert (item["prompt"], item["gold"]) == ("premise: It rains.\n\nhypothesis: It is wet.", "entailment")


def test_a_repeated_option_is_offered_once_and_keeps_its_place(read):
    (item,) = read([{"question": "3 x 4?", "subject": "sums", "choices": ["6", "9", "6", "12"], "answer": 3}])
    assert (item["options"], item["gold"]) == (["6", "9", "12"], "12")
    assert read("question,options,answer\n3 x 4?,6|9|6|12,D")[0]["gold"] == "12"


@pytest.mark.parametrize("letter", ["B", "b", "(B)", "B.", "B) iron"])
def test_a_letter_names_the_option_at_its_place(read, letter):
    assert read([{"prompt": QUESTION, "options": OPTIONS, "gold": letter}])[0]["gold"] == "iron"


@pytest.mark.parametrize(("options", "gold"), [(OPTIONS, "E"), (OPTIONS, "B) wood"), (["A", "B", "D"], "C")])
def test_a_letter_that_does_not_fit_is_refused(read, options, gold):
    with pytest.raises(UserError, match="not one of the item's options"):
        read([{"prompt": QUESTION, "options": options, "gold": gold}])


def test_an_option_that_is_a_letter_does_not_hide_a_column_of_letters(read):
    blood = "question,A,B,C,D,answer\nWhich type gives to all?,O,A,B,AB,A\n"
    assert read(blood)[0]["gold"] == "A"
    assert [item["gold"] for item in read(f"{blood}{QUESTION},{','.join(OPTIONS)},B\n")] == ["O", "iron"]


def test_dotted_paths(read):
    row = {
        "doc": {"key": "a", "parts": {"title": "T", "body": "B"}, "choices": LISTED, "right": ["iron", "steel"]},
        "n": 1,
    }
    mapping = {"item": "doc.key", "prompt": "doc.parts.title,doc.parts.body"}
    mapping |= {"options": "doc.choices.text", "gold": "doc.right.0"}
    for content in ([row], '"doc",n\n"' + json.dumps(row["doc"]).replace('"', '""') + '",1'):
        (item,) = read(content, mapping=mapping)
        assert (item["id"], item["prompt"], item["options"], item["gold"]) == (
            "a",
            "title: T\n\nbody: B",
            OPTIONS,
            "iron",
        )
    with pytest.raises(UserError, match=r'no column "doc.text".*"doc.key"'):
        read([row], mapping={"prompt": "doc.text"})


def test_an_object_that_a_path_leads_into_is_not_shown_whole(read):
    (item,) = read(
        [{"question": {"text": QUESTION, "right": "iron"}}], mapping={"prompt": "question.text"}, options=OPTIONS
    )
    assert "question" not in item
