"""Opening a knowledge base, whichever reader it needs."""

from pathlib import Path

from annolect.errors import UserError
from typology.cldf import read_cldf
from typology.cldf_tables import open_dataset
from typology.knowledge_base import KnowledgeBase
from typology.record import URIEL
from typology.uriel import read_uriel


def open_kb(source: str | Path = "uriel", *, glottolog: Path | None = None) -> KnowledgeBase:
    """The shipped URIEL+ snapshot, or the CLDF dataset at a path, optionally with Glottolog's genealogy."""
    if source not in ("uriel", URIEL):
        return read_cldf(open_dataset(Path(source)), glottolog)
    if glottolog:
        raise UserError("URIEL+ already has Glottolog's genealogy. Give Glottolog only with a CLDF dataset.")
    return read_uriel()
