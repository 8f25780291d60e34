"""Forms for inviting people."""

from django import forms

from annotation.forms.studies.protocol import LinesField
from annotation.models import Role
from annotation.services.people.invites import DAYS, MAX_DAYS, MAX_LINKS, MAX_PEOPLE


class LinkForm(forms.Form):
    days = forms.IntegerField(label="Days until expiry", initial=DAYS, min_value=1, max_value=MAX_DAYS)


class PersonalLinksForm(LinkForm):
    prefix = "personal"
    names = LinesField(rows=2, help_text="One per line. Only admins see them. Leave empty for unnamed links.")
    count = forms.IntegerField(label="Or how many", initial=1, min_value=1, max_value=MAX_LINKS)
    role = forms.ChoiceField(choices=Role.choices)


class SharedLinkForm(LinkForm):
    prefix = "shared"
    name = forms.CharField(label="Note", max_length=200, required=False, help_text="To tell your links apart.")
    limit = forms.IntegerField(label="Limit on people", required=False, min_value=1, max_value=MAX_PEOPLE)
    prolific = forms.BooleanField(label="Add Prolific's URL parameters", required=False)
