"""The typology block type: how the rest of annolect reaches an evidence record. Light, as every screen may need it."""

from collections.abc import Iterator, Sequence
from typing import Any, Self, cast

from annolect.evidence.base import Content, Part, Planted, Readers, Spelling, StructuredBlock
from annolect.evidence.blocks.data import text_at
from annolect.evidence.stored import Evidence as StoredEvidence
from annolect.evidence.stored import structured_block
from typology.block.checking import declared_only, neighbour_values, record_checked, record_fit
from typology.block.tables import Tables
from typology.record import BLOCKS, CONFIGURATIONS, Evidence, restrict, votes
from typology.render import evidence_text

_NOT_SHOWN = ("kb", "selection")


class TypologyBlock(StructuredBlock):
    type = "typology"
    keys = tuple(Evidence.__annotations__)
    configurations = CONFIGURATIONS
    placeholders = {
        "language": "the name of the language asked about",
        "feature": "the name of the feature asked about",
    }
    instruction = (
        "Predict a feature of a language. Weigh all the evidence: a few close neighbours can outweigh many distant "
        "ones, and the minority value may be right."
    )
    fault_kinds = (
        "Misstates the votes",
        "Misreads proximity",
        "Cites evidence not shown",
        "Omits contrary evidence",
        "Does not lead to its own answer",
        "Says nothing specific",
    )

    @property
    def record(self) -> Evidence:
        return cast(Evidence, self.content)

    @classmethod
    def checked(cls, given: Content, read: Readers) -> Content:
        return record_checked(given, read)

    def limited(self, configuration: str) -> Self:
        return self.__class__(cast(Content, restrict(self.record, configuration)), self.key, self.options)

    def sent(self) -> Content:
        """A user's file may have put further keys anywhere in the record, even the answer."""
        listed = self.content.get("type") == self.type
        common = {key: self.content[key] for key in ("type", "title") if listed and key in self.content}
        return common | declared_only(self.content)

    def prompt_text(self) -> str:
        return evidence_text(self.record)

    def tables(self) -> Tables:
        return Tables(self.record, self.options, self.option_names())

    def parts(self) -> Iterator[Part]:
        return (Part(self.cite(path), text) for path, text in self.tables().lines())

    def text_of(self, locator: str) -> str | None:
        shown = {key: value for key, value in declared_only(self.content).items() if key not in _NOT_SHOWN}
        return dict(self.tables().lines()).get(locator) or text_at(shown, locator)

    def placeholder(self, name: str) -> str:
        return self.content.get(name, {}).get("name", "")

    def option_names(self) -> dict[str, str]:
        return self.record.get("feature", {}).get("values", {})

    def values(self) -> set[str]:
        return neighbour_values(self.record)

    def fit(self, spell: Spelling) -> None:
        record_fit(self.record, self.options, spell)

    def votes(self) -> dict[str, str | None]:
        return votes(self.record, self.options)

    def cite_rows(self, section: str | None, rows: Sequence[int]) -> list[str]:
        if section not in BLOCKS or section not in self.content:
            return []
        return [self.cite(f"{section}/{row}") for row in rows] or [self.cite(section)]

    def claims_about(self, rationale: str, answer: str | None) -> list[tuple[tuple[int, int], list[str]]]:
        from typology.claims import check

        about = []
        for claim in check(rationale, self.record, answer, self.options).claims:
            # A false claim about the nearest has more rows than a true one, so both get the whole section.
            rows = claim.rows if claim.kind in ("language", "anchor") else ()
            if claim.kind not in ("conclusion", "unread"):
                sections = [claim.block] if claim.block else BLOCKS
                citations = [citation for section in sections for citation in self.cite_rows(section, rows)]
                about.append(((claim.start, claim.end), citations))
        return about

    def plant(self, rationale: str, answer: str | None, seed: int) -> Planted | None:
        from typology.claims import plant

        made = plant(rationale, self.record, answer, self.options, seed)
        return Planted(made.text, made.start, made.end, made.fact) if made else None


def record_of(evidence: StoredEvidence | None) -> Any:
    """The typology record in an item's stored evidence, shown or not; None if there is none."""
    block = structured_block(evidence)
    return block.content if block else None


BLOCK = TypologyBlock
