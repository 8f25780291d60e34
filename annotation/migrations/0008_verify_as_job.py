from datetime import timedelta

from django.apps.registry import Apps
from django.db import migrations
from django.utils import timezone


def tasks_to_jobs(apps: Apps, schema_editor: object) -> None:
    """A check that was waiting becomes a job. Its heartbeat is old, so that the first worker to look queues it."""
    tasks = apps.get_model("django_tasks_database", "DBTaskResult").objects
    checks = tasks.filter(task_path="annotation.tasks.runs.verify")
    waiting = [task.args_kwargs["args"][0] for task in checks.filter(status__in=["READY", "RUNNING"])]
    for run in apps.get_model("annotation", "Run").objects.filter(pk__in=waiting):
        run.study.jobs.create(
            title=f"Checking the rationales of {run.name}",
            name="verify-run",
            arguments={"run": run.pk},
            heartbeat=timezone.now() - timedelta(hours=1),
        )
    checks.delete()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_review_pool")]

    operations = [migrations.RunPython(tasks_to_jobs)]
