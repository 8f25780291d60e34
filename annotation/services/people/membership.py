"""What an admin does about one person: role, access, exclusion and erasure."""

from django.db import transaction
from django.db.models import Q

from annolect.errors import UserError
from annotation.models import Member, Role, Study
from annotation.services.people.accounts import guest_create, user_drop_if_unused
from annotation.services.studies.progress import progress_forget
from annotation.services.work.capacity import CHUNK, places_recount
from annotation.services.work.holds import hold_release


def member_named(study: Study, pseudonym: str) -> Member:
    if member := study.members.filter(pseudonym=pseudonym).first():
        return member
    raise UserError(f"{study.name} has nobody named {pseudonym!r}. `annolect people {study.name}` lists them.")


def _step_down(member: Member) -> None:
    """Check that the study can do without this person as an admin, and stop the staff links that they handed out."""
    # Two admins who remove each other at the same moment must wait for each other.
    Study.objects.select_for_update(no_key=True).get(pk=member.study_id)
    admins = set(member.study.members.filter(role=Role.ADMIN, user__is_active=True))
    if admins == {member}:
        raise UserError(f"{member} is the study's last admin. Make someone else an admin first.")
    _stop_staff_links(member)


def _stop_staff_links(member: Member) -> None:
    for_staff = ~Q(role=Role.ANNOTATOR) | Q(member__role__in=(Role.RESEARCHER, Role.ADMIN))
    member.issued.filter(for_staff).exclude(member=member).update(revoked=True)


def _check_managed_here(member: Member) -> None:
    if member.user is None:
        raise UserError(f"The labels of {member} came from a file, so they have no role or access.")
    if member.user.is_superuser:
        raise UserError(f"{member} is a server admin, and so an admin of every study.")


@transaction.atomic
def member_set_role(member: Member, role: str) -> None:
    if role not in Role.values:
        raise UserError(f"The roles are: {', '.join(Role.values)}.")
    if role == member.role:
        return
    _check_managed_here(member)
    _step_down(member)
    member.role = role
    member.save(update_fields=["role"])
    member.invites.update(role=role)


@transaction.atomic
def member_revoke(member: Member) -> None:
    """End a person's sessions and links in this study. Their answers stay, and a new link lets them back in."""
    _check_managed_here(member)
    _step_down(member)
    user = member.user
    _shut_out(member)
    # An account stays only for its other studies, as nothing would lead to it if the person were erased later.
    if user:
        user_drop_if_unused(user)


def _shut_out(member: Member) -> None:
    """Pass the place to a guest that nobody can sign in as, and give its open work to others."""
    member.user = guest_create(active=False)
    member.save(update_fields=["user"])
    member.invites.update(revoked=True)
    hold_release(member)
    progress_forget(member.study)


def member_return_to_role(member: Member, role: str) -> None:
    """Give a former server admin the role that the study gave them. If it gave them none, their access ends."""
    _stop_staff_links(member)
    if role:
        member.role = role
    else:
        member.name = member.name or (member.user.username if member.user else "")
        _shut_out(member)
    member.save(update_fields=["role", "name"])


def member_exclude(member: Member, reason: str) -> None:
    """Leave a person's answers out of the statistics, and return their items to the pool."""
    if not 1 <= len(reason.strip()) <= 500:
        raise UserError("Give a reason of up to 500 characters. The report states it.")
    _set_excluded(member, reason.strip())


def member_include(member: Member) -> None:
    _set_excluded(member, "")


def _set_excluded(member: Member, reason: str) -> None:
    member.excluded, member.exclusion_reason = bool(reason), reason
    member.save(update_fields=["excluded", "exclusion_reason"])
    hold_release(member)
    places_recount(
        member.study,
        [*member.labels.values_list("item", flat=True), *member.reviews.values_list("prediction__item", flat=True)],
    )
    progress_forget(member.study)


def member_erase(member: Member) -> None:
    """Delete a person and all that they gave. Their account goes too, unless it serves another study or the server."""
    user = member.user
    with transaction.atomic():
        _step_down(member)
    # Excluded first, so that an erasure that is cut short leaves true counts and can simply be repeated.
    _set_excluded(member, "Withdrew")
    for answers in (member.reviews, member.labels):
        while chunk := list(answers.values_list("pk", flat=True)[:CHUNK]):
            answers.filter(pk__in=chunk).delete()
    with transaction.atomic():
        _step_down(member)
        member.delete()
        _forget_name(member)
        if user:
            user_drop_if_unused(user)
    progress_forget(member.study)


def _forget_name(member: Member) -> None:
    """A batch remembers the raters that its file named."""
    for batch in member.study.batches.filter(source__has_key="raters"):
        if member.pseudonym in batch.source["raters"]:
            batch.source["raters"].remove(member.pseudonym)
            batch.save(update_fields=["source"])
