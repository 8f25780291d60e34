"""A study gets questions, and the fixed answer columns become one JSON value on each label and review."""

import json
from collections.abc import Callable
from typing import Any

import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
from django.db import migrations, models

import annotation.models.studies

MOST_OPTIONS, LONGEST_OPTION, CHUNK = 30, 100, 5000


def standard_questions(kinds: list[str]) -> dict[str, Any]:
    if_yes = {"show_if": {"contradicts": "yes"}, "optional": True}
    ticked = {"key": "kinds", "type": "multi", "text": "What is wrong?", "options": kinds, **if_yes}
    return {
        "label": [
            {"key": "label", "type": "choice"},
            {"key": "confidence", "type": "scale", "text": "How sure are you?", "options": ["low", "medium", "high"]},
        ],
        "review": [
            {"key": "contradicts", "type": "yesno", "text": "Does the rationale contradict the evidence?"},
            *([ticked] if kinds else []),
            {"key": "spans", "type": "spans", "text": "Mark the words", **if_yes},
        ],
    }


def label_answers(value: str | None, confidence: str) -> dict[str, Any]:
    return {"label": value, "confidence": confidence or None}


def review_answers(contradicts: bool | None, kinds: list[str], spans: list[list[int]]) -> dict[str, Any]:
    return {"contradicts": contradicts, "kinds": kinds, "spans": spans}


def gather(model: Any, columns: tuple[str, ...], answers: Callable[..., Any], connection: Any) -> None:
    answered, last = model.objects.filter(state__in=("done", "skipped")).order_by("pk"), 0
    while rows := list(answered.filter(pk__gt=last).values_list("pk", *columns)[:CHUNK]):
        with connection.cursor() as cursor:
            changes = [(json.dumps(answers(*values)), pk) for pk, *values in rows]
            cursor.executemany(f"UPDATE {model._meta.db_table} SET answers = %s WHERE id = %s", changes)
        last = rows[-1][0]


def move_answers(apps: Any, schema_editor: Any) -> None:
    Label, Review, Revision, Study = (apps.get_model("annotation", name) for name in ("Label", "Review", "Revision", "Study"))
    for study in Study.objects.all():
        # Reviews may hold kinds that were loaded from a file, or that have since left the study's list.
        used = Review.objects.filter(member__study=study).values_list("kinds", flat=True)
        kinds = (" ".join(kind.splitlines()) for some in (study.fault_kinds, *used) for kind in some)
        options = [kind for kind in dict.fromkeys(kinds) if 0 < len(kind) <= LONGEST_OPTION]
        Study.objects.filter(pk=study.pk).update(questions=standard_questions(options[:MOST_OPTIONS]))
    gather(Label, ("value", "confidence"), label_answers, schema_editor.connection)
    gather(Review, ("contradicts", "kinds", "spans"), review_answers, schema_editor.connection)
    for revision in Revision.objects.all():
        old = dict(revision.content)
        kept = {name: old.pop(name) for name in ("state", "comment")}
        revision.content = kept | {"answers": (label_answers if revision.label_id else review_answers)(**old)}
        revision.save(update_fields=["content"])
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table while such checks are pending


class Migration(migrations.Migration):
    dependencies = [("annotation", "0011_evidence_in_order")]

    operations = [
        migrations.RenameField(model_name="member", old_name="queued_for_review", new_name="taking_over"),
        migrations.RemoveConstraint(
            model_name='label',
            name='label_done_has_value',
        ),
        migrations.RemoveConstraint(
            model_name='review',
            name='review_once',
        ),
        migrations.AddField(
            model_name='label',
            name='answers',
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name='prediction',
            name='expected',
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='prediction',
            name='steps',
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='review',
            name='answers',
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name='review',
            name='other',
            field=models.ForeignKey(blank=True, db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.prediction'),
        ),
        migrations.AddField(
            model_name='study',
            name='outputs_per_item',
            field=models.PositiveIntegerField(blank=True, help_text='The most outputs, or pairs of them, that are reviewed on an item, balanced over the runs. Leave empty for all.', null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1000000)]),
        ),
        migrations.AddField(
            model_name='study',
            name='questions',
            field=models.JSONField(default=annotation.models.studies.default_questions, help_text='What is asked, under `label` and `review`.'),
        ),
        migrations.AlterField(
            model_name='study',
            name='labels_per_item',
            field=models.PositiveIntegerField(blank=True, help_text='How many people answer each item. Leave empty for everyone to answer everything.', null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1000000)]),
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(condition=models.Q(('other__isnull', False)), fields=['other'], name='review_other'),
        ),
        migrations.AddConstraint(
            model_name='review',
            constraint=models.UniqueConstraint(models.F('prediction'), models.F('member'), django.db.models.functions.comparison.Coalesce('other', 0, output_field=models.BigIntegerField()), name='review_once'),
        ),
        migrations.RunPython(move_answers),
        migrations.RemoveField(
            model_name='label',
            name='confidence',
        ),
        migrations.RemoveField(
            model_name='label',
            name='value',
        ),
        migrations.RemoveField(
            model_name='review',
            name='contradicts',
        ),
        migrations.RemoveField(
            model_name='review',
            name='kinds',
        ),
        migrations.RemoveField(
            model_name='review',
            name='spans',
        ),
        migrations.RemoveField(
            model_name='study',
            name='fault_kinds',
        ),
    ]
