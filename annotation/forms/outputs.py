"""The filters of the list of outputs."""

from typing import Any

from django import forms

from annolect.text import shorten
from annotation.models import Study
from annotation.services.runs.comparing import options_of
from annotation.services.runs.outputs import SHOW, Filters, comparable
from evaluation.options import parse_where

_FINDS = [("", "Either"), ("yes", "Yes"), ("no", "No")]


def _name(label: str) -> forms.CharField:
    """The search checks names, and says which there are."""
    return forms.CharField(label=label, required=False, strip=False, widget=forms.Select)


class OutputsForm(forms.Form):
    run = _name("Run")
    judge = _name("Judge")
    question = _name("Question")
    option = _name("Option")
    people = forms.ChoiceField(label="A person finds it", choices=_FINDS, required=False)
    machine = forms.ChoiceField(label="The judge finds it", choices=_FINDS, required=False)
    show = forms.ChoiceField(label="Group", choices=[("", "All"), *SHOW.items()], required=False)
    where = forms.CharField(
        label="Items with meta", required=False, strip=False, widget=forms.TextInput({"placeholder": "field=value"})
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        runs, questions = list(study.runs.order_by("name")), comparable(study)
        chosen = next((one for one in questions if one.key == data.get("question")), next(iter(questions), None))
        options = options_of(chosen, [run.name for run in runs]) if chosen else []
        lists = {
            "run": [("", "All runs"), *((run.name, run.title) for run in runs)],
            "judge": [("", "None chosen"), *study.judges.order_by("name").values_list("name", "name")],
            "question": [("", "None chosen"), *((one.key, shorten(one.text or one.key, 70)) for one in questions)],
            "option": [("", "Any"), *zip(options, options, strict=True)],
        }
        for name, choices in lists.items():
            unlisted = [(data[name], data[name])] if data.get(name, "") not in dict(choices) else []
            self.fields[name].widget.choices = [*choices, *unlisted]

    def filters(self) -> Filters:
        """`where` may be repeated."""
        conditions = self.data.getlist("where")  # type: ignore[attr-defined]
        named = {name: value for name, value in self.cleaned_data.items() if name != "where"}
        return Filters(**named, where=parse_where(filter(None, conditions)))
