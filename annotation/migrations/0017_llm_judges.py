"""An LLM judge's execution moves from the run to the judge, which keeps the question that it was given."""

import json
from itertools import chain, count
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

QUESTION = {
    "key": "contradicts",
    "type": "yesno",
    "text": "Does the rationale contradict the evidence?",
    "help": "Judge the rationale against what the task shows, not whether the answer is right. It contradicts the "
    "evidence if it misstates the facts, cites facts that are not shown, or does not lead to its own answer.",
}
RUBRIC = {"questions": {"review": [QUESTION]}, "guidelines": "", "instructions": ""}
COUNTERS = ("total", "done", "failed", "input_tokens", "output_tokens")


def move_executions(apps: Any, schema_editor: Any) -> None:
    Execution, Judge = (apps.get_model("annotation", name) for name in ("Execution", "Judge"))
    executions = list(Execution.objects.filter(purpose="judge").select_related("run").order_by("pk"))
    judges: dict[tuple[int, str], Any] = {}

    def key_of(execution: Any, settings: Any) -> tuple[int, str]:
        return execution.run.study_id, json.dumps(settings, sort_keys=True)

    def judge_for(execution: Any, settings: Any) -> Any:
        if (key := key_of(execution, settings)) not in judges:
            names = chain([settings["model"]], (f"{settings['model'][:190]}-{number}" for number in count(2)))
            name = next(name for name in names if not Judge.objects.filter(study=key[0], name=name).exists())
            judges[key] = Judge.objects.create(study_id=key[0], name=name, kind="llm", model=settings["model"])
        judges[key].runs.add(execution.run)
        return judges[key]

    for one in executions:
        if judge := Judge.objects.filter(kind="llm", judgements__prediction__run=one.run).first():
            judges[key_of(one, one.settings if one.replaces is None else one.replaces)] = judge
    replaced = []
    for one in executions:
        judge = judge_for(one, one.settings)
        if one.replaces and (earlier := judge_for(one, one.replaces)) != judge:
            Judge.objects.filter(pk=judge.pk).update(replaces=earlier)
            replaced.append((earlier, one))
        if first := Execution.objects.filter(judge=judge).first():
            merge(first, one)
        else:
            Execution.objects.filter(pk=one.pk).update(run=None, judge=judge, attempt=0)
    for judge, one in replaced:
        if not Execution.objects.filter(judge=judge).exists():
            # Its own address is not known, and its successor's may be another.
            limits = one.limits | {"endpoint": "", "base_urls": [], "key_env": ""}
            made = {"settings": one.replaces, "limits": limits, "provenance": one.provenance}
            Execution.objects.create(judge=judge, state="done", **made)
    Judge.objects.filter(kind="llm", executions=None).update(kind="file")
    Judge.objects.filter(kind="llm").update(rubric=RUBRIC)
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table while such checks are pending


def merge(first: Any, second: Any) -> None:
    """One judge of two runs had an execution for each."""
    for name in COUNTERS:
        setattr(first, name, getattr(first, name) + getattr(second, name))
    if {first.state, second.state} != {"done"}:
        first.state, first.message = "stopped", "An upgrade made one judge of this model's runs. Resume it."
        first.lanes.all().delete()
    first.save()
    type(second).objects.filter(pk=second.pk).delete()


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0016_plans'),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name='execution',
            name='execution_once',
        ),
        migrations.AddField(
            model_name='execution',
            name='halves',
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name='execution',
            name='judge',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='executions', to='annotation.judge'),
        ),
        migrations.AddField(
            model_name='judge',
            name='replaces',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotation.judge'),
        ),
        migrations.AddField(
            model_name='judge',
            name='rubric',
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='judge',
            name='runs',
            field=models.ManyToManyField(related_name='judges', to='annotation.run'),
        ),
        migrations.AlterField(
            model_name='execution',
            name='run',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='executions', to='annotation.run'),
        ),
        migrations.RunPython(move_executions),
        migrations.RemoveField(
            model_name='execution',
            name='purpose',
        ),
        migrations.RemoveField(
            model_name='execution',
            name='replaces',
        ),
        migrations.AddConstraint(
            model_name='execution',
            constraint=models.UniqueConstraint(fields=('run',), name='execution_once'),
        ),
        migrations.AddConstraint(
            model_name='execution',
            constraint=models.UniqueConstraint(fields=('judge',), name='judge_execution_once'),
        ),
    ]
