"""Tests what is said of one language or one anchor, whether named or picked out as the nearest or strongest."""

from collections import Counter
from collections.abc import Iterator
from typing import cast

from typology.claims.groups import Votes, asserts, holds, matches
from typology.claims.lookup import NOUNS, EvidenceLookup, Row
from typology.claims.results import Finding, Truth, every, some
from typology.claims.statements import Said, Statement
from typology.record import NEIGHBOUR_BLOCKS, Anchor, Block, Neighbour, leaning

_GROUP, _NAME, _ONLY = frozenset({"noun", "amount"}), frozenset({"name"}), frozenset({"only"})


def _has(value: str | None, said: Said) -> Truth:
    return None if value is None else (value == said.value) != said.negated


def _blocks(statement: Statement) -> list[Block]:
    named: list[Block] = [block for block in NEIGHBOUR_BLOCKS if block in statement.blocks]
    return named or (["area"] if "km" in statement.measures and not statement.names else list(NEIGHBOUR_BLOCKS))


def _at_place(statement: Statement, block: Block, lookup: EvidenceLookup) -> tuple[list[Row], list[Row]]:
    """The rows that "nearest" can mean, in the list shown or in the pool; and the rows just as far away."""
    rows, place = lookup.rows[block], statement.slots["place"]
    if statement.restrictive and statement.said:
        rows = [row for row in rows if _has(row.language.get("value"), statement.said)]
    shown = [row for row in rows if row.position is not None]
    orders = [shown, [row for row in shown if row.language.get("value") is not None]]
    if all("rank" in row.language for row in rows):
        orders.append(sorted(rows, key=lambda row: row.language["rank"]))
    elif all("distance" in row.language for row in rows):
        orders.append(sorted(rows, key=lambda row: row.language["distance"]))
    firm = [order[place - 1 if place > 0 else place] for order in orders if len(order) >= abs(place)]
    distances = {row.language.get("distance") for row in firm} - {None}
    return firm, [row for row in rows if row.language.get("distance") in distances]


def _measures_hold(statement: Statement, rows: list[Row]) -> Iterator[Truth]:
    """Distances and ranks, against the rows of one language."""
    for unit, figure in statement.measures.items():
        if unit == "rank":
            yield some(matches(row.language["rank"], figure) for row in rows if "rank" in row.language)
        elif unit in {"km", "steps"}:
            block, round_number = "area" if unit == "km" else "family", figure.number % 10 == 0
            slack = 0.0
            if unit == "km":
                slack = max(5, 0.1 * figure.number) if round_number else max(1, 0.02 * figure.number)
            distances = [row.language.get("distance") for row in rows if row.block == block]
            yield some(matches(distance, figure, slack) for distance in distances if distance is not None)


def _row_holds(statement: Statement, rows: list[Row]) -> Truth:
    truths = list(_measures_hold(statement, rows))
    if statement.said:
        truths.append(_has(rows[0].language.get("value"), statement.said))
    return every(truths)


def _finding(truth: Truth, kind: str, rows: list[Row], lookup: EvidenceLookup, preface: str = "") -> Finding:
    rows = list({(row.block, row.language["name"]): row for row in rows}.values())
    positions = tuple(row.position for row in rows if row.position is not None and row.block == rows[0].block)
    return Finding(truth, kind, preface + " ".join(map(lookup.row_fact, rows)), rows[0].block, positions)


def check_nearest(statement: Statement, lookup: EvidenceLookup) -> list[Finding]:
    """Tests a claim like "The closest relative has 1"."""
    blocks = _blocks(statement)
    by_block = [_at_place(statement, block, lookup) for block in blocks]
    firm = [row for rows, _ in by_block for row in rows]
    if not firm or (len(statement.blocks) > 1 and not all(rows for rows, _ in by_block)):
        cited = Finding(False, "citation", lookup.tally_fact(blocks), blocks[0] if len(blocks) == 1 else None)
        return [cited] if statement.said or statement.measures else []
    if not statement.said and not statement.measures:
        return []
    truths = []
    for rows, tied in by_block:
        truth = some(_row_holds(statement, [row]) for row in rows)
        if truth is False and any(_row_holds(statement, [row]) for row in tied):
            truth = None
        if rows:
            truths.append(truth)
    return [
        _finding(every(truths) if len(statement.blocks) > 1 else some(truths), "nearest", firm, lookup, "Nearest: ")
    ]


def _rows_of(name: str, lookup: EvidenceLookup) -> list[Row]:
    return [row for rows in lookup.rows.values() for row in rows if row.language["name"] == name]


def _is_closer(first: Neighbour, second: Neighbour, closer: bool) -> Truth:
    """By distance, or by rank where a distance is not given. None if they are equally far, or it is not known."""
    for measure in ("distance", "rank"):
        one, other = cast(float | None, first.get(measure)), cast(float | None, second.get(measure))
        if one is not None and other is not None:
            return None if one == other else (one < other) == closer
    return None


