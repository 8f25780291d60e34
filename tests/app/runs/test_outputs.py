"""Finding outputs by what people and a judge answered, and reading them side by side."""

import html
import re

import pytest

from annolect.errors import UserError
from annolect.questions.toml import preset
from annotation.models import Kind, Prediction
from annotation.services.people.membership import member_exclude
from annotation.services.runs import outputs
from annotation.services.runs.opinions import item_reviewed, outputs_reviewed
from annotation.services.runs.outputs import SHOW, Filters, Search
from annotation.services.studies.protocol import study_update
from tests.api.support import Api, statements
from tests.cast import add_items, add_member, add_run, client_for
from tests.inference.judging import ANSWERS, EVERY_TYPE, RATIONALE

# For each item in turn: y, n, ! for a failure, or a space for no answer.
VOTES = {"ann": "yynnyyy y", "bob": "y   ny   ", "cat": "     n   ", "judge": "ynynyy!y "}


def keys(study, **filters):
    cases, _ = Search(study, Filters(**filters)).every()
    return " ".join(one.prediction.item.key for one in outputs_reviewed(study, cases))


def say(study, name, prediction, answers, **more):
    if name == "judge":
        return study.judges.get_or_create(name=name)[0].judgements.create(
            prediction=prediction, answers=answers, **more
        )
    member = study.members.filter(name=name).first() or add_member(study, name)
    return member.reviews.create(prediction=prediction, answers=answers, state="done", **more)


@pytest.fixture
def voted(study):
    add_items(study, 9)
    add_items(study, 1, kind=Kind.PRACTICE, prefix="practice")
    *predictions, practice = add_run(study).predictions.order_by("item")
    for name, votes in VOTES.items():
        for prediction, vote in zip([*predictions, practice], votes + "y", strict=True):
            if vote == "!":
                say(study, name, prediction, {}, status="invalid", error="No <b>JSON.")
            elif vote != " ":
                note = {"reason": "A <b>reason."} if name == "judge" else {}
                say(study, name, prediction, {"contradicts": vote == "y"}, **note)
    say(study, "trial", predictions[3], {"contradicts": True}, planted="Planted.")
    member_exclude(say(study, "cheat", predictions[3], {"contradicts": True}).member, "Test")
    return study


def test_each_group_has_its_outputs_and_its_count(voted):
    found = {show: keys(voted, judge="judge", show=show) for show in ("", *SHOW)}
    assert found == {
        "": "i0 i1 i2 i3 i4 i5 i6 i7",
        "disagree": "i1 i2 i4",
        "agree": "i0 i3 i5",
        "judge-only": "i2 i4",
        "people-only": "i1",
        "both": "i0 i5",
        "neither": "i3",
        "several": "i0 i4 i5",
        "split": "i4 i5",
        "flipped": "",
        "failed": "i6",
    }
    _, counts = Search(voted, Filters(judge="judge", show="both")).every()
    assert counts == {show: len(listed.split()) for show, listed in found.items() if listed}


def test_a_rate_links_to_what_it_counts(voted):
    assert keys(voted, question="contradicts") == "i0 i1 i2 i3 i4 i5 i6 i8"
    assert keys(voted, question="contradicts", option="yes", people="yes") == "i0 i1 i4 i5 i6 i8"
    assert keys(voted, question="contradicts", people="no") == "i2 i3"
    assert keys(voted, judge="judge", machine="yes") == "i0 i2 i4 i5 i7"


@pytest.mark.parametrize(
    ("wanted", "found"),
    [("True", "i0"), ("true", "i0"), ("1", "i1"), ("2", "i2"), ("a=b", "i3"), ("(none)", "i4 i5"), ("x", "")],
)
def test_a_slice_is_spelled_as_in_the_report_or_in_json(study, wanted, found):
    for item, value in zip(add_items(study, 6), [True, 1, 2.0, "a=b", None], strict=False):
        study.items.filter(pk=item.pk).update(meta={"größe": value})
    add_run(study)
    assert keys(study, where={"größe": wanted}) == found


def mark(start, end, kind="False"):
    return {"start": start, "end": end, "kind": kind}


@pytest.mark.parametrize(
    ("key", "option", "person", "judge", "groups"),
    [
        ("clarity", "", 2, 3, {"disagree"}),
        ("clarity", "1", 2, 3, {"agree", "neither"}),
        ("again", "no", "no", "yes", {"disagree", "people-only"}),
        ("kinds", "", ["Fact"], ["Fact", "Logic"], {"disagree", "both"}),
        ("kinds", "Fact", ["Fact"], ["Fact", "Logic"], {"agree", "both"}),
        ("marks", "", [mark(0, 4)], [mark(3, 9, "Vague")], {"agree", "both"}),
        ("marks", "", [mark(0, 4)], [mark(4, 9)], {"disagree", "both"}),
        ("marks", "", [mark(0, 4, "Fine")], [], {"agree", "neither"}),
        ("marks", "Vague", [mark(0, 4)], [mark(3, 9, "Vague")], {"disagree", "judge-only"}),
        ("faulty", "", [True, False, False], [False, True, False], {"disagree", "both"}),
        ("faulty", "yes", [False, None, False], [False, False, False], {"agree", "neither"}),
    ],
)
def test_every_type_of_answer_is_compared(study, key, option, person, judge, groups):
    study_update(study, questions=EVERY_TYPE)
    add_items(study, 1)
    prediction = add_run(study, rationale=RATIONALE).predictions.get()
    say(study, "ann", prediction, {key: person})
    say(study, "judge", prediction, {key: judge})
    assert set(Search(study, Filters(judge="judge", question=key, option=option)).every()[1]) == {"", *groups}


