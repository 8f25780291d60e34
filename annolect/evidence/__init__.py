"""What people, models and judges are shown of an item. Imports no Django, and no typology until a record needs it."""

from annolect.evidence.aids import Aid, reading_aids
from annolect.evidence.base import Block, EvidenceError, Part, Planted, Readers, StructuredBlock
from annolect.evidence.facts import Facts, facts_of, facts_of_line
from annolect.evidence.planting import plant
from annolect.evidence.registry import configurations, structured_type
from annolect.evidence.stored import Evidence, evidence_checked, evidence_fit, evidence_values, evidence_votes

__all__ = [
    "Aid",
    "Block",
    "Evidence",
    "EvidenceError",
    "Facts",
    "Part",
    "Planted",
    "Readers",
    "StructuredBlock",
    "configurations",
    "evidence_checked",
    "evidence_fit",
    "evidence_values",
    "evidence_votes",
    "facts_of",
    "facts_of_line",
    "plant",
    "reading_aids",
    "structured_type",
]
