"""A plan's goal, as a query string, and how it is to be applied."""

from collections.abc import Mapping
from typing import Any

from django import forms

from annolect.text import shorten
from annotation.models import Study
from annotation.services.planning.goals import ASSUMABLE, Goal, plannable


class GoalForm(forms.Form):
    question = forms.CharField(required=False, widget=forms.Select)
    option = forms.CharField(
        required=False,
        strip=False,
        widget=forms.TextInput({"list": "options", "autocomplete": "off"}),
        help_text="To plan for one option's share, or for one run's win rate.",
    )
    margin = forms.FloatField(
        required=False, help_text="Half the 95% interval: a share, such as 0.05, or points of a scale."
    )
    difference = forms.FloatField(
        required=False, help_text="Between two runs, to be found with 80% power. Leave the margin empty for this."
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        choices = [
            (one.key, shorten(f"{one.key}: {one.text}" if one.text else one.key, 80)) for one in plannable(study)
        ]
        self.fields["question"].widget.choices = choices


GoalForm.base_fields |= {
    name: forms.FloatField(required=False, label=one.title, help_text=one.help) for name, one in ASSUMABLE.items()
}


def goal_from(given: Mapping[str, Any]) -> Goal:
    """From a valid form's data, or the same names as the API or the command receives them."""
    assume = {name: given[name] for name in ASSUMABLE if given.get(name) is not None}
    return Goal(
        given.get("question") or "", given.get("option") or None, given.get("margin"), given.get("difference"), assume
    )


class ApplyForm(forms.Form):
    """It says what its page showed, so that an old tab applies nothing unexpected."""

    strata = forms.MultipleChoiceField(label="Stratify by", required=False, widget=forms.CheckboxSelectMultiple)
    stop = forms.BooleanField(label="Hand out no more work once the margin is reached", required=False)
    items = forms.IntegerField(widget=forms.HiddenInput)
    replaces = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, fields: list[str], data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["strata"].choices = [(name, name) for name in fields]  # type: ignore[attr-defined]