def test_a_pair_is_one_whichever_side_each_rater_saw_first(study, researcher):
    study_update(study, questions=preset("pairwise").definition)
    add_items(study, 1)
    a, b, c = (add_run(study, name).predictions.get() for name in ("alpha", "beta", "gamma"))
    say(study, "ann", b, {"better": "right"}, other=a)
    say(study, "judge", a, {"better": "left"}, other=b)
    say(study, "ann", c, {"better": "left"}, other=b)
    say(study, "judge", b, {"better": "tie"}, other=c, flipped=["better"])
    assert Search(study, Filters(judge="judge")).every()[1] == {"": 2, "agree": 1, "disagree": 1, "flipped": 1}
    assert [keys(study, run=run, people="yes") for run in ("alpha", "beta")] == ["i0", ""]
    pairs = [one for one in item_reviewed(study, a.item) if one.other]
    assert [[one.said[0].words for one in pair.opinions] for pair in pairs] == [["alpha", "alpha"], ["gamma", "Tie"]]
    assert "changed with the order" in client_for(researcher.user).get("/s/pilot/outputs/?run=gamma").text


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"judge": "nobody"}, 'Its judges: "judge"'),
        ({"question": "nope"}, '"contradicts", "kinds"'),
        ({"option": "maybe"}, 'Its options: "yes", "no"'),
        ({"show": "disagree"}, "Choose a judge"),
    ],
)
def test_a_filter_that_names_nothing_is_explained(voted, researcher, filters, cause):
    with pytest.raises(UserError, match=cause):
        Search(voted, Filters(**filters))
    page = client_for(researcher.user).get("/s/pilot/outputs/", filters)
    assert page.status_code == 400 and cause in html.unescape(page.text)
    assert Api(researcher).refusal("GET", "outputs/?" + "&".join(map("=".join, filters.items())))[0] == 400


@pytest.mark.parametrize("query", ["page=x", "page=99", "show=x", "where=x", "run=%00", "people=yes&question=kinds"])
def test_a_mangled_address_is_no_server_fault(voted, researcher, query):
    assert client_for(researcher.user).get(f"/s/pilot/outputs/?{query}").status_code in (200, 400)


def test_disagreements_are_one_click_from_the_judge_and_are_paged(voted, researcher, monkeypatch):
    monkeypatch.setattr("annotation.views.runs.outputs.PAGE", 2)
    monkeypatch.setattr(outputs, "WINDOW", 2)
    client, found = client_for(researcher.user), []
    link = re.search(r'href="([^"]+)">Where this judge and people disagree', client.get(voted.judges.get().url).text)
    while link:
        text = client.get(html.unescape(link[1])).text
        found += re.findall(r"Item <bdi>(\w+)", text)
        assert "A &lt;b&gt;reason." in text and "ann" in text and "cheat" not in text
        link = re.search(r'rel="next" href="([^"]+)"', text)
    assert found == ["i1", "i2", "i4"]
    pages = list(Api(researcher).pages("outputs/", judge="judge", show="disagree", limit=2))
    assert [[row["item"] for row in page] for page in pages] == [["i1", "i2"], ["i4"]]
    last = pages[1][0]
    assert [one["contradicts"] for one in last["reviews"]] == [True, False]
    assert last["judgements"][0]["reason"] == "A <b>reason."


def test_a_pages_queries_do_not_grow_with_its_outputs(voted, researcher):
    client, counts = client_for(researcher.user), []
    for show in ("failed", "failed", ""):
        with statements() as queries:
            client.get("/s/pilot/outputs/", {"judge": "judge", "show": show})
        counts.append(len(queries))
    assert counts[2] == counts[1]


def test_an_items_page_has_everyones_marks_over_the_text_and_every_type_of_answer(study, researcher):
    study_update(study, questions=EVERY_TYPE)
    [item] = add_items(study, 1)
    prediction = add_run(study, rationale=RATIONALE).predictions.get()
    say(study, "ann", prediction, ANSWERS | {"marks": [mark(20, 39) | {"cites": ["prompt:0-4"]}]})
    say(study, "bob", prediction, {"marks": [mark(26, 29, "Vague")]})
    say(study, "trial", prediction, {"marks": [mark(0, 70)]}, planted="Planted. " * 9)
    say(study, "judge", prediction, {"wrong": True, "marks": [mark(30, 43)]}, scores={"wrong": 0.875})
    [one] = item_reviewed(study, item)
    assert "".join(piece.text for piece in one.pieces) == Prediction.objects.get().rationale
    assert [(piece.text, piece.people, piece.is_judged) for piece in one.pieces if piece.marks] == [
        ("Venus ", 1, False),
        ("has", 2, False),
        (" ", 1, False),
        ("two moons", 1, True),
        (". ", 0, True),
        ("So", 0, True),
    ]
    text = client_for(researcher.user).get(f"/s/pilot/items/{item.pk}/").text
    shown = ["Fact", "Dry", "step 2: Yes", "step 2: It has none.", "yes: 0.88", "Points at “<bdi>Is 0", "catch trial"]
    assert [words for words in shown if words not in text] == []
    assert [words for words in ("Labels", "Adjudication", "Next disputed") if words in text] == []
