"""The page for a study's own tables."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annolect.errors import UserError
from annotation.access import study_view
from annotation.models import Member, Role
from annotation.models.analyses import AnalysisTable
from annotation.services.typology.analyses import table_remove, table_upload


class TableForm(forms.Form):
    file = forms.FileField(help_text="CSV, TSV, JSON, JSONL, xlsx or Parquet, up to 20 MB.")


def _change(request: HttpRequest, member: Member, kind: str, form: TableForm) -> bool:
    if not member.may(Role.ADMIN):
        raise PermissionDenied("Only the study's admins can change its tables.")
    if "remove" in request.POST:
        table_remove(member.study, kind)
        messages.success(request, "The table is removed.")
        return True
    if form.is_valid():
        try:
            messages.success(request, f"Saved. {table_upload(member.study, kind, form.cleaned_data['file']).summary}")
        except UserError as error:
            form.add_error("file", str(error))
    return not form.errors


@study_view(Role.RESEARCHER)
def tables(request: HttpRequest, member: Member) -> HttpResponse:
    forms_by_kind = {kind: TableForm(prefix=kind) for kind in AnalysisTable.Kind.values}
    if (kind := request.POST.get("kind", "")) in forms_by_kind:
        forms_by_kind[kind] = TableForm(request.POST, request.FILES, prefix=kind)
        if _change(request, member, kind, forms_by_kind[kind]):
            return redirect("analysis_tables", member.study.name)
    stored = {table.kind: table for table in member.study.analysis_tables.defer("columns")}
    return render(request, "typology/tables.html", {"member": member, "table_forms": forms_by_kind, "stored": stored})
