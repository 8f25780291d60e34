"""What every member may read: the consent text, the guidelines and the aid sheets."""

from io import BytesIO

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotModified
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.cache import get_conditional_response

from annolect.errors import UserError
from annotation.access import study_view
from annotation.models import Member, Role
from annotation.services.people.consent import consent_latest, consent_record
from annotation.services.studies.aid_sheets import aid_sheets

# An uploaded page or SVG gets an origin of its own, no script and no requests.
INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
# Some browsers' PDF viewers do not run in a sandbox, and a PDF's script cannot reach the site anyway.
INERT_PDF = "script-src 'none'; frame-ancestors 'none'"


@study_view(Role.ANNOTATOR)
def consent(request: HttpRequest, member: Member) -> HttpResponse:
    work = member.study.url + "work/"
    if not member.study.consent:
        return redirect(work)
    if request.method != "POST":
        return render(request, "people/consent.html", {"member": member, "latest": consent_latest(member)})
    agreed, version = request.POST.get("answer") == "agree", request.POST.get("version", "")
    try:
        consent_record(member, int(version) if version.isdecimal() and len(version) < 10 else -1, agreed=agreed)
    except UserError as error:
        messages.warning(request, str(error))
        return redirect(request.path)
    return redirect(work if agreed else request.path)


@study_view(Role.ANNOTATOR)
def guidelines(request: HttpRequest, member: Member) -> HttpResponse:
    template = "studies/guidelines.html" if request.headers.get("HX-Request") else "studies/guidelines_page.html"
    return render(request, template, {"member": member, "study": member.study, "sheets": aid_sheets(member.study)})


@study_view(Role.ANNOTATOR)
def aid_sheet(request: HttpRequest, member: Member, pk: int) -> HttpResponseBase:
    sheet = get_object_or_404(aid_sheets(member.study), pk=pk)
    # The browser may keep a copy, but asks each time whether the sheet has been replaced.
    caching = {"ETag": f'"{sheet.pk}-{sheet.version}"', "Cache-Control": "private, no-cache"}
    if get_conditional_response(request, etag=caching["ETag"]):
        return HttpResponseNotModified(headers=caching)
    media_type = sheet.media_type or "application/octet-stream"
    response = FileResponse(
        BytesIO(sheet.content),
        as_attachment=not sheet.media_type,
        filename=sheet.name,
        content_type=media_type,
        headers=caching,
    )
    response["Content-Security-Policy"] = INERT_PDF if media_type == "application/pdf" else INERT
    return response
