"""A new type of question needs one class and one template, and no change elsewhere."""

import pytest
from django.core.management import call_command
from django.template import engines
from jinja2 import ChoiceLoader, DictLoader

from annolect.questions import Question
from annolect.questions.types import TYPES
from annotation.models import Review
from annotation.services.reports.report import study_report
from annotation.services.studies.protocol import study_update
from tests.app.data.loads import load
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, client_for


class Ranking(Question):
    """All of the options in an order, typed with > between them. The report gives each one's share of first places."""

    type, title = "ranking", "An order"
    settings, fewest_options, can_be_condition = ("options",), 2, False

    def clean(self, value, subject):
        order = [one.strip() for one in str(value).split(">")]
        if sorted(order) != sorted(self.options):
            raise ValueError("Name each option once.")
        return " > ".join(order)

    def ratings(self, answer):
        return {option: float(answer.split(" > ")[0] == option) for option in self.options}

    def json_schema(self, subject):
        return {"type": "string"}


TEMPLATE = """
{% from "work/questions/parts.html" import ask %}
{% macro draw(control, legend) %}
{% call ask(control, legend) %}<input name="{{ control.name }}" value="{{ control.stored or '' }}">{% endcall %}
{% endmacro %}
"""


@pytest.fixture
def ranked(study, monkeypatch):
    monkeypatch.setitem(TYPES, "ranking", Ranking)
    jinja = engines["jinja2"].env
    monkeypatch.setattr(
        jinja, "loader", ChoiceLoader([jinja.loader, DictLoader({"work/questions/ranking.html": TEMPLATE})])
    )
    study_update(study, questions={"review": [{"key": "needs", "type": "ranking", "options": ["facts", "style"]}]})
    add_items(study, 4)
    add_run(study)


def test_its_answers_go_from_the_screen_to_the_export_and_the_report(ranked, study, admin, tmp_path):
    ann, bob = (Annotator(add_member(study, name)) for name in ("ann", "bob"))
    assert '<input name="needs"' in ann.start().text
    assert "Name each option once" in ann.post("review/1/", needs="facts").text
    ann.review_all(needs="facts>style")
    bob.review_all(needs="style > facts")
    load(study, "item,run,needs\ni0,model,facts>style\ni1,model,style>facts\n", judge="machine")

    call_command("export", "pilot", table="reviews", out=tmp_path / "reviews.csv")
    assert (tmp_path / "reviews.csv").read_text().count("facts > style") == 4
    call_command("load", "pilot", tmp_path / "reviews.csv")
    assert Review.objects.count() == 8

    rows = study_report(study).tables["answers"].records()
    assert {row["option"]: row["people"].value for row in rows} == {"facts": 0.5, "style": 0.5}
    for page in ("report/", "outputs/?judge=machine", f"items/{study.items.first().pk}/"):
        assert "facts" in client_for(admin.user).get(study.url + page).text
