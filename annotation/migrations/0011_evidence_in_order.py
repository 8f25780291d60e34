"""Keep the order of keys in evidence on PostgreSQL, where jsonb sorts them. SQLite stores JSON as text already."""

from django.db import migrations


def column_as(kind):
    def alter(apps, editor):
        if editor.connection.vendor == "postgresql":
            editor.execute(f"ALTER TABLE annotation_item ALTER COLUMN evidence TYPE {kind} USING evidence::{kind}")

    return alter


class Migration(migrations.Migration):
    dependencies = [("annotation", "0010_leases")]
    operations = [migrations.RunPython(column_as("text"), column_as("jsonb"))]
