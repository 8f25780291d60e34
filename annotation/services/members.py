"""Adding people to a study."""

from itertools import count

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Member, Role, Study


@transaction.atomic
def member_add(study: Study, *, user: User, role: str = Role.ANNOTATOR, name: str = "") -> Member:
    """The user's place in the study, made if new, with the next free pseudonym."""
    # The lock makes people who join together take turns. `no_key` lets loads go on meanwhile.
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    if member := study.members.filter(user=user).first():
        return member
    names = (f"rater-{number}" for number in count(study.members.count() + 1))
    pseudonym = next(name for name in names if not study.members.filter(pseudonym=name).exists())
    return study.members.create(user=user, role=role, name=name, pseudonym=pseudonym)
