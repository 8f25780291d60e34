import re

import pytest

from annolect.errors import UserError
from annotation.models import Kind, Label
from annotation.models.people import Adjudication
from tests.app.people.joining import browser_of, run
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, client_for


@pytest.fixture
def items(study):
    """Four items, of which i0 and i2 are disputed."""
    made = add_items(study, 4)
    Annotator(add_member(study, "a")).label_all(lambda item: item.gold)
    Annotator(add_member(study, "b")).label_all()
    return made


def settled():
    return dict(Adjudication.objects.values_list("item__key", "value"))


def test_an_admin_steps_through_the_disputed_items_and_the_labels_stay(study, admin, items):
    before, client = list(Label.objects.order_by("pk").values()), client_for(admin.user)
    page = client.get(study.url + "items/disputed/", follow=True)
    for item in (items[0], items[2]):
        assert page.request["PATH_INFO"] == f"{study.url}items/{item.pk}/"
        page = client.post(page.request["PATH_INFO"] + "adjudicate/", {"do": "next", "option": 0}, follow=True)
    assert "No items match" in page.text
    assert settled() == {"i0": "no", "i2": "no"}
    assert Adjudication.objects.first().member == admin
    assert list(Label.objects.order_by("pk").values()) == before


def test_only_an_admin_adjudicates_and_only_with_an_option(study, admin, researcher, items):
    address = f"{study.url}items/{items[0].pk}/adjudicate/"
    assert client_for(researcher.user).post(address, {"option": 0}).status_code == 403
    for option in ("2", "-1", ""):
        assert client_for(admin.user).post(address, {"option": option}).status_code == 400
    assert settled() == {}


def test_the_command_sets_replaces_and_clears(study, items):
    add_items(study, 1, kind=Kind.PRACTICE, prefix="p")
    for value in ("no", "yes"):
        run("adjudicate", "pilot", "i0", value, "--comment", "Checked the grammar")
    assert settled() == {"i0": "yes"}
    assert [line[:2] for line in run("items", "pilot", "--show", "unsettled").splitlines()[1:]] == ["i2"]
    for args in (["i0", "maybe"], ["i9", "no"], ["p0", "no"], ["i0"]):
        with pytest.raises(UserError):
            run("adjudicate", "pilot", *args)
    run("adjudicate", "pilot", "i0", "--clear")
    assert settled() == {}


@pytest.mark.parametrize("mine", [{"do": "next", "option": 0}, {"do": "clear"}])
@pytest.mark.parametrize("settled_before", [False, True])
def test_an_old_page_overwrites_no_adjudication_unseen(study, admin, items, mine, settled_before):
    page, browser = f"{study.url}items/{items[0].pk}/", browser_of(admin.user)
    if settled_before:
        run("adjudicate", "pilot", "i0", "yes")
    form = browser.form(page) | mine | {"comment": "My reason"}
    run("adjudicate", "pilot", "i0", "yes", "--comment", "Their reason")
    reply = browser.post(page + "adjudicate/", form)
    assert (reply.status_code, settled()) == (409, {"i0": "yes"})
    assert "Their reason" in reply.text and 'value="My reason"' in reply.text
    form["shown"] = re.search(r'name="shown" value="(.+?)"', reply.text)[1]
    for _ in range(2):
        assert browser.post(page + "adjudicate/", form).status_code == 302
    assert settled() == ({} if mine["do"] == "clear" else {"i0": "no"})
