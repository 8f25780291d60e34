"""The checker's and the LLM judge's verdicts move from the predictions to one store of judges and judgements."""

import json
from itertools import chain, count
from typing import Any

import django.db.models.deletion
import django.db.models.functions.comparison
from django.db import migrations, models

CHUNK = 2000
AUDIT = ("error", "raw", "stop_reason", "input_tokens", "output_tokens", "latency", "details")


def checked(row: dict[str, Any]) -> dict[str, Any]:
    verdict, claims, rationale = row["verdict"], row["claims"], row["rationale"]
    false = [
        claim
        for claim in claims or ()
        if claim["status"] == verdict == "contradicted" and 0 <= claim["start"] < claim["end"] <= len(rationale)
    ]
    answers: dict[str, Any] = {}
    if verdict in ("supported", "contradicted"):
        answers["contradicts"] = verdict == "contradicted"
        if claims is not None:
            answers["spans"] = sorted(map(list, {(claim["start"], claim["end"]) for claim in false}))[:100]
    reasons = (f"“{rationale[claim['start'] : claim['end']]}” {claim.get('fact', '')}".strip() for claim in false)
    details = {"verdict": verdict} if claims is None else {"verdict": verdict, "claims": claims}
    return {"answers": answers, "reason": "\n".join(reasons), "details": details}


def judged(row: dict[str, Any]) -> dict[str, Any]:
    reply, said = row["judge_reply"] or {}, row["judge_contradicts"]
    audit = {name: reply[name] for name in AUDIT if name in reply}
    if said is None:
        return {"status": "failed" if reply.get("status", "ok") == "ok" else reply["status"], **audit}
    return {"answers": {"contradicts": said}, "reason": reply.get("rationale", ""), **audit}


def move_verdicts(apps: Any, schema_editor: Any) -> None:
    """Runs that one model judged with the same settings share a judge."""
    Run, Judge, Judgement = (apps.get_model("annotation", name) for name in ("Run", "Judge", "Judgement"))
    judges: dict[tuple[Any, ...], int] = {}

    def judge_id(study: int, kind: str, model: str, settings: Any = None) -> int:
        key = study, kind, model, json.dumps(settings, sort_keys=True)
        if key not in judges:
            wanted = "checker" if kind == "checker" else model or "judge"
            names = chain([wanted], (f"{wanted[:190]}-{number}" for number in count(2)))
            name = next(name for name in names if not Judge.objects.filter(study=study, name=name).exists())
            judges[key] = Judge.objects.create(study_id=study, name=name, kind=kind, model=model).pk
        return judges[key]

    columns = ("pk", "rationale", "verdict", "claims", "judge", "judge_contradicts", "judge_reply")
    for run in Run.objects.order_by("pk"):
        execution = run.executions.filter(purpose="judge").first()
        # While a new judge had given no verdict, the stored ones were still those of the judge that it replaced.
        settings = execution and (execution.settings if execution.replaces is None else execution.replaces)
        predictions = run.predictions.exclude(verdict="", claims__isnull=True, judge="", judge_contradicts=None)
        last = 0
        while rows := list(predictions.filter(item__gt=last).order_by("item_id").values("item", *columns)[:CHUNK]):
            made = []
            for row in rows:
                if row["verdict"] or row["claims"] is not None:
                    maker = judge_id(run.study_id, "checker", "")
                    made.append(Judgement(judge_id=maker, prediction_id=row["pk"], **checked(row)))
                if row["judge"] or row["judge_contradicts"] is not None:
                    is_own = settings and settings["model"] == row["judge"]
                    maker = judge_id(run.study_id, "llm" if is_own else "file", row["judge"], settings if is_own else None)
                    made.append(Judgement(judge_id=maker, prediction_id=row["pk"], **judged(row)))
            Judgement.objects.bulk_create(made)
            last = rows[-1]["item"]
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table while such checks are pending


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0012_questions'),
    ]

    operations = [
        migrations.CreateModel(
            name='Judge',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('kind', models.CharField(choices=[('llm', 'LLM'), ('checker', 'Checker'), ('file', 'File')], default='file', max_length=8)),
                ('model', models.CharField(blank=True, max_length=200)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('study', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='judges', to='annotation.study')),
            ],
        ),
        migrations.CreateModel(
            name='Judgement',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(default='ok', max_length=32)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('answers', models.JSONField(blank=True, default=dict)),
                ('scores', models.JSONField(blank=True, default=dict)),
                ('flipped', models.JSONField(blank=True, default=list)),
                ('reason', models.TextField(blank=True)),
                ('error', models.TextField(blank=True)),
                ('raw', models.TextField(blank=True)),
                ('stop_reason', models.CharField(blank=True, max_length=64)),
                ('input_tokens', models.PositiveIntegerField(blank=True, null=True)),
                ('output_tokens', models.PositiveIntegerField(blank=True, null=True)),
                ('latency', models.FloatField(blank=True, null=True)),
                ('details', models.JSONField(blank=True, null=True)),
                ('batch', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.batch')),
                ('judge', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='judgements', to='annotation.judge')),
                ('other', models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.prediction')),
                ('prediction', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='judgements', to='annotation.prediction')),
            ],
        ),
        migrations.AddConstraint(
            model_name='judge',
            constraint=models.UniqueConstraint(fields=('study', 'name'), name='judge_once'),
        ),
        migrations.AddConstraint(
            model_name='judge',
            constraint=models.UniqueConstraint(condition=models.Q(('kind', 'checker')), fields=('study',), name='checker_once'),
        ),
        migrations.AddIndex(
            model_name='judgement',
            index=models.Index(fields=['prediction', 'judge'], name='judgement_prediction'),
        ),
        migrations.AddIndex(
            model_name='judgement',
            index=models.Index(condition=models.Q(('other__isnull', False)), fields=['other'], name='judgement_other'),
        ),
        migrations.AddConstraint(
            model_name='judgement',
            constraint=models.UniqueConstraint(models.F('judge'), django.db.models.functions.comparison.Least('prediction', django.db.models.functions.comparison.Coalesce('other', 'prediction')), django.db.models.functions.comparison.Greatest('prediction', django.db.models.functions.comparison.Coalesce('other', 'prediction')), name='judgement_once'),
        ),
        migrations.RunPython(move_verdicts),
        migrations.RemoveField(
            model_name='prediction',
            name='claims',
        ),
        migrations.RemoveField(
            model_name='prediction',
            name='judge',
        ),
        migrations.RemoveField(
            model_name='prediction',
            name='judge_contradicts',
        ),
        migrations.RemoveField(
            model_name='prediction',
            name='judge_reply',
        ),
        migrations.RemoveField(
            model_name='prediction',
            name='verdict',
        ),
    ]
