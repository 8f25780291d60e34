"""The knowledge bases that a study can use: URIEL+, and those stored with it."""

from __future__ import annotations

from dataclasses import replace
from hashlib import sha256
from itertools import count
from typing import IO, TYPE_CHECKING

from annolect.errors import UserError
from annotation.models import Study
from annotation.models.knowledge import StoredKnowledgeBase
from typology.record import URIEL

if TYPE_CHECKING:
    from typology.knowledge_base import KnowledgeBase


def kb_names(study: Study) -> list[str]:
    return [URIEL, *study.knowledge_bases.order_by("pk").values_list("label", flat=True)]


def kb_named(study: Study, name: str) -> KnowledgeBase:
    """Never opens a path, so the name may come from a form or the API."""
    from typology.packing import unpack
    from typology.uriel import read_uriel

    if name in ("uriel", URIEL):
        return read_uriel()
    if stored := study.knowledge_bases.filter(label=name).first():
        return unpack(bytes(stored.packed))
    raise UserError(
        f"This study has no knowledge base {name[:100]!r}; it has {', '.join(kb_names(study))}. "
        "On the command line, give a CLDF dataset with --kb PATH."
    )


def kb_store_path(study: Study, path: str) -> KnowledgeBase:
    """Opens any path, so it is for the command line alone."""
    from typology.kb import open_kb

    return kb_store(study, open_kb(path))


def kb_store(study: Study, kb: KnowledgeBase) -> KnowledgeBase:
    """Keeps it with the study, once. If another has its label, it comes back with a numbered name.

    A study that is not saved yet keeps nothing, but gives the name all the same, as items must carry it.
    """
    from typology.packing import pack
    from typology.uriel import read_uriel

    if kb.label == URIEL and pack(kb) == pack(read_uriel()):
        return kb
    for number in count(1 + (kb.label == URIEL)):
        named = kb if number == 1 else replace(kb, name=f"{kb.name} ({number})")
        if not study.pk:
            break
        packed = pack(named)
        content = {"checksum": sha256(packed).hexdigest(), "packed": packed}
        stored, _ = StoredKnowledgeBase.objects.get_or_create(study=study, label=named.label, defaults=content)
        if stored.checksum == content["checksum"]:
            break
    return named


def kb_upload(study: Study, archive: IO[bytes], file_name: str) -> KnowledgeBase:
    """Reads a zipped CLDF dataset and stores it."""
    from typology.cldf import read_cldf
    from typology.cldf_tables import open_dataset

    return kb_store(study, read_cldf(open_dataset(archive, file_name)))
