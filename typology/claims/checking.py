"""From a rationale to its claims and its verdict."""

from collections.abc import Iterator, Sequence

from typology.claims.facts import Facts
from typology.claims.groups import judge_group
from typology.claims.individuals import judge_anchor, judge_language, judge_nearest
from typology.claims.linking import clauses
from typology.claims.paraphrase import mark_feature
from typology.claims.results import Check, Claim, Finding, Status
from typology.claims.statements import Said, Statement, complete, read
from typology.claims.tokens import tokenize
from typology.record import Evidence

_STATUS: dict[bool | None, Status] = {True: "supported", False: "contradicted", None: "unchecked"}


def check(rationale: str, evidence: Evidence | None, answer: str | None, options: Sequence[str]) -> Check:
    """Tests each claim in the rationale. `evidence` is the record as the run saw it (`typology.record.restrict`).

    The verdict is `contradicted` if any claim is, `supported` if any claim about the evidence is, else `unchecked`.
    An item without evidence (None) is always `unchecked`; an empty record is one with every block switched off.
    """
    if evidence is None:
        return Check("unchecked", ())
    facts = Facts(evidence, options)
    statements = list(_statements(rationale, answer, facts))
    concluding = [statement for statement in statements if _concludes(statement)]
    reached = any(statement.said == Said(answer or "") for statement in concluding)
    claims = []
    for statement in statements:
        if _concludes(statement):
            findings = _conclusion(
                statement, statement is concluding[-1], statement is statements[-1] and not reached, answer, facts
            )
        else:
            findings = _judge(statement, facts)
        claims += [_claim(rationale, statement, finding) for finding in findings]
    return Check(_verdict(claims), tuple(claims))


def _statements(rationale: str, answer: str | None, facts: Facts) -> Iterator[Statement]:
    previous: Said | None = None
    elsewhere = False  # the sentence supposes something, or is about more languages than the evidence shows
    for clause in clauses(mark_feature(tokenize(rationale, facts), facts)):
        elsewhere = "elsewhere" in clause.tags or (elsewhere and clause.joint != "stop")
        if elsewhere:
            continue
        statement = read(clause, facts)
        carried = statement.said is None and clause.joint == "stop" and "answer" not in clause.tags
        complete(statement, previous, answer)
        statement.soft |= carried and statement.said is not None  # "The anchors agree." With which of the above?
        previous = statement.said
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


def _conclusion(statement: Statement, last: bool, final: bool, answer: str | None, facts: Facts) -> list[Finding]:
    """A conclusion on the way ("..., suggesting 1, but ...") may be overruled; only the last one must be the answer."""
    said, slots, joint = statement.said, statement.slots, statement.clause.joint
    if answer is None or said is None:
        return []
    truth: bool | None = (said.value == answer) != (said.negated or statement.denied)
    firm = slots.get("conclude") == "firm" or joint == "so" or "target" in slots or "conclude" in slots
    weighed = final and "unknown" not in slots and ("pooled" in slots or "noun" not in slots or joint == "stop")
    if not truth and not (last and (firm or weighed) and joint not in {"concession", "aside"}):
        truth = None
    statement.soft |= "loose" in slots and "conclude" not in slots and joint != "so"  # it may be about an anchor
    statement.soft |= slots.get("amount") in {"few", "some", "none"} or slots.get("hedge") == "habit"
    return [Finding(truth, "conclusion", f"The answer given is {facts.label(answer)}.")]


def _judge(statement: Statement, facts: Facts) -> list[Finding]:
    slots = statement.slots
    if "missing" in slots and (statement.said or statement.count or statement.names):
        return []
    if "isolate" in slots and "target" in slots and not statement.names and facts.shown("family"):
        return [Finding("not" in slots, "citation", facts.tally_fact(["family"]), "family")]
    if statement.names or statement.stranger:
        return judge_language(statement, facts)
    if "anchor" in slots and not set(statement.blocks) - {"anchors"}:
        return judge_anchor(statement, facts)
    one_of_each = len(statement.blocks) == 2 and "each" in slots  # "the closest family and area neighbours both"
    if "place" in slots and (statement.single or one_of_each) and not statement.size:
        if statement.blocks == ["anchors"]:
            return judge_anchor(statement, facts)
        return judge_nearest(statement, facts) if statement.blocks or "strongest" not in slots else []
    compared = "agree" in slots and (slots["agree"] or not statement.said)
    if len(statement.blocks) > 1 and "joint" not in slots and not compared:  # "nearby relatives"
        return []
    if statement.blocks or slots.keys() & {"place", "closer", "vote"} or slots.get("noun") == "sources":
        statement.soft |= (
            bool(statement.measures.keys() - {"%"}) or slots.get("capital") == "inside" or slots.get("place", 1) != 1
        )
        return judge_group(statement, facts)
    if statement.said and "capital" in slots:
        return [Finding(None, "language", "The evidence shows no language of that name.")]
    return []


def _claim(text: str, statement: Statement, finding: Finding) -> Claim:
    truth = None if finding.truth is False and statement.soft else finding.truth
    start, end = statement.clause.start, statement.clause.end
    start -= text[start - 1 : start] == "“"
    for closer, opener in ("”“", ")("):
        end += text[end : end + 1] == closer and opener in text[max(start, end - 200) : end]
    return Claim(start, end, _STATUS[truth], finding.fact, finding.block, finding.rows, finding.kind)


def _verdict(claims: list[Claim]) -> Status:
    if any(claim.status == "contradicted" for claim in claims):
        return "contradicted"
    # That a rationale repeats its own answer says nothing about the evidence.
    supported = any(claim.status == "supported" and claim.kind != "conclusion" for claim in claims)
    return "supported" if supported else "unchecked"
