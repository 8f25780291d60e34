"""Choosing an export."""

from django import forms

from annotation.tables.reading import TABLES


class ExportForm(forms.Form):
    table = forms.ChoiceField(choices=[(table, table) for table in TABLES])
    format = forms.ChoiceField(
        required=False,
        initial="csv",
        widget=forms.RadioSelect,
        choices=[("csv", "CSV (UTF-8)"), ("xlsx", "Excel workbook"), ("jsonl", "JSON lines"), ("parquet", "Parquet")],
    )
    shape = forms.ChoiceField(
        required=False,
        initial="long",
        widget=forms.RadioSelect,
        choices=[("long", "Long: a row per answer"), ("wide", "Wide: a row per item, columns per rater or run")],
    )
    names = forms.BooleanField(required=False, label="Add people's names and Prolific ids")
