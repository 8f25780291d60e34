"""The item browser's filters."""

from typing import Any

from django import forms

from annotation.models import Study
from annotation.services.studies.browsing import SHOW, batches_with_items, filters_offered, meta_fields


class FiltersForm(forms.Form):
    search = forms.CharField(
        max_length=255, required=False, widget=forms.SearchInput({"placeholder": "Id, text or meta", "dir": "auto"})
    )
    show = forms.ChoiceField(choices=[("", "All items"), *SHOW.items()], required=False)

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        shown = [("", "All items"), *filters_offered(study).items()]
        self.fields["show"] = forms.ChoiceField(choices=shown, required=False)
        batches = [("", "All batches"), *batches_with_items(study).values_list("pk", "name")]
        self.fields["batch"] = forms.TypedChoiceField(choices=batches, coerce=int, empty_value=None, required=False)
        if names := meta_fields(study):
            choices = [("", "Any"), *zip(names, names, strict=True)]
            self.fields["field"] = forms.ChoiceField(label="Meta field", choices=choices, required=False)
            self.fields["value"] = forms.CharField(label="Its value", max_length=255, required=False)
