"""From a rationale to its claims and its verdict."""

from collections.abc import Iterator, Sequence

from typology.claims.clauses import PREDICATE, QUANTITY, SUBJECT
from typology.claims.doubt import doubtful, unread
from typology.claims.groups import check_group
from typology.claims.individuals import check_anchor, check_language, check_nearest
from typology.claims.linking import clauses
from typology.claims.lookup import EvidenceLookup
from typology.claims.paraphrase import mark_feature
from typology.claims.results import Check, Claim, Finding, Status
from typology.claims.statements import Statement, complete, read
from typology.claims.tokens import tokenize
from typology.record import Evidence

_STATUS: dict[bool | None, Status] = {True: "supported", False: "contradicted", None: "unchecked"}


def check(rationale: str, evidence: Evidence | None, answer: str | None, options: Sequence[str]) -> Check:
    """Tests each claim in the rationale. `evidence` is the record as the run saw it (`typology.record.restrict`).

    The verdict is `contradicted` if any claim is, `supported` if all are, else `unchecked`.
    An item without evidence (None) is always `unchecked`; an empty record is one with every block switched off.
    """
    if evidence is None or not rationale:
        return Check("unchecked", ())
    lookup = EvidenceLookup(evidence, options)
    statements = list(_statements(rationale, answer, lookup))
    last = next(filter(_concludes, reversed(statements)), None)
    found = [_conclusion(s, s is last, answer, lookup) if _concludes(s) else _findings(s, lookup) for s in statements]
    unused = (None if made and not one.restrictive else one.clause for one, made in zip(statements, found, strict=True))
    idle = [None, *unused, None]  # clauses that gave no claim, padded so that each has one before and after it
    claims = []
    for at, (statement, findings) in enumerate(zip(statements, found, strict=True)):
        for finding in findings or _unread_claim(statement):
            misread = unread(statement) and finding.kind != "citation"
            unsure = misread or (finding.truth is False and doubtful(statement, finding, idle[at], idle[at + 2]))
            claims.append(_claim(rationale, statement, finding._replace(truth=None) if unsure else finding))
    return Check(_verdict(claims), tuple(claims))


def _statements(rationale: str, answer: str | None, lookup: EvidenceLookup) -> Iterator[Statement]:
    previous: Statement | None = None
    elsewhere = False  # the sentence supposes something, or is about more languages than the evidence shows
    for clause in clauses(mark_feature(tokenize(rationale, lookup), lookup)):
        elsewhere = "elsewhere" in clause.tags or (elsewhere and clause.joint != "stop")
        if not elsewhere:
            statement = read(clause, lookup)
            complete(statement, previous, answer)
            previous = statement
            yield statement


def _concludes(statement: Statement) -> bool:
    slots = statement.slots
    if not statement.said or statement.names or statement.stranger or "anchor" in slots:
        return False
    if statement.blocks or "place" in slots or "closer" in slots or "vote" in slots or slots.get("noun") == "sources":
        return statement.clause.tokens[0].word in {"i", "we", "my"}
    if "capital" in slots and "conclude" not in slots:
        return False
    signalled = "conclude" in slots or "target" in slots or statement.clause.joint == "so"
    return signalled or slots.get("verb") == "lean"


def _conclusion(statement: Statement, last: bool, answer: str | None, lookup: EvidenceLookup) -> list[Finding]:
    """A conclusion on the way ("..., suggesting 1, but ...") may be overruled; only the last one must be the answer."""
    said, slots, joint = statement.said, statement.slots, statement.clause.joint
    if answer is None or said is None:
        return []
    agrees = (said.value == answer) != (said.negated or statement.denied)
    stated = "conclude" in slots or joint == "so" or "loose" not in slots  # a loose paraphrase may be an anchor's
    general = slots.get("amount") in {"few", "some", "none"} or slots.get("hedge") == "habit"
    aside = joint in {"concession", "aside"} or "unknown" in slots or "only" in slots
    first = statement.clause.tokens[0]  # a finite verb's subject is elsewhere: "one (tone) leans to 1"
    headless = first.tags.get("verb") == "lean" and first.word.endswith("s") and joint not in {"so", "stop"}
    binding = stated and not (general or aside or headless or "km" in statement.measures)
    fact = f"The answer given is {lookup.label(answer)}."
    return [Finding(agrees or (False if binding else None), "conclusion", fact)] if agrees or last else []


def _findings(statement: Statement, lookup: EvidenceLookup) -> list[Finding]:
    slots = statement.slots
    if "missing" in slots and (statement.said or statement.count or statement.names):
        return []
    if statement.names or statement.stranger:
        return check_language(statement, lookup)
    if "anchor" in slots and not set(statement.blocks) - {"anchors"}:
        return check_anchor(statement, lookup)
    one_of_each = len(statement.blocks) == 2 and "each" in slots  # "the closest family and area neighbours both"
    if "place" in slots and (statement.single or one_of_each) and not statement.size:
        if statement.blocks == ["anchors"]:
            return check_anchor(statement, lookup)
        return check_nearest(statement, lookup) if statement.blocks or "strongest" not in slots else []
    compared = "agree" in slots and (slots["agree"] or not statement.said)
    if len(statement.blocks) > 1 and "joint" not in slots and not compared:  # "nearby relatives"
        return []
    if statement.blocks or slots.keys() & {"place", "closer", "vote"} or slots.get("noun") == "sources":
        return check_group(statement, lookup)
    if statement.said and "capital" in slots:
        return [Finding(None, "language", "The evidence shows no language of that name.")]
    return []


def _unread_claim(statement: Statement) -> list[Finding]:
    """Something is said of the evidence that could not be tested. It keeps the rationale from being `supported`."""
    clause = statement.clause
    says = clause.has(SUBJECT) and clause.has(PREDICATE | QUANTITY | {"odd"})
    return [Finding(None, "unread", "The checker could not read this.")] if says else []


def _claim(text: str, statement: Statement, finding: Finding) -> Claim:
    start, end = statement.clause.start, statement.clause.end
    # The claim takes in the quotation marks and brackets that belong to its words.
    if text[start - 1 : start] == "“":
        start -= 1
    for closer, opener in ("”“", ")("):
        if text[end : end + 1] == closer and opener in text[max(start, end - 200) : end]:
            end += 1
    return Claim(start, end, _STATUS[finding.truth], finding.fact, finding.block, finding.rows, finding.kind)


def _verdict(claims: list[Claim]) -> Status:
    if any(claim.status == "contradicted" for claim in claims):
        return "contradicted"
    # That a rationale repeats its own answer says nothing about the evidence.
    evidenced = any(claim.kind != "conclusion" for claim in claims)
    return "supported" if evidenced and all(claim.status == "supported" for claim in claims) else "unchecked"
