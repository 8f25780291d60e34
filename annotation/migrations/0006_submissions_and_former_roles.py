from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def remember_roles(apps: Any, schema_editor: Any) -> None:
    """A personal link carries the role that the study last gave its owner, whatever they became as a server admin."""
    invites = apps.get_model("annotation", "Invite").objects.filter(member__user__is_superuser=True)
    for member, role in invites.exclude(role="admin").values_list("member", "role"):
        apps.get_model("annotation", "FormerRole").objects.get_or_create(member_id=member, defaults={"role": role})


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_upload_state"),
    ]

    operations = [
        migrations.AddField(
            model_name="aidsheet",
            name="version",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.CreateModel(
            name="FormerRole",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[("annotator", "Annotator"), ("researcher", "Researcher"), ("admin", "Admin")],
                        max_length=16,
                    ),
                ),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.member"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "member",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.member",
                    ),
                ),
            ],
        ),
        migrations.RunPython(remember_roles, migrations.RunPython.noop),
    ]
