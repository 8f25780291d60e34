"""Forms for a study and its protocol."""

from django import forms


class NewStudyForm(forms.Form):
    name = forms.SlugField(max_length=64, help_text="Letters, digits, - and _. Used in links and commands.")
    title = forms.CharField(max_length=200, required=False, help_text="What annotators see. Optional.")
