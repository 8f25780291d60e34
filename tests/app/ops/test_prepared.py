"""Prepared statements give what the ORM gives."""

from datetime import timedelta

import pytest
from django.db.models import Count, Exists, OuterRef, Q
from django.db.models.functions import Now
from django.forms import model_to_dict
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation import prepared
from annotation.db import to_json
from annotation.models import Item, Prediction, Study
from annotation.models.jobs import Job
from annotation.prepared import IdList, Param, Prepared
from tests.cast import add_items, add_run

AWKWARD = "100% 'sure' %s %(name)s ? \\ é🙂"
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("%s?'\"\\"), max_size=12)
JSON = st.dictionaries(TEXT, st.none() | st.booleans() | st.integers(-(2**53), 2**53) | TEXT | st.lists(TEXT))
shares_the_database = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

# Each takes the value to compare with: a parameter, or for the ORM the study's id.
QUERIES = {
    "columns": lambda study: Item.objects.filter(study=study).values_list("key", "options", "evidence", "shuffle"),
    "times and flags": lambda study: Study.objects.filter(pk=study).values_list("created", "show_verdicts"),
    "constants": lambda study: Item.objects.filter(Q(gold="yes") | Q(prompt=AWKWARD), study=study).values_list("key"),
    "patterns": lambda study: Item.objects.filter(study=study, prompt__contains="0%").values_list("key"),
    "the clock": lambda study: Study.objects.filter(pk=study, created__gt=Now() - timedelta(hours=1)).values_list("pk"),
    "counts": lambda study: Item.objects.filter(study=study).values_list("gold").annotate(Count("pk")),
    "a parameter twice": lambda study: Item.objects.filter(
        Exists(Prediction.objects.filter(item=OuterRef("pk"), run__study=study)), study=study
    ).values_list("key"),
}


@pytest.fixture
def items(study, outsider):
    made = add_items(study, 5, evidence={"text": AWKWARD})
    Item.objects.filter(key="i0").update(prompt=AWKWARD, evidence=None)
    add_run(study)
    add_items(outsider.study, 2)
    return made


def fields(instance):
    return {field.name: getattr(instance, field.attname) for field in instance._meta.concrete_fields}


@pytest.mark.parametrize("name", QUERIES)
def test_rows_are_those_of_the_orm(study, items, name):
    def query(value):
        rows = QUERIES[name](value)
        return rows.order_by(rows._fields[0])

    statement, expected = Prepared(query(Param("study"))), list(query(study.pk))
    assert expected
    for limit in (None, 1, None):
        assert list(map(tuple, statement.rows(study=study.pk, limit=limit))) == expected[:limit]
    assert statement.rows(study=0) == []


def test_a_model_comes_with_its_related_ones(items, django_assert_num_queries):
    query = Prediction.objects.select_related("item__study", "run")
    statement, expected = Prepared(query.filter(item=Param("item"))), query.get(item=items[1])
    with django_assert_num_queries(1):
        found = statement.first(item=items[1].pk)
        pairs = [(found, expected), (found.item.study, expected.item.study), (found.run, expected.run)]
    assert all(fields(ours) == fields(theirs) for ours, theirs in pairs)
    assert statement.first(item=0) is None


def test_a_related_model_that_is_absent_is_none(items):
    statement = Prepared(Prediction.objects.select_related("batch").filter(item=Param("item")))
    assert statement.first(item=items[0].pk).batch is None


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_list_of_ids_finds_and_changes_those_rows(items, count):
    ids = [item.pk for item in items[:count]]
    statement = Prepared(Item.objects.filter(pk__in=IdList("ids")).order_by("pk").values_list("pk"))
    assert [pk for (pk,) in statement.rows(ids=to_json(ids))] == ids
    prepared.update_rows(Item, ids, system=AWKWARD)
    assert list(Item.objects.filter(system=AWKWARD).order_by("pk").values_list("pk", flat=True)) == ids


@shares_the_database
@given(title=TEXT, arguments=JSON, seconds=st.integers(0, 10**6))
def test_what_is_inserted_and_updated_is_what_the_orm_would_store(study, title, arguments, seconds):
    values = {"title": title, "arguments": arguments, "due": timezone.now() + timedelta(seconds=seconds)}
    Job.objects.all().delete()
    prepared.insert(Job(study=study, created=timezone.now(), **values))
    Job.objects.create(study=study, **values)
    prepared.update(changed := Job.objects.create(study=study, due=timezone.now()), **values)
    inserted, created, updated = (model_to_dict(job, exclude=["id"]) for job in Job.objects.order_by("pk"))
    assert inserted == created == updated == model_to_dict(changed, exclude=["id"])
    assert len(Prepared(Job.objects.filter(title=Param("title")).values_list("pk")).rows(title=title)) == 3
