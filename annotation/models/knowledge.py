"""Knowledge bases that a study's items were made from."""

from django.db import models

from annotation.models.studies import Study


class StoredKnowledgeBase(models.Model):
    """Kept in the database, so that any host can sample from it again or run an imputer on it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="knowledge_bases", db_index=False)
    label = models.CharField(max_length=255)  # what its items have as meta.kb
    checksum = models.CharField(max_length=64)
    packed = models.BinaryField()  # see typology.packing

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "label"], name="knowledge_base_once")]

    def __str__(self) -> str:
        return self.label
