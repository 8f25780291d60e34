import html
import re

import pytest

from annolect.questions.toml import preset
from annotation.models import Item
from annotation.services.data.batches import batch_hide
from annotation.services.people.membership import member_exclude
from annotation.services.studies import browsing
from annotation.services.studies.adjudication import item_adjudicate
from annotation.services.studies.browsing import SHOW, Cursor, Filters, items_find
from annotation.services.studies.protocol import study_update
from tests.app.data.loads import load
from tests.app.people.joining import run
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, add_verdicts, client_for


def keys(study, **filters):
    return [row.key for row in items_find(study, Filters(**filters)).rows]


@pytest.mark.parametrize(("limit", "budget"), [(1, 9), (4, 9), (5, 0), (100, 0)])
def test_pages_hold_each_match_once_however_they_are_cut(study, outsider, monkeypatch, limit, budget):
    monkeypatch.setattr(browsing, "WINDOW", 3)
    add_items(study, 14)
    add_items(outsider.study, 3)
    batch_hide(add_items(study, 3, prefix="gone")[0].batch)
    add_items(study, 12, prefix="j")
    found, cursor = [], Cursor()
    while cursor is not None:
        rows, cursor, _ = items_find(study, Filters(search="1"), cursor, limit=limit, budget=budget)
        found += [row.key for row in rows]
    assert found == ["i1", "i10", "i11", "i12", "i13", "j1", "j10", "j11"]


def test_the_page_leads_through_a_search_that_runs_out_of_time(study, researcher, monkeypatch):
    monkeypatch.setattr(browsing, "WINDOW", 7)
    monkeypatch.setitem(items_find.__kwdefaults__, "budget", 0)
    add_items(study, 60)
    client, query, found, pages = client_for(researcher.user), "?search=odd", [], 0
    while query:
        text = client.get(f"{study.url}items/{query}").text
        found += re.findall(r">(i\d+)</a>", text)
        pages += "Next page" in text
        onward = re.search(r'hx-get="([^"]+)"|href="([^"]+)" rel="next"', text)
        query = onward and html.unescape(onward.group(onward.lastindex))
    assert (found, pages) == ([f"i{n}" for n in range(60)], 1)


def test_search_takes_text_as_text_in_any_script(study):
    add_items(study, 3)
    Item.objects.filter(key="i0").update(prompt="Это 100% ясно", meta={"n": 7, "it's": "a"})
    Item.objects.filter(key="i1").update(question="Does MAORI have it?", meta={"n": "7", "family": "Austronesian"})
    assert [keys(study, search=text) for text in ("это", "%", "_", "maori", "austro", "I2")] == [
        ["i0"],
        ["i0"],
        [],
        ["i1"],
        ["i1"],
        ["i2"],
    ]
    assert keys(study, field="n", value="7") == ["i0", "i1"]
    assert keys(study, field="it's", value="a") == ["i0"]
    assert run("items", "pilot", "--where", "family=Austronesian").splitlines()[1].startswith("i1\t")


@pytest.mark.parametrize("field", ["2020", "größe", "語", 'say "hi"', "a.b"])
def test_a_meta_field_may_have_any_name(study, field):
    load(study, [{"id": n, "prompt": "?", "options": ["a", "b"], "meta": {field: n == 1}} for n in range(3)])
    assert keys(study, field=field, value="true") == ["1"]


def test_each_filter_finds_its_items(study):
    items = add_items(study, 5)
    add_verdicts(add_run(study).predictions.filter(item=items[3]), verdict="contradicted")
    given = {"a": "no yes no yes", "b": "no no yes", "out": "yes"}
    for name, values in given.items():
        member = add_member(study, name)
        for item, value in zip(items, values.split(), strict=False):
            member.labels.create(item=item, state="done", answers={"label": value}, comment="Hm" * (item == items[3]))
    member.labels.create(item=items[4], state="skipped", comment="Unclear")
    member_exclude(member, "Test")
    item_adjudicate(items[1], "yes")
    assert {show: " ".join(keys(study, show=show)) for show in SHOW} == {
        "labelled": "i0 i1 i2 i3",
        "unlabelled": "i4",
        "disputed": "i1 i2",
        "unsettled": "i2",
        "adjudicated": "i1",
        "against-gold": "i1 i2",
        "reviewed": "",
        "unreviewed": "i0 i1 i2 i3 i4",
        "skipped": "i4",
        "commented": "i3",
        "contradicted": "i3",
    }


def test_a_study_of_reviews_alone_is_browsed_by_its_reviews(study, annotator, researcher):
    study_update(study, questions=preset("scales").definition)
    add_items(study, 3)
    first, second, _ = add_run(study).predictions.order_by("item")
    annotator.reviews.create(prediction=first, state="done", answers={"clarity": 1}, comment="Odd")
    annotator.reviews.create(prediction=second, state="skipped", comment="Unclear")
    found = {show: " ".join(keys(study, show=show)) for show in browsing.filters_offered(study)}
    assert found == {"reviewed": "i0", "unreviewed": "i1 i2", "skipped": "i1", "commented": "i0", "contradicted": ""}
    assert [row.reviews for row in items_find(study, Filters()).rows] == [1, 0, 0]
    page = client_for(researcher.user).get(study.url + "items/").text
    assert ">Reviews<" in page and "Gold" not in page and "disputed" not in page


@pytest.mark.parametrize("query", ["after=x", "after=1-" + "9" * 30, "show=x", "batch=0", "search=%00", "shown=-1"])
def test_a_mangled_address_is_no_server_fault(study, researcher, query):
    add_items(study, 1)
    assert client_for(researcher.user).get(f"{study.url}items/?{query}").status_code in (200, 400)


def test_an_items_page_shows_all_that_was_said_as_text(study, annotator, researcher, outsider):
    (item,) = add_items(study, 1, meta={"source": "<i>wiki"})
    add_run(study, rationale="Zero is <u>even.")
    worker = Annotator(annotator)
    worker.label_all()
    worker.label(1, "no", "low", comment="<b>second thoughts")
    worker.lock()
    worker.post("review/1/", contradicts="yes", kinds="Misstates the evidence", spans="[[0, 4]]")
    page = client_for(researcher.user).get(f"{study.url}items/{item.pk}/").text
    for part in (
        "Is 0 odd?",
        "&lt;i&gt;wiki",
        "&lt;b&gt;second",
        "Earlier",
        "&lt;u&gt;even",
        "Misstates",
        ">Zero</mark>",
    ):
        assert part in page
    assert client_for(outsider.user).get(f"{outsider.study.url}items/{item.pk}/").status_code == 404


def test_staff_who_browse_items_label_as_not_blind(study, researcher):
    add_items(study, 2)
    worker = Annotator(researcher)
    worker.label_all(limit=1)
    worker.client.get(study.url + "items/")
    worker.label_all()
    assert list(researcher.labels.order_by("position").values_list("blind", flat=True)) == [True, False]
