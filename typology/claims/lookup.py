"""One item's evidence, arranged for looking things up and for saying what is true."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from typology.record import NEIGHBOUR_BLOCKS, Block, Evidence, Neighbour, NeighbourBlock, nearest_first, tally

NOUNS = {"family": "family neighbours", "area": "area neighbours", "anchors": "anchors"}
_PRESENCE = {"1": True, "yes": True, "present": True, "true": True}
_PRESENCE |= {"0": False, "no": False, "absent": False, "false": False}


class Row(NamedTuple):
    block: Block
    position: int | None  # in the stored block; None for a language named only as the pool's nearest with a value
    language: Neighbour


class EvidenceLookup:
    def __init__(self, evidence: Evidence, options: Sequence[str]) -> None:
        self.evidence = evidence
        self.options = list(options)
        self.labels = {option: option for option in options} | evidence.get("feature", {}).get("values", {})
        self.polar = self._polar()
        self._shown = {block: nearest_first(evidence.get(block) or []) for block in NEIGHBOUR_BLOCKS}
        self.rows: dict[str, list[Row]] = {block: self._rows(block) for block in NEIGHBOUR_BLOCKS}

    def _polar(self) -> dict[bool, str]:
        """The options that mean present and absent, for a feature that has no others."""
        meanings = {_PRESENCE.get(option.lower(), _PRESENCE.get(self.labels[option].lower())): option
                    for option in self.options}  # fmt: skip
        if len(self.options) == 2 and meanings.keys() == {True, False}:
            return {True: meanings[True], False: meanings[False]}
        return {}

    def _rows(self, block: NeighbourBlock) -> list[Row]:
        positions = {id(row): position for position, row in enumerate(self.evidence.get(block) or [])}
        shown = [Row(block, positions[id(row)], row) for row in self.shown(block)]
        names = {row.language["name"] for row in shown}
        pool = self.evidence.get("nearest", {}).get(block, ())
        return shown + [Row(block, None, row) for row in pool if row["name"] not in names]

    def shown(self, block: Block) -> list:
        """Anchors in their stored order, and neighbours nearest first."""
        return (self.evidence.get(block) or []) if block == "anchors" else self._shown[block]

    def tally(self, blocks: Sequence[Block]) -> Counter[str]:
        return tally(self.evidence, blocks)

    def label(self, value: str | None) -> str:
        return "no known value" if value is None else self.labels.get(value, value)

    def listing(self, counts: dict[str, int]) -> str:
        """For example "4 Yes, 1 No". Where the values are numbers too, "4 for 1, 1 for 0"."""
        named = [(count, self.label(value)) for value, count in Counter(counts).most_common() if count]
        return ", ".join(
            f"{count} for {label}" if label[:1].isdigit() else f"{count} {label}" for count, label in named
        )

    def tally_fact(self, blocks: Sequence[Block]) -> str:
        """For example: The family neighbours vote 4 Yes, 1 No."""
        return " ".join(self._block_fact(block) for block in blocks)

    def _block_fact(self, block: Block) -> str:
        if block not in self.evidence:
            return f"This run was not given the {NOUNS[block]}."
        if counts := self.tally([block]):
            return f"The {NOUNS[block]} vote {self.listing(counts)}."
        return f"No {NOUNS[block]} with a vote are shown."

    def row_fact(self, row: Row) -> str:
        """For example: Sotho (area, rank 2, 35 km) has No."""
        language, where = row.language, [str(row.block)]
        if "rank" in language:
            where.append(f"rank {language['rank']}")
        if language.get("distance") is not None:
            where.append(f"{language['distance']:,.0f} {'km' if row.block == 'area' else 'steps'}")
        return f"{language['name']} ({', '.join(where)}) has {self.label(language.get('value'))}."
