"""Setting the database up."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def database_prepare() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