def _closer(statement: Statement, lookup: EvidenceLookup) -> Finding:
    """Tests a claim like "Sotho is closer than Tswana"."""
    first, second = (_rows_of(name, lookup) for name in statement.names)
    pairs = [(a, b) for a in first for b in second if a.block == b.block and a.block in _blocks(statement)]
    truth = some(_is_closer(a.language, b.language, statement.slots["closer"]) for a, b in pairs)
    return _finding(None if "not" in statement.slots else truth, "nearest", first + second, lookup)


def check_language(statement: Statement, lookup: EvidenceLookup) -> list[Finding]:
    """Tests a claim like "Sotho, the closest relative, has 1 and lies 35 km away"."""
    slots, blocks = statement.slots, _blocks(statement)
    if statement.stranger:
        return [Finding(False, "language", "The evidence shows no language of that name.")]
    if len(statement.names) > 1:
        return [_closer(statement, lookup)] if len(statement.names) == 2 and {"closer", "than"} <= slots.keys() else []
    clause = statement.clause
    # In "every relative save Pedi", the name is not the subject.
    group = "amount" in slots or not (statement.single or clause.scoped)
    statement.guessed |= group and clause.first(_GROUP) < clause.first(_NAME)
    anywhere = _rows_of(statement.names[0], lookup)
    rows = [row for row in anywhere if row.block in blocks]
    if "not" in slots and not statement.said:
        return []
    if not rows:
        preface = f"{statement.names[0]} is not among the {NOUNS[blocks[0]]}. "
        return [_finding(False if "noun" in slots else None, "language", anywhere, lookup, preface)]
    truth = _row_holds(statement, rows if "rank" in statement.measures else anywhere)
    if statement.said and all(row.language.get("value") is None for row in anywhere):
        truth = False  # the evidence gives it no value at all
    elif not statement.said and ("unknown" in slots or slots.get("verb") in {"have", "lack"}):
        truth = truth and None  # more is said of it than was tested
    if "place" in slots and statement.single:
        places = [_at_place(statement, block, lookup) for block in blocks]
        placed = any(row in rows for firm, tied in places for row in firm + tied)
        nearest = [] if placed else [firm[0] for firm, _ in places if firm]
        preface = "Nearest: " if nearest else ""
        return [_finding(every([truth, placed]), "nearest", nearest + rows, lookup, preface)]
    picked = "noun" in slots and any(
        token.word in {"with", "without"} for token in clause.tokens[clause.first(_ONLY) :]
    )
    picked = statement.restrictive or "which" in slots or (picked and not statement.measures)
    if truth and ("odd" in slots or ("only" in slots and statement.said and picked)):
        alone = any(lookup.tally([row.block])[row.language.get("value") or ""] <= 1 for row in rows)
        return [_finding(alone, "language", rows, lookup, lookup.tally_fact(blocks) + " ")]
    tested = statement.said or statement.measures or statement.blocks
    return [_finding(truth, "language", rows, lookup)] if tested else []


def _anchor_holds(statement: Statement, anchor: Anchor) -> Truth:
    slots, counts = statement.slots, Counter(anchor.get("counts", {}))
    truth = holds(statement, Votes(counts, counts.total()))
    own = slots.get("verb") != "lean" and not (statement.count or "%" in statement.measures or "amount" in slots)
    # "The anchor is 1" may give the language's own value for it.
    return some([truth, _has(anchor.get("value"), statement.said)]) if own and statement.said else truth


def check_anchor(statement: Statement, lookup: EvidenceLookup) -> list[Finding]:
    """Tests a claim like "The strongest anchor, case marking, leans to 1"."""
    slots, anchors = statement.slots, lookup.shown("anchors")
    if not anchors:
        return [Finding(False, "citation", lookup.tally_fact(["anchors"]), "anchors")]
    strongest = max(range(len(anchors)), key=lambda at: abs(anchors[at].get("strength") or 0))
    position = slots.get("anchor", strongest)
    anchor = anchors[position]
    if "target" in slots and slots.get("verb") in {"have", "lack"} and "value" not in slots:  # "Lozi lacks tone"
        own = "1" if (slots["verb"] == "have") != ("not" in slots) else "0"
        truth = anchor["value"] == own if anchor.get("value") in {"0", "1"} else None
    elif asserts(statement):
        truth = _anchor_holds(statement, anchor)
    elif "strongest" in slots and "anchor" in slots:
        truth = True
    else:
        return []
    fact = _anchor_fact(anchor, lookup)
    if "strongest" in slots and abs(anchors[strongest].get("strength") or 0) - abs(anchor.get("strength") or 0) > 0.01:
        truth, fact = False, f"Strongest: {_anchor_fact(anchors[strongest], lookup)} {fact}"
    return [Finding(truth, "anchor", fact, "anchors", (position,))]


def _anchor_fact(anchor: Anchor, lookup: EvidenceLookup) -> str:
    lean = leaning(anchor)
    way = "neither way" if lean is None else f"to {lookup.label(lean)}"
    name, counts = anchor.get("name") or anchor.get("feature"), lookup.listing(anchor.get("counts", {}))
    return f"{name} (here {anchor.get('value')}) leans {way}: {counts}."
