"""The item browser, an item's page, and adjudication."""

from collections import Counter

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annolect.evidence import facts_of
from annotation.access import study_view
from annotation.forms.studies.browsing import FiltersForm
from annotation.models import Item, Member, Role, State
from annotation.models.people import Adjudication
from annotation.services.runs.opinions import item_reviewed
from annotation.services.studies import browsing
from annotation.services.studies.adjudication import AdjudicationConflict, adjudication_clear, item_adjudicate
from annotation.services.studies.browsing import Cursor, Filters, Page
from annotation.services.work.subjects import answers_in_words


@study_view(Role.RESEARCHER, reveals=True)
def items(request: HttpRequest, member: Member) -> HttpResponse:
    study, form = member.study, FiltersForm(member.study, request.GET)
    # A search that ran out of time is continued by htmx, which says how far it has come.
    shown, searched = (_count(request.GET.get(name, "")) for name in ("shown", "searched"))
    after, room = Cursor.parse(request.GET.get("after", "")), max(browsing.PAGE - shown, 1)
    page, exact = Page([], None, 0), None
    if form.is_valid():
        filters = Filters(**form.cleaned_data)
        page = browsing.items_find(study, filters, after, limit=room)
        exact = study.items.visible().only("key", "study").filter(key=filters.search).first()
    query = request.GET.copy()
    for name in ("after", "shown", "searched"):
        query.pop(name, None)
    context = {
        "member": member,
        "form": form,
        "page": page,
        "exact": exact,
        "query": query.urlencode(),
        "full": len(page.rows) >= room,
        "shown": shown + len(page.rows),
        "searched": searched + page.searched,
        "total": sum(batch.size for batch in browsing.batches_with_items(study)),
    }
    return render(
        request, "studies/item_rows.html" if request.headers.get("HX-Request") else "studies/items.html", context
    )


def _count(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 12 else 0


@study_view(Role.RESEARCHER, reveals=True)
def item(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    return _item_page(request, member, get_object_or_404(member.study.items.visible(), pk=pk))


def _item_page(request: HttpRequest, member: Member, found: Item, conflict: str = "") -> HttpResponse:
    """With a `conflict`, the form keeps what was sent, beside what is stored."""
    labels, facts, questions = list(browsing.item_labels(found)), facts_of(found), member.study.questionnaire
    counted = [one for one in labels if one.state == State.DONE and not one.member.excluded]
    context = {
        "member": member,
        "item": found,
        "facts": facts,
        "in_words": lambda answer, answers: answers_in_words(questions, answer, facts, answers),
        "labels": labels,
        "tally": Counter(one.answers.get(questions.main.key) for one in counted if questions.main),
        "outputs": item_reviewed(member.study, found),
        "adjudication": Adjudication.objects.filter(item=found).first(),
        "cursor": Cursor(found.batch_id, found.pk),
        "conflict": conflict,
    }
    return render(request, "studies/item.html", context, status=409 if conflict else 200)


@study_view(Role.ADMIN, reveals=True)
@require_POST
def adjudicate(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    found, action = get_object_or_404(member.study.items.visible(), pk=pk), request.POST.get("do")
    shown = request.POST.get("shown", "")
    try:
        if action == "clear":
            adjudication_clear(found, shown=shown)
        else:
            # By position: a browser would change the line ends in an option's text.
            value = {str(n): option for n, option in enumerate(found.options)}.get(request.POST.get("option", ""), "")
            item_adjudicate(found, value, member=member, comment=request.POST.get("comment", ""), shown=shown)
    except AdjudicationConflict as conflict:
        return _item_page(request, member, found, str(conflict))
    messages.success(request, f"{found} is no longer adjudicated." if action == "clear" else f"{found} is adjudicated.")
    if action == "next":
        return redirect(f"{member.study.url}items/disputed/?after={Cursor(found.batch_id, found.pk)}")
    return redirect("item", member.study.name, found.pk)


@study_view(Role.RESEARCHER, reveals=True)
def next_disputed(request: HttpRequest, member: Member) -> HttpResponse:
    """The next disputed item that is not adjudicated; or else the list of any that remain."""
    study = member.study
    page = browsing.items_find(study, Filters(show="unsettled"), Cursor.parse(request.GET.get("after", "")), limit=1)
    if page.rows:
        return redirect("item", study.name, page.rows[0].pk)
    return redirect(f"{study.url}items/?show=unsettled&after={page.cursor or ''}")
