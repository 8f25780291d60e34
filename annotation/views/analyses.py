"""The page for a study's own tables."""

from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annolect.errors import UserError
from annotation.access import study_view
from annotation.models import Member, Role
from annotation.models.analyses import AnalysisTable
from annotation.services.analyses import table_remove, table_save

MOST_BYTES = 20 * 2**20


class TableForm(forms.Form):
    file = forms.FileField(help_text="CSV, TSV, JSON, JSONL, xlsx or Parquet, up to 20 MB.")


def _save(member: Member, kind: str, upload: UploadedFile) -> AnalysisTable:
    if (upload.size or 0) > MOST_BYTES:
        raise UserError("The file is larger than 20 MB.")
    name = upload.name or kind
    with TemporaryDirectory() as folder:
        # The reader takes a hint from the suffix; the rest of the name is not to be trusted with a path.
        path = Path(folder, "table." + "".join(filter(str.isalnum, Path(name).suffix))[:8])
        with path.open("wb") as file:
            copyfileobj(upload, file)
        return table_save(member.study, kind, path, name=name)


def _change(request: HttpRequest, member: Member, kind: str, form: TableForm) -> bool:
    if not member.may(Role.ADMIN):
        raise PermissionDenied("Only the study's admins can change its tables.")
    if "remove" in request.POST:
        table_remove(member.study, kind)
        messages.success(request, "The table is removed.")
        return True
    if form.is_valid():
        try:
            messages.success(request, f"Saved. {_save(member, kind, form.cleaned_data['file']).summary}")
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
    return render(request, "analyses/tables.html", {"member": member, "table_forms": forms_by_kind, "stored": stored})
