from datetime import timedelta
from typing import Any

import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models
from django.utils import timezone


def move_holds_to_people(apps: Any, schema_editor: Any) -> None:
    """Everyone who has started gets one hold for all their open work, and counts their place afresh."""
    Label, Member, Review, Study = (apps.get_model("annotation", name) for name in ("Label", "Member", "Review", "Study"))
    # A lapsed label holds no answer. One that its person has gone past would keep its item from them for good.
    current = models.Q(position=models.F("member__position"), position__gt=models.F("member__locked"))
    Label.objects.filter(state="lapsed").exclude(current).delete()
    Review.objects.filter(state="open", prediction__run__for_review=False).delete()
    Review.objects.filter(position__isnull=False).update(labelled=True)
    for study in Study.objects.all():
        started = Member.objects.filter(study=study, position__gt=0)
        started.update(stale=True, gaps=True, held_until=timezone.now() + timedelta(minutes=study.hold_minutes))
    cannot_go_on = models.Q(excluded=True) | models.Q(user=None) | models.Q(user__is_active=False)
    away = Member.objects.filter(cannot_go_on | models.Q(labels__state="lapsed"), position__gt=0)
    away.update(held_until=timezone.now())
    schema_editor.connection.check_constraints()  # PostgreSQL makes no index while such checks are pending


class Migration(migrations.Migration):

    dependencies = [
        ("annotation", "0006_submissions_and_former_roles"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='label',
            name='label_held',
        ),
        migrations.RemoveField(
            model_name='label',
            name='held_until',
        ),
        migrations.AddField(
            model_name='item',
            name='review_places',
            field=models.IntegerField(default=1000000000),
        ),
        migrations.AddField(
            model_name='member',
            name='finished',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='member',
            name='gaps',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='member',
            name='held_until',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='member',
            name='joined_by',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='joiners', to='annotation.invite'),
        ),
        migrations.AddField(
            model_name='member',
            name='queued_for_review',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='member',
            name='stale',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='review',
            name='labelled',
            field=models.BooleanField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='study',
            name='excluded_code',
            field=models.CharField(blank=True, help_text='Shown to someone whom you excluded.', max_length=64),
        ),
        migrations.AddField(
            model_name='study',
            name='failed_practice_code',
            field=models.CharField(blank=True, help_text='Shown to someone under the pass mark. Have Prolific request a return.', max_length=64),
        ),
        migrations.AddField(
            model_name='study',
            name='full_code',
            field=models.CharField(blank=True, help_text='Shown to someone whom a full or closed link turns away.', max_length=64),
        ),
        migrations.AddField(
            model_name='study',
            name='no_consent_code',
            field=models.CharField(blank=True, help_text='Shown to someone who declines or withdraws consent.', max_length=64),
        ),
        migrations.AddField(
            model_name='study',
            name='no_work_code',
            field=models.CharField(blank=True, help_text='Shown to someone who joined, and perhaps practised, but found no work left.', max_length=64),
        ),
        migrations.AlterField(
            model_name='label',
            name='state',
            field=models.CharField(choices=[('open', 'Open'), ('done', 'Done'), ('skipped', 'Skipped'), ('lapsed', 'Lapsed'), ('bypassed', 'Bypassed')], default='open', max_length=8),
        ),
        migrations.AlterField(
            model_name='review',
            name='state',
            field=models.CharField(choices=[('open', 'Open'), ('done', 'Done'), ('skipped', 'Skipped'), ('lapsed', 'Lapsed'), ('bypassed', 'Bypassed')], default='open', max_length=8),
        ),
        migrations.AlterField(
            model_name='study',
            name='completion_code',
            field=models.CharField(blank=True, help_text='Shown when a person has finished. Copy it from your study on Prolific.', max_length=64),
        ),
        migrations.AlterField(
            model_name='study',
            name='hold_minutes',
            field=models.PositiveIntegerField(default=30, help_text='How long a person may be away before their unanswered items and reviews can go to others.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100000)]),
        ),
        migrations.AddIndex(
            model_name='item',
            index=models.Index(condition=models.Q(('review_places__gt', 0)), fields=['study', 'kind', 'shuffle'], name='item_review_pool'),
        ),
        migrations.AddIndex(
            model_name='member',
            index=models.Index(condition=models.Q(('held_until__isnull', False)), fields=['held_until'], name='member_held'),
        ),
        migrations.RunPython(move_holds_to_people),
    ]
