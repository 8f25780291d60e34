"""An answer costs the same few queries in a study of any size, and none of them reads a whole table."""

import pytest
from django.db import connection

from annotation.services.work import queues
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_run


@pytest.mark.parametrize("size", [5, 3000])
def test_a_label_and_a_review_take_a_fixed_number_of_queries(study, annotator, size, django_assert_num_queries):
    study.labels_per_item, study.round_size, study.check_every = 3, 4, 100
    study.save()
    add_items(study, size)
    add_run(study)
    ann = Annotator(annotator)
    ann.get()
    # A position at which no attention check is looked for.
    position = next(n for n in (1, 2) if not queues.check_due(annotator, n + 1))
    ann.label_all(limit=position - 1)
    with django_assert_num_queries(12):
        ann.label(position)
    ann.label_all()
    ann.lock()
    with django_assert_num_queries(10):
        ann.post("review/1/", contradicts="no")


def test_handing_out_uses_the_indexes(study, annotator):
    add_items(study, 50)
    add_run(study)
    study.round_size = 2
    study.save()
    ann = Annotator(annotator)
    captured = []
    with connection.execute_wrapper(lambda run, *query: captured.append(query[:2]) or run(*query)):
        ann.get()
        ann.label(1)
        ann.label(2)
        ann.lock()
        ann.post("review/1/", contradicts="no")
    sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        if not sqlite:
            cursor.execute("SET LOCAL enable_seqscan = off")
        steps = []
        for sql, params in (query for query in captured if query[0].startswith("SELECT")):
            cursor.execute(f"EXPLAIN {'QUERY PLAN' if sqlite else ''} {sql}", params)
            steps += [row[-1] for row in cursor.fetchall()]
    big = ("annotation_item", "annotation_label", "annotation_prediction", "annotation_review", "U0")
    scans = tuple(f"{verb} {table}" for verb in ("SCAN", "Seq Scan on") for table in big)
    assert [step for step in steps if any(scan in step for scan in scans)] == []
    assert not sqlite or any("item_pool" in step for step in steps)
    assert not sqlite or not any("annotation_prediction" in step and "(run_id=?)" in step for step in steps)
