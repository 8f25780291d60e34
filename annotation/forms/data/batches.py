"""Uploading a file, saying how to read it, and naming a batch."""

from collections.abc import Callable, Iterable
from hashlib import blake2b
from itertools import chain
from typing import Any, TypeVar

from django import forms

from annolect.questions import Questionnaire
from annolect.text import quoted
from annotation.models import Kind
from annotation.tables import limits
from annotation.tables.layouts import LAYOUTS
from annotation.tables.reading import GOLD_AS, SEPARATORS, TABLES, parse_encoding, parse_separator
from annotation.tables.records.header import JOINABLE
from annotation.tables.schema.fields import Schema
from annotation.tables.schema.options import read_options

T = TypeVar("T")
AUTOMATIC = ("", "Automatic")
ENCODINGS = {
    "UTF-8": "",
    "UTF-16": "",
    "Windows-1252": "Western European",
    "Windows-1250": "Central European",
    "Windows-1251": "Cyrillic",
    "Windows-1253": "Greek",
    "Windows-1254": "Turkish",
    "Windows-1255": "Hebrew",
    "Windows-1256": "Arabic",
    "Windows-1257": "Baltic",
    "MacRoman": "old Macs",
    "CP932": "Japanese",
    "GB18030": "Simplified Chinese",
    "Big5": "Traditional Chinese",
    "CP949": "Korean",
}
UNUSED = "-"  # in a column's menu. No field has this name
# What a column can be beside a field -> its title in the menu, and the field whose mapping lists such columns.
LISTED = {"raters": ("One rater's labels", "rater"), "items": ("One item's labels", "item")}


def _titles(schema: Schema) -> dict[str, str]:
    """By field. Where a question's key names another field too, the file's other columns tell which is meant."""
    titles: dict[str, dict[str, None]] = {}
    for field in chain.from_iterable(schema.parts.values()):
        if field.title and (field.question or field.name not in titles):
            titles.setdefault(field.name, {})[field.title] = None
    of_grids = {name: title for name, (title, _) in LISTED.items() if "label" in schema.read["label"]}
    return {name: " or ".join(found) for name, found in titles.items()} | of_grids


def _menu(choices: Iterable[tuple[str, str]]) -> forms.Select:
    """Suggestions for a field that takes other values too."""
    return forms.Select(choices=[AUTOMATIC, *choices])


class UploadForm(forms.Form):
    file = forms.FileField(
        help_text="CSV, TSV, JSON, JSONL, xlsx, Parquet or an Inspect log, with items, outputs or answers.",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.tab,.json,.jsonl,.ndjson,.xlsx,.xlsm,.parquet,.eval"}),
    )


class RenameForm(forms.Form):
    name = forms.CharField(max_length=255)


