"""Forms for a study and its protocol. The `study` command reads its options through them too."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

from django import forms

from annolect.questions.toml import PRESETS
from annotation.models import Study
from annotation.services.studies.protocol import settings_digests, settings_edited
from evaluation.options import CONFIDENCE

GROUPS = {
    "The study": ("title", "labels_per_item", "items_per_person", "guidelines", "consent"),
    "Handing out work": ("round_size", "outputs_per_item", "hold_minutes", "seed", "suspicious_first"),
    "Quality": ("pass_mark", "check_every", "catch_share"),
    "Help for reviewers": ("reading_aids", "show_verdicts"),
    "Codes for Prolific": (
        "completion_code",
        "failed_practice_code",
        "no_work_code",
        "full_code",
        "no_consent_code",
        "excluded_code",
    ),
    "Methods": ("recruitment", "annotator_profile", "compensation", "ethics_review", "methods_notes"),
    "Pay": ("hourly_pay", "currency"),
    "Report": ("confidence_map",),
}
ON_THE_PAGE = [name for names in GROUPS.values() for name in names]  # the questions have a page of their own


class NewStudyForm(forms.Form):
    name = forms.SlugField(max_length=64, help_text="Letters, digits, - and _. Used in links and commands.")
    title = forms.CharField(max_length=200, required=False, help_text="What annotators see. Optional.")
    preset = forms.ChoiceField(
        label="What to ask",
        choices=list(PRESETS.items()),
        initial="standard",
        required=False,
        widget=forms.RadioSelect,
        help_text="A start. You can edit the questions afterwards.",
    )


class LinesField(forms.CharField):
    def __init__(self, *, rows: int, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": rows, "dir": "auto"}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class ConfidenceMapField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return ", ".join(str(value[level]) for level in CONFIDENCE if level in value)
        return value

    def clean(self, value: Any) -> dict[str, float]:
        numbers = super().clean(value).replace(",", " ").split()
        try:
            return dict(zip(CONFIDENCE, map(float, numbers), strict=True)) if numbers else {}
        except ValueError:
            raise forms.ValidationError("Give three numbers, such as 0.33, 0.66, 0.9.") from None


SETTING_FIELDS = forms.fields_for_model(
    Study,
    fields=list(ON_THE_PAGE),
    widgets={name: forms.Textarea({"rows": 4, "dir": "auto"}) for name in ("guidelines", "consent")}
    | {name: forms.Textarea({"rows": 2, "dir": "auto"}) for name in GROUPS["Methods"]},
    labels={
        "labels_per_item": "People per item",
        "outputs_per_item": "Outputs or pairs per item",
        "hold_minutes": "Minutes that work is held",
        "check_every": "One attention check every",
        "pass_mark": "Pass mark for practice",
        "catch_share": "Share of catch trials",
        "show_verdicts": "Show the checker's verdicts",
        "annotator_profile": "Who the annotators are",
        "compensation": "How people were paid",
        "methods_notes": "Further notes",
        "suspicious_first": "Suspicious rationales first",
    },
    help_texts={
        "title": "What annotators see.",
        "seed": "Fixes each person's order. It can change until someone starts.",
        "consent": "Markdown; empty asks for none. Any change makes a new version, which everyone must agree to.",
    },
) | {
    "confidence_map": ConfidenceMapField(
        required=False,
        label="Confidence as probabilities",
        help_text="The chance of being right that low, medium and high stand for, such as 0.33, 0.66, 0.9. "
        "Empty takes the report's default.",
    ),
}


class SettingsForm(forms.Form):
    """It remembers what it showed, so that an old tab saves only the fields that the person changed in it."""

    shown = forms.CharField(widget=forms.HiddenInput({"data-kept-in-history": True}), required=False)

    def __init__(self, study: Study, data: Any = None, *, unsaved: dict[str, Any] | None = None) -> None:
        initial = {name: getattr(study, name) for name in ON_THE_PAGE} | (unsaved or {})
        super().__init__(data, initial=initial | {"shown": urlencode(settings_digests(study))})
        self.fields.update(SETTING_FIELDS)

    def clean_shown(self) -> dict[str, str]:
        return dict(parse_qsl(self.cleaned_data["shown"]))

    def edits(self) -> dict[str, Any]:
        return settings_edited({name: self.cleaned_data[name] for name in ON_THE_PAGE}, self.cleaned_data["shown"])


def setting_as_text(study: Study, name: str) -> str:
    """The stored value, as its field would show it."""
    value = SETTING_FIELDS[name].prepare_value(getattr(study, name))
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value is None else str(value)


class AidSheetForm(forms.Form):
    # The field belongs to the page's settings form, so that Save settings attaches a chosen file too.
    file = forms.FileField(
        widget=forms.FileInput({"form": "settings"}),
        help_text="Up to 20 MB. It replaces a sheet of the same name. "
        "Images show under the guidelines; other files open in a new tab.",
    )
    use_required_attribute = False
