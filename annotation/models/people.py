"""What surrounds the people in a study: their links, their consent, their aid sheets and their verdicts."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.models.items import Item
from annotation.models.studies import Member, Role, Study


class Invite(models.Model):
    """A link that lets someone in. Only its digest is stored, so it can be shown only when it is made."""

    class Kind(models.TextChoices):
        PERSONAL = "personal"  # one person, on any device
        SHARED = "shared"  # a new annotator for each visitor
        # Signs in once as `user` or, if there is no `user`, as the server's first admin.
        SIGN_IN = "sign-in"

    digest = models.CharField(max_length=64, unique=True)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.PERSONAL)
    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="invites")
    role = models.CharField(max_length=16, choices=Role, default=Role.ANNOTATOR)
    name = models.CharField(max_length=200, blank=True)  # whom it is for
    member = models.ForeignKey(Member, models.CASCADE, null=True, blank=True, related_name="invites")  # once used
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="+")
    issuer = models.ForeignKey(Member, models.SET_NULL, null=True, blank=True, related_name="issued")
    limit = models.PositiveIntegerField(null=True, blank=True)  # people, for a shared link
    uses = models.PositiveIntegerField(default=0)
    revoked = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField()

    @property
    def status(self) -> str:
        if self.revoked:
            return "revoked"
        if self.expires <= timezone.now():
            return "expired"
        return "full" if self.limit is not None and self.places_taken >= self.limit else "open"

    @property
    def places_taken(self) -> int:
        """Prolific sends someone new for each participant who returns the study or times out, so those do not count."""
        unfinished = self.joiners.filter(finished=False, external__has_key="PROLIFIC_PID")
        return self.uses - unfinished.exclude(held_until__gt=timezone.now()).count()


class Submission(models.Model):
    """A form that has been acted on, remembered so that sending it again repeats nothing."""

    digest = models.CharField(max_length=64, unique=True)
    member = models.ForeignKey(
        Member, models.CASCADE, null=True, blank=True, related_name="+"
    )  # the person that the form added


class FormerRole(models.Model):
    """The role that a server admin returns to when they stop being one. Empty if the study never let them in."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="+")
    role = models.CharField(max_length=16, choices=Role, blank=True)


class ConsentText(models.Model):
    """A version of a study's consent text, kept so that the record shows what people agreed to."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consent_texts")
    version = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="consent_text_once")]


class Consent(models.Model):
    member = models.ForeignKey(Member, models.CASCADE, related_name="consents")
    text = models.ForeignKey(ConsentText, models.CASCADE, related_name="answers")
    agreed = models.BooleanField()
    created = models.DateTimeField(auto_now_add=True)


class AidSheet(models.Model):
    """A file attached to the guidelines."""

    # What a browser may show in place. Anything else is a download.
    TYPES = {
        "pdf": "application/pdf",
        "png": "image/png",
        "jpg": "image/jpeg",
        "jpeg": "image/jpeg",
        "gif": "image/gif",
        "webp": "image/webp",
        "svg": "image/svg+xml",
        "html": "text/html; charset=utf-8",
        "txt": "text/plain; charset=utf-8",
        "md": "text/plain; charset=utf-8",
    }

    study = models.ForeignKey(Study, models.CASCADE, related_name="aid_sheets")
    name = models.CharField(max_length=200)
    size = models.PositiveIntegerField()
    content = models.BinaryField()
    version = models.PositiveIntegerField(default=1)  # counts the files that have had this name

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="aid_sheet_once")]

    @property
    def url(self) -> str:
        """It changes with the content, because a page that stays open never asks for the same image twice."""
        return f"{self.study.url}guidelines/{self.pk}/?version={self.version}"

    @property
    def media_type(self) -> str:
        return self.TYPES.get(self.name.rpartition(".")[2].lower(), "")


class Adjudication(models.Model):
    """The answer that staff settled on for an item. The labels stay as they were given."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="adjudication")
    value = models.TextField()
    comment = models.TextField(blank=True)
    member = models.ForeignKey(Member, models.SET_NULL, null=True, blank=True, related_name="adjudications")
    saved = models.DateTimeField(auto_now=True)

    @property
    def version(self) -> str:
        return self.saved.isoformat()
