"""The user's own tables, which the benchmark's analyses join to a study."""

from django.db import models

from annotation.models.studies import Study


class AnalysisTable(models.Model):
    class Kind(models.TextChoices):
        VISIBILITY = "visibility", "Online visibility"
        PREDICTORS = "predictors", "Language predictors"

    study = models.ForeignKey(Study, models.CASCADE, related_name="analysis_tables", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind)
    name = models.CharField(max_length=255)  # of the file
    summary = models.TextField()  # what it holds, and how much of it matched when it was loaded
    saved = models.DateTimeField(auto_now=True)
    columns = models.JSONField()  # [name, values] pairs, as PostgreSQL would reorder the keys of an object

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "kind"], name="analysis_table_once")]

    def __str__(self) -> str:
        return self.name
