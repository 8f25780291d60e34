"""Uploading a file, and saying how to read it."""

from typing import Any

from django import forms

from annolect.text import quoted
from annotation.models import Kind
from annotation.tables.reading import GOLD_AS, TABLES
from annotation.tables.records.header import JOINABLE
from annotation.tables.schema import parsers
from annotation.tables.schema.columns import recognise
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.standard import STANDARD


def field_titles(schema: Schema) -> dict[str, str]:
    """What a column can be read as."""
    titles = {name: field.title for name, field in schema.fields.items() if field.title}
    return titles | {"raters": "One rater's labels", "other": "Kept, not shown to annotators"}


class UploadForm(forms.Form):
    file = forms.FileField(
        help_text="CSV, TSV, JSON, JSONL, xlsx or Parquet, with items, predictions, labels or several of them.",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.tab,.json,.jsonl,.ndjson,.xlsx,.xlsm,.parquet"}),
    )
    sheet = forms.CharField(required=False, max_length=255, help_text="Only for a workbook that holds several tables.")


class ReadingForm(forms.Form):
    """After validation, `choices` are the arguments of `upload_preview` and `upload_load`."""

    name = forms.CharField(label="Batch name", required=False, max_length=255)
    table = forms.ChoiceField(
        label="What the file holds",
        required=False,
        choices=[("", "Whatever its columns show"), *((table, f"Only {table}") for table in TABLES)],
    )
    kind = forms.ChoiceField(
        label="Kind of items",
        required=False,
        choices=Kind,
        help_text="Practice items and attention checks need gold, and stay out of the statistics.",
    )
    options = forms.CharField(required=False, help_text="For items with none of their own, such as: yes, no")
    question = forms.CharField(
        required=False, help_text="For items with none of their own, such as: Is this sarcastic?"
    )
    gold_as = forms.ChoiceField(
        label="Gold is",
        required=False,
        choices=zip(
            ("", *GOLD_AS),
            ("Automatic", "The option itself", "The option's position, from 0", "The option's position, from 1"),
            strict=True,
        ),
    )
    missing = forms.CharField(
        label="Word for no answer", required=False, help_text="Such as NA. A blank always is one."
    )
    run = forms.CharField(required=False, max_length=100, help_text="A name for the predictions in the file.")
    conflicts = forms.ChoiceField(
        label="If a row differs from the study",
        required=False,
        choices=[
            ("stop", "Load nothing"),
            ("keep", "Keep the study's version"),
            ("replace", "Take the file's version"),
        ],
        help_text="People's answers, and the text that they answered, are never replaced.",
    )
    invalid_as_failed = forms.BooleanField(label="Count predictions outside the options as failed", required=False)

    def __init__(self, data: Any, columns: list[str], schema: Schema = STANDARD) -> None:
        super().__init__(data)
        self.schema, self.titles = schema, field_titles(schema)
        self.columns = {f"column_{place}": column for place, column in enumerate(columns)}
        for name, column in self.columns.items():
            widget = forms.Select({"aria-label": f"Read {column} as"})
            self.fields[name] = forms.ChoiceField(
                required=False, choices=[("", "Automatic"), *self.titles.items()], widget=widget
            )

    def clean_options(self) -> list[str]:
        try:
            return parsers.options(self.cleaned_data["options"])
        except ValueError as error:
            raise forms.ValidationError(str(error)[0].upper() + str(error)[1:]) from None

    def clean_missing(self) -> list[str]:
        return [word.strip() for word in self.cleaned_data["missing"].split(",") if word.strip()]

    def clean(self) -> None:
        given = self.cleaned_data
        chosen = {column: field for name, column in self.columns.items() if (field := given.pop(name, ""))}
        defaults = {"kind": given.get("kind") or Kind.REGULAR.value, "conflicts": given.get("conflicts") or "stop"}
        self.choices: dict[str, Any] = given | defaults | {"mapping": self._mapping(chosen)}

    def _mapping(self, chosen: dict[str, str]) -> dict[str, str]:
        usual = recognise(list(self.columns.values()), self.schema.names)
        mapping = {field: "" for field, column in usual.items() if chosen.get(column) == "other"}
        if "other" in chosen.values() and "prompt" not in usual:
            mapping["prompt"] = ""
        if raters := [column for column, field in chosen.items() if field == "raters"]:
            mapping["rater"] = ",".join(raters) + ","
        for column, field in chosen.items():
            if field not in ("other", "raters"):
                if mapping.get(field) and field not in JOINABLE:
                    raise forms.ValidationError(
                        f"{quoted(column)} is a second column for {self.titles[field]}. Choose one."
                    )
                mapping[field] = f"{mapping[field]},{column}" if mapping.get(field) else column
        return mapping


# How the page's messages refer to its controls.
WORDING = {name: f"under “{field.label or name.capitalize()}”" for name, field in ReadingForm.base_fields.items()}
WORDING |= {"mapping": "under “Columns”", "sheet": "under “Sheet”"}
