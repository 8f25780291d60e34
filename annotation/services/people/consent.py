"""Recording consent."""

from django.db import transaction

from annolect.errors import UserError
from annotation.models import Member, Study
from annotation.models.people import Consent
from annotation.services.work.holds import hold_release


def consent_record(member: Member, version: int, *, agreed: bool) -> None:
    """Record the answer to the version that the person read. Declining gives their open work to others."""
    _record(member, version, agreed)
    if not agreed:
        hold_release(member)


@transaction.atomic
def _record(member: Member, version: int, agreed: bool) -> None:
    study = Study.objects.select_for_update(no_key=True).get(pk=member.study_id)
    if not study.consent:
        raise UserError("This study asks for no consent.")
    if agreed and version != study.consent_version:
        raise UserError("The text changed while you were reading it. Please read the new version.")
    text = study.consent_texts.get_or_create(version=study.consent_version, defaults={"text": study.consent})[0]
    last = consent_latest(member)
    if not (last and last.text == text and last.agreed == agreed):
        member.consents.create(text=text, agreed=agreed)
    member.consent_version = version if agreed else 0
    member.save(update_fields=["consent_version"])


def consent_latest(member: Member) -> Consent | None:
    return member.consents.select_related("text").order_by("pk").last()
