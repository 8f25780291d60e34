import annotation.models.studies
import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                (
                    "kind",
                    models.CharField(
                        choices=[("regular", "Regular"), ("practice", "Practice"), ("check", "Attention check")],
                        default="regular",
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("loading", "Loading"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("removing", "Removing"),
                        ],
                        default="loading",
                        max_length=16,
                    ),
                ),
                ("size", models.PositiveIntegerField(default=0)),
                ("source", models.JSONField(blank=True, default=dict)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("heartbeat", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("backend", models.CharField(default="file", max_length=16)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("configuration", models.CharField(default="all", max_length=32)),
                ("for_review", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.SlugField(
                        help_text="Letters, digits, - and _. Used in links and commands.", max_length=64, unique=True
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=200)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=0, help_text="Fixes each person's order and the report's resampling."
                    ),
                ),
                (
                    "labels_per_item",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Leave empty for everyone to label everything.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "items_per_person",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Leave empty for no limit.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "round_size",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Items labelled before each review stage. Leave empty to label everything first.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "hold_minutes",
                    models.PositiveIntegerField(
                        default=30,
                        help_text="How long an opened item waits for its answer before it returns to the pool.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "check_every",
                    models.PositiveIntegerField(
                        default=20,
                        help_text="One attention check in this many items, while any are left.",
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                    ),
                ),
                (
                    "pass_mark",
                    models.FloatField(
                        default=0,
                        help_text="The share of practice items, from 0 to 1, that a person must get right to go on.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                ("guidelines", models.TextField(blank=True, help_text="Markdown. One key away while labelling.")),
                (
                    "consent",
                    models.TextField(
                        blank=True, help_text="Markdown. People agree to it before they start, and after a change."
                    ),
                ),
                ("consent_version", models.PositiveIntegerField(default=0)),
                (
                    "completion_code",
                    models.CharField(blank=True, help_text="Shown at the end, for Prolific.", max_length=64),
                ),
                ("fault_kinds", models.JSONField(blank=True, default=annotation.models.studies.default_fault_kinds)),
                (
                    "catch_share",
                    models.FloatField(
                        default=0,
                        help_text="The share of reviews, up to 0.5, whose rationale gets one planted false statement.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(0.5),
                        ],
                    ),
                ),
                (
                    "show_verdicts",
                    models.BooleanField(default=False, help_text="Show reviewers what the automatic checker found."),
                ),
                (
                    "suspicious_first",
                    models.BooleanField(
                        default=False,
                        help_text="Hand out first the items whose rationale the checker or the judge contradicts.",
                    ),
                ),
                (
                    "confidence_map",
                    models.JSONField(blank=True, default=dict, help_text="A probability for low, medium and high."),
                ),
            ],
            options={
                "verbose_name_plural": "studies",
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                (
                    "kind",
                    models.CharField(
                        choices=[("regular", "Regular"), ("practice", "Practice"), ("check", "Attention check")],
                        default="regular",
                        max_length=16,
                    ),
                ),
                ("shuffle", models.BigIntegerField()),
                ("places", models.IntegerField()),
                ("gold", models.TextField(blank=True, null=True)),
                ("options", models.JSONField()),
                ("votes", models.JSONField(blank=True, null=True)),
                ("meta", models.JSONField(blank=True, default=dict)),
                ("extra", models.JSONField(blank=True, default=dict)),
                ("question", models.TextField(blank=True)),
                ("system", models.TextField(blank=True)),
                ("prompt", models.TextField(blank=True)),
                ("evidence", models.JSONField(blank=True, null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="annotation.batch"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("annotator", "Annotator"), ("researcher", "Researcher"), ("admin", "Admin")],
                        default="annotator",
                        max_length=16,
                    ),
                ),
                ("pseudonym", models.CharField(max_length=200)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("external", models.JSONField(blank=True, default=dict)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("consent_version", models.PositiveIntegerField(default=0)),
                ("excluded", models.BooleanField(default=False)),
                ("exclusion_reason", models.CharField(blank=True, max_length=500)),
                ("blind", models.BooleanField(default=True)),
                ("position", models.PositiveIntegerField(default=0)),
                ("locked", models.PositiveIntegerField(default=0)),
                ("round", models.PositiveIntegerField(default=1)),
                ("practised", models.PositiveIntegerField(default=0)),
                ("passed", models.BooleanField(null=True)),
                ("expected", models.PositiveIntegerField(null=True)),
                ("reviews_given", models.PositiveIntegerField(default=0)),
                ("queue", models.JSONField(default=list)),
                ("cursor", models.BigIntegerField(default=-1)),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="members",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="members", to="annotation.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField(blank=True, null=True)),
                ("round", models.PositiveIntegerField(default=1)),
                (
                    "state",
                    models.CharField(
                        choices=[("open", "Open"), ("done", "Done"), ("skipped", "Skipped"), ("lapsed", "Lapsed")],
                        default="open",
                        max_length=8,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(blank=True, null=True)),
                ("saved", models.DateTimeField(blank=True, null=True)),
                ("by_suspicion", models.BooleanField(default=False)),
                ("comment", models.TextField(blank=True)),
                ("value", models.TextField(blank=True, null=True)),
                (
                    "confidence",
                    models.CharField(
                        blank=True, choices=[("low", "Low"), ("medium", "Medium"), ("high", "High")], max_length=16
                    ),
                ),
                ("blind", models.BooleanField(default=True)),
                ("held_until", models.DateTimeField(blank=True, null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.batch",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="annotation.item",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="annotation.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("status", models.CharField(default="ok", max_length=32)),
                ("value", models.TextField(blank=True, null=True)),
                ("confidence", models.CharField(blank=True, max_length=16)),
                ("probability", models.FloatField(blank=True, null=True)),
                ("verdict", models.CharField(blank=True, max_length=16)),
                ("judge", models.CharField(blank=True, max_length=200)),
                ("judge_contradicts", models.BooleanField(blank=True, null=True)),
                ("rationale", models.TextField(blank=True)),
                ("claims", models.JSONField(blank=True, null=True)),
                ("extra", models.JSONField(blank=True, default=dict)),
                ("raw", models.TextField(blank=True)),
                ("stop_reason", models.CharField(blank=True, max_length=64)),
                ("input_tokens", models.PositiveIntegerField(blank=True, null=True)),
                ("output_tokens", models.PositiveIntegerField(blank=True, null=True)),
                ("latency", models.FloatField(blank=True, null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.batch",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="predictions", to="annotation.item"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="annotation.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField(blank=True, null=True)),
                ("round", models.PositiveIntegerField(default=1)),
                (
                    "state",
                    models.CharField(
                        choices=[("open", "Open"), ("done", "Done"), ("skipped", "Skipped"), ("lapsed", "Lapsed")],
                        default="open",
                        max_length=8,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(blank=True, null=True)),
                ("saved", models.DateTimeField(blank=True, null=True)),
                ("by_suspicion", models.BooleanField(default=False)),
                ("comment", models.TextField(blank=True)),
                ("contradicts", models.BooleanField(blank=True, null=True)),
                ("saw_verdict", models.BooleanField(default=False)),
                ("kinds", models.JSONField(blank=True, default=list)),
                ("spans", models.JSONField(blank=True, default=list)),
                ("planted", models.TextField(blank=True)),
                (
                    "batch",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.batch",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="annotation.member",
                    ),
                ),
                (
                    "prediction",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="annotation.prediction",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField()),
                ("saved", models.DateTimeField(blank=True, null=True)),
                ("content", models.JSONField()),
                (
                    "label",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="annotation.label",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="annotation.review",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="annotation.study"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="annotation.study"
            ),
        ),
        migrations.AddIndex(
            model_name="label",
            index=models.Index(
                condition=models.Q(("held_until__isnull", False)), fields=["held_until"], name="label_held"
            ),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("item", "member"), name="label_once"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("member", "position"), name="label_position_once"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "done"), _negated=True), ("value__isnull", False), _connector="OR"
                ),
                name="label_done_has_value",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("state", "open")), fields=["member", "position"], name="review_open"
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(fields=("prediction", "member"), name="review_once"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(fields=("member", "position"), name="review_position_once"),
        ),
        migrations.AddConstraint(
            model_name="prediction",
            constraint=models.UniqueConstraint(fields=("run", "item"), name="prediction_once"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="run_once"),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="member_once"),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("study", "pseudonym"), name="member_pseudonym_once"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("places__gt", 0)), fields=["study", "kind", "shuffle"], name="item_pool"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="item_once"),
        ),
    ]
