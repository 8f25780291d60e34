"""Planning a study, and the plan that it follows."""

from typing import Any

from rest_framework import serializers

from annotation.api.framework.inputs import inputs, text
from annotation.api.framework.operations import Call, operation
from annotation.api.framework.shapes import field, shape, shape_of
from annotation.forms.planning import GoalForm, goal_from
from annotation.models import Role
from annotation.services.planning.designs import plan_apply, plan_remove
from annotation.services.planning.plans import Plan, plan_for
from annotation.services.planning.sample import is_being_drawn

Followed = shape("FollowedPlan", design=field(dict | None), finished=bool)
Applied = shape("AppliedPlan", changed=bool, design=dict, finished=bool)
Applying = inputs(
    "Applying",
    GoalForm,
    strata=serializers.ListField(child=text(), default=list, help_text="Meta fields to stratify the sample by."),
    stop=serializers.BooleanField(default=False, help_text="Hand out no more work once the margin is reached."),
    replaces=text(default="", help_text="The `applied` of the design that this one is to replace."),
)


@operation(Role.RESEARCHER, shape_of(Plan), takes=inputs("Goal", GoalForm), reveals=True, heavy=True)
def plan(call: Call) -> Plan:
    """Work out what a margin, or a difference between two runs, takes

    It changes nothing. `reviews` counts single reviews, and `agreement_reviews` the further ones for agreement.
    """
    return plan_for(call.study, goal_from(call.given))


@operation(Role.RESEARCHER, Followed, reveals=True)
def show_design(call: Call) -> dict[str, Any]:
    """Show the plan that the study follows

    `design` is null where it follows none. `finished` is false while a worker is still drawing a large sample.
    """
    return {"design": call.study.design or None, "finished": not is_being_drawn(call.study)}


@operation(Role.ADMIN, Applied, takes=Applying, reveals=True, heavy=True)
def apply_plan(call: Call) -> dict[str, Any]:
    """Apply a plan: draw its sample, and hand out only that

    Repeating it changes nothing. Another plan is refused with 409, unless `replaces` names the present one.
    """
    how = {name: call.given[name] for name in ("strata", "stop", "replaces")}
    changed = plan_apply(call.study, plan_for(call.study, goal_from(call.given)), background=True, **how)
    return {"changed": changed, "design": call.study.design, "finished": not is_being_drawn(call.study)}


@operation(Role.ADMIN)
def remove_plan(call: Call) -> None:
    """Remove the plan, so that every item takes the study's own number of people again"""
    plan_remove(call.study, background=True)
