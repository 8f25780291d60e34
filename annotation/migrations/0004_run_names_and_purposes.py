from django.apps.registry import Apps
from django.db import migrations, models


def mend_configurations(apps: Apps, schema_editor: object) -> None:
    """A run on passages was sent them whatever its configuration said, so record that it saw everything."""
    executions = apps.get_model("annotation", "Execution").objects.filter(purpose="predict")
    for execution in executions.exclude(run__configuration="all").exclude(run__backend="baseline"):
        run, items = execution.run, execution.run.study.items
        passages = items.exclude(prompt="").exclude(question="")
        if passages.exists() and not items.filter(evidence__isnull=False).exists():
            run.configuration = execution.settings["configuration"] = "all"
            run.save(update_fields=["configuration"])
            execution.save(update_fields=["settings"])


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_job_names")]

    operations = [
        migrations.RemoveConstraint("execution", "execution_once"),
        migrations.RenameField("execution", "job", "purpose"),
        migrations.AddConstraint("execution", models.UniqueConstraint(fields=("run", "purpose"), name="execution_once")),
        migrations.AddField("execution", "replaces", models.JSONField(blank=True, null=True)),
        migrations.AddField("run", "display_name", models.CharField(blank=True, max_length=100)),
        migrations.RunPython(mend_configurations, migrations.RunPython.noop),
    ]
