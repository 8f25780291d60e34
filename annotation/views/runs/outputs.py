"""The list of outputs, with judges' answers and reasons beside people's."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.access import study_view
from annotation.forms.outputs import OutputsForm
from annotation.models import Member, Role
from annotation.services.runs.opinions import outputs_reviewed
from annotation.services.runs.outputs import PAGE, SHOW, Search
from annotation.views.runs.executions import errors_into


@study_view(Role.RESEARCHER, reveals=True)
def outputs(request: HttpRequest, member: Member) -> HttpResponse:
    def address(**changes: object) -> str:
        query = request.GET.copy()
        for name, value in {"page": "", **changes}.items():
            query[name] = str(value)
        for name in list(query):
            query.setlist(name, list(filter(None, query.getlist(name))))
        return f"{request.path}?{query.urlencode()}"

    form = OutputsForm(member.study, request.GET)
    context = {"member": member, "form": form, "address": address, "groups": SHOW}
    if form.is_valid():
        with errors_into(form):
            search = Search(member.study, form.filters())
            cases, counts = search.every()
            page = Paginator(cases, PAGE).get_page(request.GET.get("page"))
            found = outputs_reviewed(member.study, list(page), search.judge)
            context |= {"search": search, "counts": counts, "page": page, "found": found}
    return render(request, "runs/outputs/list.html", context, status=400 if form.errors else 200)
