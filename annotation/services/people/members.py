"""Adding people to a study."""

from itertools import count

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Member, Role, Study


@transaction.atomic
def member_add(study: Study, *, user: User, role: str = Role.ANNOTATOR, name: str = "") -> Member:
    """The user's place in the study, made if new, with the next free pseudonym."""
    # The lock makes people who join together take turns. `no_key` lets loads go on meanwhile.
    joined = Study.objects.select_for_update(no_key=True).get(pk=study.pk).joined
    if member := study.members.filter(user=user).first():
        return member
    study.joined = next(n for n in count(joined + 1) if not study.members.filter(pseudonym=f"rater-{n}").exists())
    study.save(update_fields=["joined"])
    return study.members.create(user=user, role=role, name=name, pseudonym=f"rater-{study.joined}")
