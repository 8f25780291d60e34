"""The report's options, as a query string."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from evaluation.options import CONSENSUS, LEVELS, METRICS, Options, parse_where


class ReportForm(forms.Form):
    where = forms.CharField(label="Only items with", required=False, strip=False, widget=forms.Select)
    by = forms.CharField(label="Break down by", required=False, strip=False, widget=forms.Select)
    then_by = forms.CharField(label="Then by", required=False, strip=False, widget=forms.Select)
    metric = forms.ChoiceField(
        label="Main score", required=False, choices=[("", "Suited to the task"), *METRICS.items()]
    )
    consensus = forms.ChoiceField(label="People's answer", required=False, choices=list(CONSENSUS.items()))
    level = forms.ChoiceField(label="Labels are", required=False, choices=[(level, level) for level in LEVELS])
    epsilon = forms.FloatField(
        label="Alt-test epsilon",
        required=False,
        min_value=0,
        max_value=1,
        help_text="0.2 for experts, 0.15 for trained people, 0.1 for crowds.",
        widget=forms.NumberInput({"placeholder": Options.epsilon}),
    )
    thorough = forms.BooleanField(required=False, help_text="Every row, and the slow analyses. Downloads always are.")

    def options(self) -> Options:
        """Call it once the form is valid."""
        given: dict[str, Any] = {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}
        by = tuple(given.pop(name) for name in ("by", "then_by") if name in given)
        where = parse_where([given.pop("where")] if "where" in given else [])
        return Options(by=by or None, where=where, **given)

    def offer(self, slices: Mapping[str, Sequence[str]]) -> None:
        """Fill the lists with the study's meta fields, which are known only once the study has been read."""
        fields = [(name, name) for name in slices]
        values = [
            (name, [(f"{name}={one}", f"{name} = {one}") for one in some]) for name, some in slices.items() if some
        ]
        asked = self.data.get("where", "")
        offered = {value for _, group in values for value, _ in group}
        unlisted = [(asked, asked)] if asked and asked not in offered else []
        self.fields["where"].widget.choices = [("", "All items"), *unlisted, *values]
        self.fields["by"].widget.choices = [("", "The usual fields"), *fields]
        self.fields["then_by"].widget.choices = [("", "Nothing more"), *fields]