class ReadingForm(forms.Form):
    """After validation, `choices` are the arguments of `upload_preview` and `upload_load`, less the columns'."""

    OF_THE_FILE = ("sheet", "header_row", "separator", "encoding", "layout")

    sheet = forms.CharField(required=False, max_length=255, strip=False, widget=_menu([]))
    header_row = forms.IntegerField(
        label="Header row",
        required=False,
        min_value=0,
        max_value=limits.ROWS,
        help_text="0 if there is no header.",
        widget=forms.NumberInput({"placeholder": "Automatic"}),
    )
    separator = forms.CharField(
        required=False, strip=False, widget=_menu((name, name.capitalize()) for name in SEPARATORS)
    )
    encoding = forms.CharField(
        required=False,
        widget=_menu((name, f"{name} ({script})" if script else name) for name, script in ENCODINGS.items()),
    )
    layout = forms.ChoiceField(required=False, choices=[AUTOMATIC, *((name, name) for name in LAYOUTS)])

    name = forms.CharField(label="Batch name", required=False, max_length=255, help_text="By default, the file's name.")
    table = forms.ChoiceField(
        label="What the file holds",
        required=False,
        choices=[("", "Whatever its columns show"), *((table, f"Only {table}") for table in TABLES)],
    )
    kind = forms.ChoiceField(
        label="Kind of items",
        required=False,
        choices=Kind,
        help_text="Practice items and attention checks need their right answers, and stay out of the statistics.",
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
    sets = forms.CharField(
        label="Mark between labels in a set",
        required=False,
        max_length=4,
        help_text="Such as # in food#price. Type none to take labels as typed.",
    )
    run = forms.CharField(required=False, max_length=100, help_text="A name for the predictions in the file.")
    judge = forms.CharField(
        required=False,
        max_length=200,
        help_text="If a machine gave the file's answers to the review questions, its name.",
    )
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

    def settings_for(self, questions: Questionnaire) -> list[forms.BoundField]:
        """Those that are not about the file itself, and that mean something with the study's questions."""
        needless = [*self.OF_THE_FILE, *(() if questions.main else ["sets"]), *(() if questions.review else ["judge"])]
        return [bound for bound in self if bound.name not in needless]

    def offer_sheets(self, names: list[str]) -> None:
        self.fields["sheet"].widget = _menu((name, name) for name in names)

    def clean_options(self) -> list[str]:
        return list(self._parsed("options", read_options))

    def clean_separator(self) -> str:
        return self._parsed("separator", parse_separator)

    def clean_encoding(self) -> str:
        return self._parsed("encoding", parse_encoding)

    def clean_missing(self) -> list[str]:
        return [word.strip() for word in self.cleaned_data["missing"].split(",") if word.strip()]

    def _parsed(self, name: str, parse: Callable[[str], T]) -> T:
        try:
            return parse(self.cleaned_data[name])
        except ValueError as error:
            raise forms.ValidationError(str(error)[0].upper() + str(error)[1:]) from None

    @property
    def choices(self) -> dict[str, Any]:
        """Those that are valid."""
        given = self.cleaned_data
        return given | {"kind": given.get("kind") or Kind.REGULAR.value, "conflicts": given.get("conflicts") or "stop"}


class ColumnsForm(forms.Form):
    """A menu for each column. After validation, `choices` are the `mapping` and `ignore` of a `Reading`."""

    def __init__(self, data: Any, columns: list[str], schema: Schema) -> None:
        # The menus go by place. Choices that were made for other columns, as under another header row, are dropped.
        self.digest = blake2b("\0".join(columns).encode(), digest_size=8).hexdigest()
        self.is_stale = data.get("columns", self.digest) != self.digest
        super().__init__({} if self.is_stale else data)
        self.titles = _titles(schema) | {UNUSED: "Kept, but not used"}
        self.repeatable = JOINABLE if schema.needs_options else (*JOINABLE, "rationale")
        self.columns = {f"column_{place}": column for place, column in enumerate(columns)}
        for name, column in self.columns.items():
            widget = forms.Select({"aria-label": f"Read {column} as"})
            self.fields[name] = forms.ChoiceField(
                required=False, choices=[AUTOMATIC, *self.titles.items()], widget=widget
            )
        self.choices: dict[str, Any] = {}

    @staticmethod
    def is_used(data: Any) -> bool:
        return any(value for name, value in data.items() if name.startswith("column_"))

    def clean(self) -> None:
        chosen: dict[str, list[str]] = {}
        for name, column in self.columns.items():
            if field := self.cleaned_data.get(name):
                chosen.setdefault(field, []).append(column)
        ignore, mapping = chosen.pop(UNUSED, []), {}
        for field, columns in chosen.items():
            if field in LISTED:
                mapping[LISTED[field][1]] = ",".join(columns) + ","
            elif len(columns) > 1 and field not in self.repeatable:
                raise forms.ValidationError(
                    f"{quoted(columns[1])} is a second column for {self.titles[field]}. Choose one."
                )
            else:
                mapping[field] = ",".join(columns)
        self.choices = {"mapping": mapping, "ignore": ignore}


# How the page's messages refer to its controls.
WORDING = {name: f"under “{field.label or name.capitalize()}”" for name, field in ReadingForm.base_fields.items()}
WORDING |= dict.fromkeys(["mapping", "ignore"], "under “Columns”") | {"preset": "under “Settings”"}
