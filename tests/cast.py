"""One small cast for the app's tests: a study, a person in each role, and an outsider."""

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client

from annolect.evidence import evidence_votes
from annotation.models import Batch, Item, Kind, Prediction, Role, Run, Study
from annotation.models.items import shuffle_key
from annotation.models.studies import UNLIMITED
from annotation.services.people.members import member_add
from annotation.services.runs.judgements import verdicts_load
from annotation.services.work.capacity import queues_reset


def add_member(study, name, role=Role.ANNOTATOR):
    return member_add(study, user=User.objects.get_or_create(username=name)[0], role=role, name=name)


def client_for(user):
    client = Client()
    client.force_login(user, backend=settings.AUTHENTICATION_BACKENDS[-1])
    return client


def add_items(study, count, *, kind=Kind.REGULAR, prefix="i", **fields):
    """An open batch of text items with the keys i0, i1, ..., whose gold alternates between no and yes."""
    batch = study.batches.create(name=prefix, kind=kind, state=Batch.State.OPEN, size=count)
    fields.setdefault("votes", evidence_votes(fields.get("evidence"), fields.get("options", ["no", "yes"])))
    items = Item.objects.bulk_create(
        Item(
            study=study,
            batch=batch,
            key=f"{prefix}{n}",
            kind=kind,
            shuffle=shuffle_key(study.seed, f"{prefix}{n}"),
            places=study.places if kind == Kind.REGULAR else UNLIMITED,
            **{"prompt": f"Is {n} odd?", "options": ["no", "yes"], "gold": ["no", "yes"][n % 2], **fields},
        )
        for n in range(count)
    )
    queues_reset(study)
    return items


def add_run(study, name="model", *, for_review=True, **fields):
    """A run that gives every item its first option."""
    run = Run.objects.create(study=study, name=name, for_review=for_review)
    Prediction.objects.bulk_create(
        Prediction(
            run=run,
            item=item,
            **{"value": next(iter(item.options), None), "confidence": "high", "rationale": "Because."} | fields,
        )
        for item in study.items.all()
    )
    return run


def add_verdicts(predictions, **columns):
    """As a file with the columns `verdict`, `claims`, `judge_model` or `judge_contradicts` would."""
    for one in predictions:
        verdicts_load(one.run.study, [(one.pk, {"rationale": one.rationale, **columns})], None)


@pytest.fixture
def study(db):
    return Study.objects.create(name="pilot")


@pytest.fixture
def annotator(study):
    return add_member(study, "ann")


@pytest.fixture
def researcher(study):
    return add_member(study, "res", Role.RESEARCHER)


@pytest.fixture
def admin(study):
    return add_member(study, "adm", Role.ADMIN)


@pytest.fixture
def outsider(db):
    """The admin of another study."""
    return add_member(Study.objects.create(name="other"), "out", Role.ADMIN)
