from django.apps.registry import Apps
from django.db import migrations

JOBS = {
    "annotation.services.batches.remove_batch": "remove-batch",
    "annotation.services.protocol.items_realign": "apply-settings",
    "annotation.services.protocol.study_delete": "delete-study",
    "annotation.services.sampling_jobs.benchmark_job": "load-benchmark",
    "annotation.services.sampling_jobs.sample_job": "load-sample",
    "annotation.services.uploads.load_upload": "load-upload",
}
TASKS = {
    "annotation.tasks.jobs.run_job": "annotation.services.ops.jobs.run_job",
    "annotation.tasks.jobs.clear_up": "annotation.services.ops.upkeep.clear_up",
}


def rename(apps: Apps, schema_editor: object) -> None:
    for path, name in JOBS.items():
        apps.get_model("annotation", "Job").objects.filter(name=path).update(name=name)
    for old, new in TASKS.items():
        apps.get_model("django_tasks_database", "DBTaskResult").objects.filter(task_path=old).update(task_path=new)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_installation"), ("django_tasks_database", "0001_initial")]

    operations = [
        migrations.RenameField("job", "function", "name"),
        migrations.RunPython(rename),
    ]
