"""Reading, writing and changing a study's questions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annolect.questions import DefinitionError, questionnaire_from
from annolect.questions.changes import check_change
from annolect.questions.toml import PRESETS, lines_named, preset, questionnaire_read, questionnaire_written

FIRST = '[[review]]\nkey = "bad"\ntype = "yesno"\n\n[[review]]\n'  # the second question's settings start on line 6


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_written_and_read_back_the_same(name):
    assert questionnaire_read(questionnaire_written(preset(name).definition)) == preset(name)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20))
def test_any_wording_survives_toml(text):
    made = questionnaire_from(
        {"review": [{"key": "a", "type": "multi", "text": text, "options": ["x y"], "hints": {"x y": text}}]}
    )
    assert questionnaire_read(questionnaire_written(made.definition)) == made


@pytest.mark.parametrize(
    ("rest", "line", "cause"),
    [
        ('key = "a"\ntype = "likert"', 7, "is one of yesno, choice"),
        ('key = "bad"\ntype = "text"', 6, "used twice"),
        ('key = "rater"\ntype = "text"', 6, "another column"),
        ('key = "A b"\ntype = "text"', 6, "small letter"),
        ('type = "text"', 5, "`key` is missing"),
        ('key = "a"\ntype = "scale"', 5, "at least 2"),
        ('key = "a"\ntype = "scale"\noptions = [1, 3, 2]', 8, "in order"),
        ('key = "a"\ntype = "multi"\noptions = ["x", "x"]', 8, "twice"),
        ('key = "a"\ntype = "multi"\noption = ["x"]', 8, "Did you mean `options`"),
        ('key = "a"\ntype = "text"\noptional = "true"', 8, "without quotation marks"),
        ('key = "a"\ntype = "text"\nshow_if = { later = "yes" }', 8, "no earlier question"),
        ('key = "a"\ntype = "text"\n[review.show_if]\nbad = "maybe"', 8, "neither yes nor no"),
        ('key = "a"\ntype = "spans"\nper = "step"', 8, 'can be "output"'),
        ('key = "a"\ntype = "preference"\nshow_if = { bad = "yes" }', 8, "about a pair"),
        ('key = "a"\ntype = "scale"\noptions = [1, 2]\nfine = 5', 9, "not one of"),
        ("key = “a”", 6, "straight quotation marks"),
        ('key = "a"\ntype = "text"\n[[label]]\nkey = "b"\ntype = "spans"', 10, "only at the review stage"),
        ('key = "a"\ntype = "text"\n[[reviews]]', 8, "no stage"),
    ],
)
def test_a_bad_definition_names_its_line_and_cause(rest, line, cause):
    with pytest.raises(DefinitionError, match=f"^Line {line}[,:].*{cause}"):
        questionnaire_read(FIRST + rest)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["", "a", "yes", "step", "pair"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "bad"]), inner, max_size=2),
)
SETTINGS = ["text", "per", "options", "hints", "captions", "fine", "cites", "show_if", "optional", "key", "type"]


@pytest.mark.parametrize("kind", ["yesno", "choice", "scale", "multi", "text", "spans", "preference"])
@given(st.dictionaries(st.sampled_from(SETTINGS), JSON, max_size=2))
def test_any_json_is_taken_or_refused_with_a_cause(kind, settings):
    try:
        made = questionnaire_from({"review": [{"key": "bad", "type": "yesno"}, {"key": "b", "type": kind} | settings]})
    except DefinitionError as error:
        assert (error.stage, error.index) == ("review", 1)
    else:
        assert questionnaire_read(questionnaire_written(made.definition)) == made


def change(old, new, answered=("bad", "a")):
    with lines_named(FIRST + new):
        check_change(questionnaire_read(FIRST + old), questionnaire_read(FIRST + new), lambda one: one.key in answered)


def test_an_answered_question_keeps_its_meaning_but_not_its_wording():
    old = 'key = "a"\ntype = "scale"\noptions = [1, 2]'
    change(old, old + '\ntext = "Mended"\ncaptions = ["x", "y"]\n[[review]]\nkey = "new"\ntype = "text"')
    change(old, 'key = "b"\ntype = "text"', answered=())
    with pytest.raises(DefinitionError, match=r"Line 8.*`options` cannot change"):
        change(old, old.replace("2]", "2, 3]"))
    with pytest.raises(DefinitionError, match="cannot be removed"):
        change(old, 'key = "b"\ntype = "text"')
