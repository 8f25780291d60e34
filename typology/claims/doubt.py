"""When our reading of a clause is too unsure to accuse it. The rules look at its form, never at what it says."""

from typology.claims.clauses import PREDICATE, QUANTITY, VALUE, Clause
from typology.claims.results import Finding
from typology.claims.statements import Statement

_ONCE = ("not", "place", "pair", "count", "anchor")  # a second of any of these belongs to another statement
_SAID = VALUE | QUANTITY | {"it", "place", "echo"}
_ABOUT_GROUPS = {"majority", "unanimity", "count"}


def unread(statement: Statement) -> bool:
    """An unlisted word before the claim is complete may reverse it: "nothing suggests that the area has it"."""
    tokens = statement.clause.tokens
    said = [at for at, token in enumerate(tokens) if token.tags.keys() & _SAID]
    end = said[-1] if said else len(tokens)
    if said and "place" in tokens[end].tags:
        end += 2  # the word after it counts too, as in "the closest dissenter"
    return any("unknown" in word.tags and not (statement.stranger and "capital" in word.tags) for word in tokens[:end])


def _hedged(statement: Statement, finding: Finding) -> bool:
    """Whether the claim is hedged ("might"), or is about only a part of a block ("the Bantu relatives")."""
    hedges = {token.tags["hedge"] for token in statement.clause.only("hedge")}
    named = finding.kind in {"language", "citation"} or len(statement.names) > 1
    return "doubt" in hedges or ("subset" in hedges and not named)


def _crowded(statement: Statement) -> bool:
    """Two words compete for one slot, so there are two statements that we failed to part."""
    clause = statement.clause
    amounts = {token.tags["amount"] for token in clause.only("amount")} - {"lean", "some"}
    verbs = [token for token in clause.only("verb") if token.tags["verb"] in {"have", "lack"}]
    rival_verbs = len(verbs) > 1 and not clause.has(frozenset({"which", "than"}))
    # In "the number of relatives with 0 is 0", one digit is a count.
    digits = len(clause.only("value")) > 1 and clause.tokens[0].word == "the number of"
    return len(amounts) > 1 or rival_verbs or digits or any(len(clause.only(tag)) > 1 for tag in _ONCE)


def _left_over(statement: Statement, finding: Finding) -> bool:
    """A listed word that the test of this kind of claim made no use of."""
    slots, clause = statement.slots, statement.clause
    if "bound" in slots and not (statement.count or statement.measures or "than" in slots or clause.scoped):
        return True
    if finding.kind in _ABOUT_GROUPS:
        figures = statement.measures.keys() - {"%"} or (statement.count and "pair" in slots)
        compared = "than" in slots and len(clause.only("block")) > 1
        return bool(figures or compared) or slots.get("place", 1) != 1 or "anchor" in slots
    if finding.kind == "nearest":
        return (statement.restrictive and not statement.said) or ("than" in slots and "closer" not in slots)
    return finding.kind == "language" and "missing" in slots


def _narrowed(statement: Statement, finding: Finding, before: Clause | None, after: Clause | None) -> bool:
    """Unread words beside a claim may narrow it: "Ignoring Pedi, ...", "of those with 1, ...", "..., bar Pedi"."""
    if before and statement.clause.joint == "comma" and before.joint not in {"concession", "except", "so"}:
        narrows = before.has(VALUE | {"name", "it", "hedge"}) and "conclude" not in before.tags
        if narrows and finding.kind in _ABOUT_GROUPS | {"nearest"}:
            return True
    closed = after and after.joint in {"comma", "contrast"} and "name" in after.tags and not after.has(PREDICATE)
    return bool(closed) and finding.kind == "unanimity"


def doubtful(statement: Statement, finding: Finding, before: Clause | None, after: Clause | None) -> bool:
    """Whether a claim that seems false may have been misread. `before` and `after` are unread clauses beside it."""
    unsure = statement.guessed or _hedged(statement, finding) or _crowded(statement)
    return unsure or _left_over(statement, finding) or _narrowed(statement, finding, before, after)
