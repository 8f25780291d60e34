"""The plan page: the work that a goal takes, its curve, and applying it."""

from dataclasses import asdict
from math import isclose
from typing import Any, Literal
from urllib.parse import urlencode

from django.contrib import messages
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.planning import ApplyForm, GoalForm, goal_from
from annotation.models import Member, Role, Study
from annotation.services.planning import wording
from annotation.services.planning.designs import (
    PlanConflict,
    obstacle_to,
    plan_apply,
    plan_remove,
    strata_offered,
)
from annotation.services.planning.goals import ASSUMABLE, options_offered
from annotation.services.planning.plans import Plan, plan_for
from annotation.services.planning.sample import is_being_drawn
from annotation.services.reports.report import chart_file
from annotation.templating import url
from annotation.views.reports import FIGURE_TYPES, SVG_POLICY
from evaluation.charts import MarginCurve

DRIFT = 0.05  # answers that arrive meanwhile may change the items by this share, and the page still stands
CURVE = "plan-curve"


@study_view(Role.RESEARCHER, reveals=True)
def page(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form, plan = _planned(study, request.GET.dict())
    context = {
        "member": member,
        "form": form,
        "plan": plan,
        "wording": wording,
        "assumable": ASSUMABLE,
        "is_being_drawn": is_being_drawn(study),
    }
    if plan:
        # The goal in full, so that it means the same whatever has become of the study's plan by then.
        goal = {name: value for name, value in form.cleaned_data.items() if value not in (None, "")}
        context |= {
            "curve": _curve(study, plan),
            "options": options_offered(study, study.questionnaire.by_key[plan.question]),
            "obstacle": obstacle_to(study, plan),
            "applying": _applying(study, plan),
            "applied_query": urlencode(goal | {"question": plan.question}),
        }
    return render(request, "planning/page.html", context, status=200 if plan or not request.GET else 400)


def _planned(study: Study, query: dict[str, Any]) -> tuple[GoalForm, Plan | None]:
    """With no query, it is for the goal that the study follows, or else for a usual one."""
    if not query and study.design:
        query = {name: study.design.get(name) for name in ("question", "option", "margin", "difference")}
    form = GoalForm(study, query)
    if not form.is_valid():
        return form, None
    try:
        plan = plan_for(study, goal_from(form.cleaned_data))
    except UserError as error:
        form.add_error(None, str(error))
        return form, None
    if plan.difference is None:
        form.fields["margin"].widget.attrs["placeholder"] = f"{plan.margin:g}"
    for name, assumed in plan.assumptions.items():
        form.fields[name].widget.attrs["placeholder"] = "" if assumed.value is None else f"{assumed.value:.3g}"
    return form, plan


def _applying(study: Study, plan: Plan) -> ApplyForm:
    design = study.design
    initial = {"strata": design.get("strata"), "stop": design.get("stop"), "replaces": design.get("applied")}
    form = ApplyForm(_strata(study), initial=initial | {"items": plan.items})
    if plan.difference is not None:
        del form.fields["stop"]
    return form


def _strata(study: Study) -> list[str]:
    return sorted({*strata_offered(study), *study.design.get("strata", ())})


def _curve(study: Study, plan: Plan) -> dict[str, str]:
    """The chart's addresses. They carry its few numbers, so that drawing it repeats none of the planning."""
    paid = bool(plan.pay)
    chart = MarginCurve(
        costs=[(point.pay or 0) if paid else point.hours for point in plan.curve],
        margins=[round(point.margin, 6) for point in plan.curve],
        chosen=[point.reviews for point in plan.curve].index(plan.reviews),
        axis=(f"Pay ({plan.currency})" if plan.currency else "Pay") if paid else "Hours of work",
        is_rate=plan.is_rate,
    )
    signed = signing.dumps(asdict(chart), salt=CURVE, compress=True)
    return {kind: f"{url('plan-curve', study.name, kind)}?chart={signed}" for kind in FIGURE_TYPES}


@study_view(Role.RESEARCHER)
def curve(request: HttpRequest, member: Member, kind: Literal["screen", "svg", "pdf"]) -> HttpResponse:
    try:
        chart = MarginCurve(**signing.loads(request.GET.get("chart", ""), salt=CURVE))
    except signing.BadSignature:
        raise Http404 from None
    if kind not in FIGURE_TYPES:
        raise Http404
    headers = {"Content-Security-Policy": SVG_POLICY}
    if kind != "screen":
        headers["Content-Disposition"] = f'attachment; filename="margin-against-cost.{kind}"'
    return HttpResponse(chart_file(chart, kind), FIGURE_TYPES[kind], headers=headers)


@study_view(Role.ADMIN, reveals=True)
@require_POST
def apply(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    (form, plan), given = _planned(study, request.GET.dict()), ApplyForm(_strata(study), request.POST)
    try:
        if not plan or not given.is_valid():
            raise UserError(
                " ".join(map(str, form.non_field_errors())) or "The study has changed. Check the plan again."
            )
        how = given.cleaned_data
        if not isclose(how.pop("items"), plan.items, rel_tol=DRIFT):
            raise UserError("The study has changed since the page was shown. This is the plan as it now stands.")
        if plan_apply(study, plan, background=True, **how):
            messages.success(request, "The plan is applied.")
        else:
            messages.info(request, "The study already follows a plan for this goal. Nothing has changed.")
    except PlanConflict as conflict:
        messages.error(request, f"The plan was not applied. {conflict} That happened after the page was shown.")
    except UserError as error:
        messages.error(request, f"The plan was not applied. {error}")
    return redirect(f"{url('plan', study.name)}?{request.GET.urlencode()}")


@study_view(Role.ADMIN)
@require_POST
def remove(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        if plan_remove(member.study, applied=request.POST.get("applied", ""), background=True):
            messages.success(request, "The plan is removed. Every item takes the number of people in Settings again.")
        else:
            messages.info(request, "The study follows no plan. Nothing has changed.")
    except PlanConflict as conflict:
        messages.error(request, f"Nothing was removed. {conflict} It was applied after the page was shown.")
    return redirect("plan", member.study.name)
