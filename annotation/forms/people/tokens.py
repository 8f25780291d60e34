"""The form for a new API token."""

from django import forms

from annotation.services.people.invites import MAX_DAYS
from annotation.services.people.tokens import DAYS, MAX_NAME


class TokenForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, required=False, help_text="What it is for, to tell your tokens apart.")
    days = forms.IntegerField(label="Days until expiry", initial=DAYS, min_value=1, max_value=MAX_DAYS)
