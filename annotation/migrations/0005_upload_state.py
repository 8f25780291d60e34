from typing import Any

from django.db import migrations, models


def mark_ready(apps: Any, schema_editor: Any) -> None:
    """An upload used to be ready once it had a sample."""
    apps.get_model("annotation", "Upload").objects.exclude(sample="").update(ready=True)


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_run_names_and_purposes"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="choices",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="upload",
            name="ready",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="upload",
            name="sampled_as",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.RunPython(mark_ready, migrations.RunPython.noop),
    ]
