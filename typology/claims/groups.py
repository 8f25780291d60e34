"""Tests what is said of a group: majorities, unanimity, counts, splits, and the mere citing of a block."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from typology.claims.clauses import PREDICATE
from typology.claims.lexicon import NEIGHBOURS
from typology.claims.lookup import EvidenceLookup
from typology.claims.results import Finding, Truth, every, some
from typology.claims.statements import Figure, Said, Statement
from typology.record import BLOCKS, NEIGHBOUR_BLOCKS, Block, leaders, leaning

_INDEFINITE = {"a", "an", "only", "just"}


class Votes(NamedTuple):
    counts: Counter[str]
    listed: int  # with those whose value is unknown

    @property
    def known(self) -> int:
        return self.counts.total()

    def hits(self, said: Said) -> int:
        return self.known - self.counts[said.value] if said.negated else self.counts[said.value]


def matches(actual: float, figure: Figure, slack: float = 0) -> bool:
    """Whether a stated number is right, allowing `slack` for rounding."""
    number = figure.number
    match figure.bound:
        case "at least" | "at most":
            return actual >= number - slack if figure.bound == "at least" else actual <= number + slack
        case "above" | "below":
            return actual > number if figure.bound == "above" else actual < number
        case "about":
            return abs(actual - number) <= max(slack, 0.2 * number)
    return abs(actual - number) <= slack


def _leads(votes: Votes, said: Said) -> Truth:
    top = leaders(votes.counts)
    if said.value in top and len(top) > 1:
        return None
    return (said.value in top) != said.negated


def _amount_holds(amount: str, votes: Votes, said: Said) -> Truth:
    hits, known = votes.hits(said), votes.known
    match amount:
        case "all":
            return hits == known
        case "none":
            return hits == 0
        case "some":
            return hits > 0
        case "nearly all":
            return True if hits >= 0.75 * known else None if 3 * hits >= 2 * known else False
        case "common":
            return True if 2 * hits >= known else None if 5 * hits > known else False
        case "few":
            return None if known <= 2 * hits <= votes.listed else 2 * hits < known and _leads(votes, said) is not True
        case "most":
            return 2 * hits > known or (not said.negated and _leads(votes, said) is True)
    return _leads(votes, said)


def _shape_holds(statement: Statement, votes: Votes) -> Iterator[Truth]:
    """What can be said of a tally without naming a value: "3-2", "evenly split", "unanimous"."""
    slots, (first, second, *_) = statement.slots, [*sorted(votes.counts.values(), reverse=True), 0]
    if "pair" in slots:
        yield sorted(slots["pair"], reverse=True) in ([first, second], [first, votes.known - first])
    if slots.get("amount") == "tie":
        yield first == second
    elif "mixed" in slots and "pair" not in slots:
        yield None if 0 < 5 * second <= votes.known else second > 0
    elif slots.get("amount") == "all" and not statement.said and _speaks_of_agreement(statement):
        yield second == 0


def _speaks_of_agreement(statement: Statement) -> bool:
    words = statement.clause.only("amount")
    return statement.slots.get("echo", False) or any(token.word.startswith(("unanim", "uniform")) for token in words)


def _figures_hold(statement: Statement, votes: Votes, said: Said) -> list[bool]:
    """Counts, shares and margins of one value."""
    slots, hits, truths = statement.slots, votes.hits(said), []
    if share := statement.measures.get("%"):
        truths.append(any(matches(100 * hits / total, share, 1.5) for total in (votes.known, votes.listed)))
    if statement.count:
        truths.append(matches(votes.known - hits if slots.get("amount") == "all but" else hits, statement.count))
    elif "pair" in slots:
        # "2-3 on presence" gives that value's count first; "3-2 in favour of" gives it the larger one.
        ordered = "amount" not in slots and slots.get("verb") != "lean" and hits == slots["pair"][0]
        truths.append(ordered or hits == (min if slots.get("amount") == "few" else max)(slots["pair"]))
    return truths


def _names_the_only_one(statement: Statement) -> bool:
    """Whether the subject is like "the single close relative" or "the one neighbour", which claims no majority."""
    clause, slots = statement.clause, statement.slots
    if slots.get("noun") != "one" or statement.denied or slots.keys() & {"amount", "place", "anchor"}:
        return False
    subject = clause.tokens[: clause.first(PREDICATE)]
    singled_out = any(token.word in {"single", "lone", "sole", "one"} for token in subject)
    return singled_out and "block" in slots


def _picks_by_value(statement: Statement, votes: Votes) -> bool:
    """Whether a participle picks some of the group, as in "despite the two relatives supporting 1" of five."""
    nouns = statement.clause.nouns_before_participle()
    if not nouns or statement.slots.keys() & {"amount", "place", "closer"}:
        return False
    one_member = nouns[0].tags["noun"] == "one" and "cited" in nouns[0].tags
    return one_member or 0 < (statement.size or 0) < votes.known


def _value_holds(statement: Statement, votes: Votes, said: Said) -> list[Truth]:
    slots, amount, hits = statement.slots, statement.slots.get("amount"), votes.hits(said)
    if figures := _figures_hold(statement, votes, said):
        return [*figures, _amount_holds(amount, votes, said)] if amount in {"most", "few", "lean"} else [*figures]
    if _names_the_only_one(statement):
        close = any(token.word == "close" for token in statement.clause.tokens)  # the others may be distant ones
        return [None if hits > 1 and close else hits == 1]
    if amount != "none" and (statement.restrictive or _picks_by_value(statement, votes)):  # "the two relatives with 1"
        return [hits == statement.size if statement.size else hits > 0]
    if not amount and slots.get("noun") == "one" and statement.clause.tokens[0].word in _INDEFINITE:
        return [hits == 1 if "only" in slots else hits > 0]  # "a relative has it"
    only_shape = amount in {"all but", "tie"} or (not amount and "mixed" in slots and slots.get("verb") != "lean")
    return [] if only_shape else [_amount_holds(amount or "lean", votes, said)]


def holds(statement: Statement, votes: Votes) -> Truth:
    """The truth of the statement about one tally; None also where it says nothing about one."""
    if not votes.known:
        return None
    truths = list(_shape_holds(statement, votes))
    if statement.said:
        truths += _value_holds(statement, votes, statement.said)
    if not truths:
        return None
    truth = every(truths)
    if statement.denied:
        return None if truth is None else not truth
    counted = statement.count or statement.slots.get("amount") in {"all", "none"}
    valued = statement.said and statement.slots.get("amount") == "all"  # "all five have it" needs five known values
    if counted and statement.size and statement.size not in (votes.known, votes.known if valued else votes.listed):
        return False
    return truth


def asserts(statement: Statement) -> bool:
    """Whether the statement says something about a tally."""
    slots = statement.slots
    shaped = "pair" in slots or "mixed" in slots or slots.get("amount") == "tie"
    return bool(statement.said) or shaped or (slots.get("amount") == "all" and _speaks_of_agreement(statement))


def _values(block: Block, lookup: EvidenceLookup) -> list[str | None]:
    return [leaning(row) if block == "anchors" else row.get("value") for row in lookup.shown(block)]


def _votes(values: list[str | None]) -> Votes:
    return Votes(Counter(value for value in values if value is not None), len(values))


def _readings(statement: Statement, blocks: list[Block], lookup: EvidenceLookup) -> Iterator[Votes]:
    """The tallies that the words could refer to."""
    values = [_values(block, lookup) for block in blocks]
    if blocks == ["anchors"] and "value" in statement.slots and statement.slots.get("verb") in {"be", "have"}:
        yield _votes([row.get("value") for row in lookup.shown("anchors")])  # "two anchors are 0", in this language
    if "place" in statement.slots or "closer" in statement.slots:
        size = int(statement.size or (2 if "each" in statement.slots and len(blocks) == 1 else 0))
        for length in (
            [size] if size and len(blocks) == 1 else range(2 if len(blocks) == 1 else 1, max(map(len, values)))
        ):
            yield _votes([value for row in values for value in row[:length]])
        if size and len(blocks) == 1:
            return
    yield _votes([value for row in values for value in row])
    if len(blocks) > 1 and "anchors" not in blocks:  # a language in both blocks, counted once
        yield _votes(list({row["name"]: row.get("value") for block in blocks for row in lookup.shown(block)}.values()))


def _hearsay(statement: Statement) -> bool:
    """ "Languages of this family typically ..." draws on general knowledge, and cites no block."""
    return "hedge" in statement.slots and "cited" not in statement.slots


def _describes(statement: Statement) -> bool:
    """Whether the group is said to have or lack something, whatever that is."""
    clause = statement.clause
    subject = clause.first(frozenset({"block"}))
    verbs = [at for at, token in enumerate(clause.tokens[:-1]) if token.tags.get("verb") in {"have", "lack"}]
    mass = any(token.tags["noun"] == "mass" for token in clause.only("noun")[:1])
    return not mass and any(at > subject for at in verbs)


def _without_votes(statement: Statement, blocks: list[Block], lookup: EvidenceLookup) -> Truth:
    """A block that was not given, is empty, or holds only unknown values cannot support anything."""
    said, shown = statement.said, any(map(lookup.shown, blocks))
    if statement.count and statement.count.number == 0:
        return shown or None
    amount = statement.slots.get("amount")
    denies = statement.denied or amount == "few" or (said and said.negated)
    if shown:
        return None if denies or not said or amount == "none" else False
    reports = _describes(statement) or "pair" in statement.slots
    if amount == "none":  # "no relative has it" is true of an empty block, but cannot be known of a withheld one
        withheld = not any(block in lookup.evidence for block in blocks)
        return False if withheld and reports and statement.slots.keys().isdisjoint({"shown", "hedge"}) else None
    return None if _hearsay(statement) or (denies and not reports) else False


def _apart_from(statement: Statement, names: list[str], blocks: list[Block], lookup: EvidenceLookup) -> Truth:
    """ "All but Sotho have it" says that the rest do, and that Sotho does not."""
    statement, rows = replace(statement, size=None), [row for block in blocks for row in lookup.shown(block)]
    rest, excepted = ([row.get("value") for row in rows if (row["name"] in names) == side] for side in (False, True))
    if _kind(statement) == "unanimity" and any(holds(statement, _votes([one])) for one in excepted):
        return False
    return holds(statement, _votes(rest))


def _truth(statement: Statement, blocks: list[Block], lookup: EvidenceLookup) -> Truth:
    if not lookup.tally(blocks):
        return _without_votes(statement, blocks, lookup)
    if statement.clause.without and "anchors" not in blocks:
        return _apart_from(statement, statement.clause.without, blocks, lookup)
    truth = some(holds(statement, votes) for votes in _readings(statement, blocks, lookup))
    # "The closest relatives have 1" may rest on the very closest alone.
    vague = "place" in statement.slots and _kind(statement) == "majority" and "each" not in statement.slots
    first = (holds(statement, _votes(_values(block, lookup)[:1])) for block in blocks)
    if truth is False and vague and not statement.size and any(first):
        return None
    figures = (
        statement.measures or "pair" in statement.slots or (statement.size or 0) > len(lookup.shown(blocks[0])) * 2
    )
    if truth is False and blocks == ["anchors"] and figures:  # they may be those behind one anchor
        each = (Counter(anchor.get("counts", {})) for anchor in lookup.shown("anchors"))
        return some(holds(statement, Votes(counts, counts.total())) for counts in each)
    return truth


def _kind(statement: Statement) -> str:
    if statement.count or "pair" in statement.slots or "%" in statement.measures or _names_the_only_one(statement):
        return "count"
    return "unanimity" if statement.slots.get("amount") in {"all", "none"} else "majority"


def _finding(statement: Statement, truth: Truth, blocks: list[Block], lookup: EvidenceLookup) -> Finding:
    kind = _kind(statement) if any(block in lookup.evidence for block in blocks) else "citation"
    if len(blocks) > 1:
        return Finding(truth, kind, lookup.tally_fact(blocks))
    return Finding(truth, kind, lookup.tally_fact(blocks), blocks[0], tuple(range(len(lookup.shown(blocks[0])))))


def _several(statement: Statement, blocks: list[Block], lookup: EvidenceLookup) -> list[Finding]:
    """ "Family and area favour 1" holds if each does, and perhaps if they do so together."""
    apart = [_truth(statement, [block], lookup) for block in blocks]
    # In "family and area are 4-1 and 2-3", each pair of figures belongs to one block.
    statement.guessed |= "pair" in statement.slots and "pooled" not in statement.slots
    slots, together = statement.slots, _truth(statement, blocks, lookup)
    if "each" not in slots and every(apart) is not True and all(map(lookup.shown, blocks)):
        if "pooled" in slots or _kind(statement) == "count" or "amount" in slots or statement.size or "mixed" in slots:
            return [_finding(statement, together, blocks, lookup)]
        if together is not False:
            return [_finding(statement, None, blocks, lookup)]
    return [_finding(statement, truth, [block], lookup) for truth, block in zip(apart, blocks, strict=True)]


def _unspecified(statement: Statement, lookup: EvidenceLookup) -> Finding:
    """ "Most neighbours" means all of them or, in its everyday sense, those of the area; "the vote" may be any."""
    given: list[Block] = [block for block in NEIGHBOUR_BLOCKS if lookup.shown(block)] or list(NEIGHBOUR_BLOCKS)
    readings: list[list[Block]] = [given, given[-1:]]
    if "place" in statement.slots or "closer" in statement.slots or statement.size or not statement.blocks:
        readings.append(given[:1])
    if not statement.blocks and lookup.shown("anchors"):
        readings += [["anchors"], [*given, "anchors"]]
    return _finding(statement, some(_truth(statement, blocks, lookup) for blocks in readings), given, lookup)


def _agreement(statement: Statement, blocks: list[Block], lookup: EvidenceLookup) -> Finding:
    tops = [leaders(lookup.tally([block])) for block in blocks]
    truth: Truth = None
    if any(block not in lookup.evidence for block in blocks):
        truth = False
    elif all(len(top) == 1 for top in tops):
        negated = any("agree" not in token.tags for token in statement.clause.only("not"))
        truth = (len({top[0] for top in tops}) == 1) == (statement.slots["agree"] != negated)
    return Finding(truth, "majority", lookup.tally_fact(blocks))


def _emptiness(statement: Statement, blocks: list[Block], lookup: EvidenceLookup) -> Truth:
    """Tests "no relatives are shown" and "without geographic evidence". None if more is said than that."""
    slots, clause = statement.slots, statement.clause
    none = slots.get("amount") == "none" or "not" in slots
    plain = slots.keys().isdisjoint(
        {"unknown", "hedge", "number", "place", "it", "measure", "closer", "echo", "anchor"}
    )
    plain &= len(clause.only("amount")) < 2 and not any(token.word.startswith("close") for token in clause.tokens)
    if not plain or none == ("missing" in slots) or not ("shown" in slots or slots.get("verb") in {"have", None}):
        return None
    outright = "shown" in slots or "verb" in slots or slots.get("noun") == "mass"  # else its predicate may come later
    return True if not lookup.tally(blocks) else False if none and outright else None


def _mention(statement: Statement, blocks: list[Block], lookup: EvidenceLookup) -> list[Finding]:
    """A block is cited, or said to be empty, and nothing else is said of it that can be tested."""
    slots, either = statement.slots, statement.blocks == [NEIGHBOURS]
    denies = slots.get("amount") == "none" or slots.get("verb") == "lack" or statement.clause.joint == "nor"
    described = _describes(statement) and not _hearsay(statement) and slots.get("amount") != "none"
    if described and "missing" not in slots and not (any if either else all)(map(lookup.shown, blocks)):
        truth: Truth = False
    elif denies or "not" in slots or "missing" in slots:
        truth = _emptiness(statement, blocks, lookup)
    else:
        lacking = (
            not any(map(lookup.shown, blocks)) if either else any(block not in lookup.evidence for block in blocks)
        )
        # In a list, the "no" or "without" that governs it may stand before an earlier item.
        plain = slots.keys().isdisjoint({"hedge", "unknown", "number"}) and not statement.clause.negative
        truth = False if lacking and plain and "cited" in slots and "noun" in slots else None
    block = blocks[0] if len(blocks) == 1 else None
    return [] if truth is None else [Finding(truth, "citation", lookup.tally_fact(blocks), block)]


def _each_source(statement: Statement, lookup: EvidenceLookup) -> tuple[Statement, list[Block]]:
    """ "All three sources favour 1" and "both blocks" say of each block that it leans that way."""
    both = bool(statement.blocks) or "both" in statement.slots
    blocks: list[Block] = [block for block in (NEIGHBOUR_BLOCKS if both else BLOCKS) if lookup.tally([block])]
    every_block = both or statement.slots.get("amount") == "all"
    statement.guessed |= len(blocks) < 2 or "pooled" in statement.slots or not every_block
    slots = {tag: meaning for tag, meaning in statement.slots.items() if tag != "amount"} | {"each": True}
    return replace(statement, slots=slots, size=None), blocks


def check_group(statement: Statement, lookup: EvidenceLookup) -> list[Finding]:
    named = cast(list[Block], [block for block in statement.blocks if block != NEIGHBOURS])
    if statement.slots.get("noun") == "sources" and not named:
        statement, named = _each_source(statement, lookup)
    if len(named) > 1 and "agree" in statement.slots and not statement.said:
        return [_agreement(statement, named, lookup)]
    if not asserts(statement):
        return _mention(statement, named or list(NEIGHBOUR_BLOCKS), lookup) if statement.blocks else []
    if len(named) > 1:
        return _several(statement, named, lookup)
    if not named:
        return [_unspecified(statement, lookup)]
    return [_finding(statement, _truth(statement, named, lookup), named, lookup)]
