from django.apps.registry import Apps
from django.db import migrations

TASKS = {
    "annotation.tasks.runs.work": "annotation.services.runs.lanes.run_lane",
    "annotation.tasks.runs.cancel_batches": "annotation.services.runs.executions.cancel_batches",
}


def move_tasks(apps: Apps, schema_editor: object) -> None:
    for old, new in TASKS.items():
        apps.get_model("django_tasks_database", "DBTaskResult").objects.filter(task_path=old).update(task_path=new)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0009_index_failed_predictions")]

    operations = [
        migrations.RenameField("lane", "turn", "lease"),
        migrations.RenameField("job", "attempt", "lease"),
        # The last heartbeat is past, so a job that was unfinished is due at once.
        migrations.RenameField("job", "heartbeat", "due"),
        migrations.RunPython(move_tasks),
    ]
