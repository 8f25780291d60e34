"""Forms that make a batch from a knowledge base."""

from typing import Any

from django import forms

from annotation.models import Kind, Study
from annotation.services.typology.knowledge import kb_names
from typology.record import FOLDS, SELECTIONS, SPLITS

MAX_ARCHIVE_BYTES = 100 * 2**20
EVIDENCE = [
    ("all", "Anchors, family and area neighbours"),
    ("anchors-family", "Anchors and family neighbours"),
    ("anchors-area", "Anchors and area neighbours"),
    ("anchors", "Anchors only"),
    ("base", "Only the language's name, family and place"),
]
_SELECTIONS = {"coverage": "Those that cover most of the evidence", "nearest": "The nearest that have a value"}
WALS_DOMAINS = (
    *("Phonology", "Morphology", "Nominal Categories", "Nominal Syntax", "Verbal Categories", "Word Order"),
    *("Simple Clauses", "Complex Sentences", "Lexicon", "Sign Languages", "Clicks (Other)", "Writing Systems (Other)"),
)


class ArchiveForm(forms.Form):
    archive = forms.FileField(
        label="Zipped CLDF dataset",
        help_text="A StructureDataset such as WALS, APiCS, Grambank or your own, with or without a metadata file.",
        widget=forms.FileInput({"accept": ".zip"}),
    )

    def clean_archive(self) -> Any:
        if self.cleaned_data["archive"].size > MAX_ARCHIVE_BYTES:
            raise forms.ValidationError(f"The file may have at most {MAX_ARCHIVE_BYTES >> 20} MB.")
        return self.cleaned_data["archive"]


class _DrawForm(forms.Form):
    kb = forms.ChoiceField(label="Knowledge base")
    selection = forms.ChoiceField(label="Neighbours shown", choices=[(key, _SELECTIONS[key]) for key in SELECTIONS])
    seed = forms.IntegerField(min_value=0, max_value=2**31, initial=0, help_text="The same seed gives the same draw.")

    def __init__(self, study: Study, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        field = self.fields["kb"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [*field.choices, *((name, name) for name in kb_names(study))]  # type: ignore[misc]


class SampleForm(_DrawForm):
    per_stratum = forms.IntegerField(
        label="Items per stratum",
        min_value=1,
        max_value=10_000,
        initial=15,
        help_text="A stratum is one type of feature in low, medium or high-resource languages. "
        "URIEL+ has 12, so 15 gives 180 items.",
    )
    evidence = forms.ChoiceField(
        choices=EVIDENCE, help_text="Anchors are the features most correlated with the target."
    )
    kind = forms.ChoiceField(label="Kind of item", choices=Kind.choices)
    field_order = ["kb", "per_stratum", "kind", "evidence", "selection", "seed"]


class BenchmarkForm(_DrawForm):
    kb = forms.ChoiceField(label="Questions from", required=False, choices=[("", "The released WALS benchmark")])
    splits = forms.MultipleChoiceField(
        choices=[(split, split.capitalize()) for split in SPLITS],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none for all three.",
    )
    domains = forms.MultipleChoiceField(
        label="WALS domains",
        choices=[(domain, domain) for domain in WALS_DOMAINS],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none for all.",
    )
    wals_100 = forms.BooleanField(label="Only the WALS 100-language sample", required=False)
    per_feature = forms.IntegerField(
        label="Languages per feature",
        min_value=1,
        max_value=100_000,
        required=False,
        help_text="Leave empty for every language that has a value.",
    )
    fold = forms.IntegerField(
        min_value=1,
        max_value=FOLDS,
        required=False,
        help_text=f"1 to {FOLDS}: a tenth of each feature's languages. Leave empty for all.",
    )
    evidence = forms.TypedChoiceField(
        choices=[("", "None: zero-shot, as in the paper"), *EVIDENCE],
        required=False,
        empty_value=None,
        help_text="Evidence comes from the answers that are not asked for. Unless you narrow the languages, "
        "fold 1 is asked.",
    )
    field_order = ["kb", "splits", "domains", "wals_100", "per_feature", "fold", "evidence", "selection", "seed"]

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("kb") and (given.get("domains") or given.get("wals_100")):
            raise forms.ValidationError("WALS domains and the 100-language sample are for the released benchmark.")
