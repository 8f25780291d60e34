"""Builds evidence records (Wang, Ng, Khan and Lee, arXiv 2609.03775).

Evidence cannot know the answer: `EvidenceBuilder` keeps only a copy of the knowledge base from which every held-out
cell is gone, and it refuses to describe a cell that this copy still holds.
"""

from annolect.errors import UserError
from typology.anchors import Anchors
from typology.distance import NOT_FAMILIES, path
from typology.knowledge_base import BINARY, MISSING, Cells, Feature, KnowledgeBase, Language
from typology.neighbours import SHOWN, Neighbours
from typology.record import (
    CONFIGURATIONS,
    NEIGHBOUR_BLOCKS,
    SELECTIONS,
    YES_NO,
    Evidence,
    NeighbourBlock,
    TargetFeature,
    TargetLanguage,
)


class EvidenceBuilder:
    def __init__(
        self, kb: KnowledgeBase, held_out: Cells, *, configuration: str = "all", selection: str = SELECTIONS[0]
    ) -> None:
        if configuration not in CONFIGURATIONS:
            raise UserError(f"The evidence must be one of: {', '.join(CONFIGURATIONS)}.")
        if selection not in SELECTIONS:
            raise UserError(f"The selection must be one of: {', '.join(SELECTIONS)}.")
        self._kb = kb.hide(held_out)
        self._blocks, self._selection = CONFIGURATIONS[configuration], selection
        self._anchors, self._neighbours = Anchors(self._kb), Neighbours(self._kb, selection)

    def build(self, row: int, column: int) -> Evidence:
        if self._kb.matrix[row, column] != MISSING:
            raise ValueError("Evidence was asked for a cell that is not held out.")
        evidence: Evidence = {
            "kb": {"name": self._kb.name, "version": self._kb.version},
            "selection": self._selection,
            "language": _language(self._kb.languages[row]),
            "feature": _feature(self._kb.features[column]),
        }
        if "anchors" in self._blocks:
            evidence["anchors"] = self._anchors.of(row, column)
            if not evidence["anchors"]:
                evidence["notes"] = {"anchors": "No strongly correlated feature is recorded for this language."}
        for block in NEIGHBOUR_BLOCKS:
            if block in self._blocks:
                self._add_neighbours(evidence, block, row, column)
        return evidence

    def _add_neighbours(self, evidence: Evidence, block: NeighbourBlock, row: int, column: int) -> None:
        anchors = [self._kb.feature_index[anchor["feature"]] for anchor in evidence["anchors"]]
        pool = self._neighbours.pool(block, row)
        shown, nearest = self._neighbours.of(pool, row, column, anchors)
        evidence[block] = shown
        evidence.setdefault("nearest", {})[block] = nearest
        if len(shown) < SHOWN:
            note = _why_short(block, len(shown), len(pool.rows)) if len(pool.rows) else None
            evidence.setdefault("notes", {})[block] = note or _why_none(block, self._kb.languages[row])


def _language(language: Language) -> TargetLanguage:
    return {
        "id": language.id,
        "name": language.name,
        "glottocode": language.glottocode,
        "iso": language.iso,
        "lineage": list(path(language)[:-1]),
        "isolate": language.isolate,
        "macroarea": language.macroarea,
        "lat": language.lat,
        "lon": language.lon,
    }


def _feature(feature: Feature) -> TargetFeature:
    target: TargetFeature = {"id": feature.id, "name": feature.name, "type": feature.type}
    if feature.values == BINARY:
        target["values"] = dict(YES_NO)
    return target


def _why_short(block: NeighbourBlock, shown: int, pool: int) -> str:
    kind = "relative" if block == "family" else "nearby language"
    searched = f"{pool} {kind}s" if pool > 1 else f"{pool} {kind}"
    if shown == pool:
        return f"The database has only {searched}."
    # "Available", as a neighbour's value may be known and held out for another item.
    return f"A value is available for {f'only {shown}' if shown else 'none'} of {searched} searched."


def _why_none(block: NeighbourBlock, language: Language) -> str:
    if block == "area":
        located = language.lat is not None and language.lon is not None
        return "No other language has coordinates." if located else "The language's location is not recorded."
    if language.isolate:
        return "The language is an isolate: it has no known relatives."
    if language.lineage and language.lineage[0] in NOT_FAMILIES:
        return f"The language is filed under “{language.lineage[0]}”, which is not a family, so no relatives are shown."
    return "The database has none of its relatives." if language.lineage else "The language's family is not recorded."
