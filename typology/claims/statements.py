"""A clause's words, sorted into slots: who, how many, and which value."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from typology.claims.clauses import PREDICATE, QUANTITY, SUBJECT, VALUE, Clause
from typology.claims.lexicon import NEIGHBOURS
from typology.claims.lookup import EvidenceLookup
from typology.claims.tokens import Token

_DEFINITE = {"the", "its", "all", "these", "those", "'s"}
_PARTITIVE = {"of", "out of", "among", "in"}
_FREQUENCY = {"common", "widespread", "frequent", "rare", "uncommon", "universal", "dominant"}
_FREQUENCY |= {"the norm", "the rule", "the exception"}


class Figure(NamedTuple):
    number: float
    bound: str | None = None  # about, at least, at most, above or below


class Said(NamedTuple):
    value: str
    negated: bool = False


@dataclass(slots=True)
class Statement:
    clause: Clause
    slots: dict[str, Any]  # each tag's last meaning in the clause
    blocks: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    stranger: bool = False  # names a language that is not in the evidence
    count: Figure | None = None
    size: float | None = None  # "the five relatives", "the two nearest"
    measures: dict[str, Figure] = field(default_factory=dict)
    said: Said | None = None
    denied: bool = False  # "not all", "not unanimous"
    restrictive: bool = False  # "the nearest relative with 1"
    guessed: bool = False

    @property
    def single(self) -> bool:
        return self.slots.get("noun", "one") == "one"


def _cut(tokens: list[Token]) -> list[Token]:
    """Drops the alternative in "1 rather than 0"."""
    for at, token in enumerate(tokens[:-1]):
        if "than" in token.tags and tokens[at + 1].tags.keys().isdisjoint({"number", "measure", "name"}):
            rival = next((end for end in range(at + 1, min(at + 3, len(tokens))) if "value" in tokens[end].tags), None)
            margin = [word for word in tokens[at:] if "pair" in word.tags]
            return tokens[: at + 1] + (tokens[rival + 1 :] if rival else margin)
    return tokens


def _read_figures(statement: Statement, tokens: list[Token]) -> None:
    for at, token in enumerate(tokens):
        tags, before = token.tags, tokens[at - 1] if at else token
        bound = (before.tags.get("bound") if at else None) or statement.slots.get("or")
        if "measure" in tags:
            statement.guessed |= tags["measure"][0] in statement.measures  # a second distance is another language's
            statement.measures[tags["measure"][0]] = Figure(tags["measure"][1], bound or tags.get("bound"))
        elif "count" in tags:
            statement.count, statement.size = Figure(tags["count"], bound), tags["size"]
        elif "number" in tags:
            beside_place = any("place" in near.tags for near in tokens[max(at - 1, 0) : at + 2])
            partitive = before.word in _PARTITIVE and (statement.count or at == 1 or "amount" in tokens[at - 2].tags)
            if statement.size is None and (before.word in _DEFINITE or partitive or beside_place):
                statement.size = tags["number"]
            elif statement.count is None:
                statement.count = Figure(tags["number"], bound)
                statement.guessed |= any(near.word in {"more", "close"} for near in tokens[at + 1 : at + 2])  # not all
            else:
                statement.guessed = True


def _is_about_feature(following: list[Token]) -> bool:
    """Whether the object of "has" or "presence of" is the feature asked about."""
    at = next((at for at, token in enumerate(following) if token.tags.keys() - {"not"}), None)
    if at is None:
        return False
    pointed = "unknown" in following[at].tags and any(token.word in {"this", "such"} for token in following[:at])
    return pointed or "it" in following[at].tags


def _implied(tokens: list[Token]) -> bool | None:
    """Presence or absence, where it is said in words: "has it", "lack the feature", "is absent"."""
    for at, token in enumerate(tokens):
        following = tokens[at + 1 :]
        if "presence" in token.tags:
            if following and following[0].word == "of":
                return token.tags["presence"] if _is_about_feature(following) else None
            return token.tags["presence"]
        verb = token.tags.get("verb", "have" if token.word == "with" else None)
        verb = verb or ("have" if token.word == "feature" and at else None)
        if verb in {"have", "lack"} and not any("presence" in word.tags for word in following):
            if _is_about_feature(following):
                return verb == "have"
        elif verb in {"lean", "be"} and following and "it" in following[-1].tags and following[-1].word != "it":
            if all(word.tags.keys() <= {"not"} or word.tags.get("verb") in {"lean", "be"} for word in following[:-1]):
                return True  # "the relatives support SVO"
        elif verb == "be" and "it" in tokens[at - 1].tags and any(word.word in _FREQUENCY for word in following):
            return True
    return None


def _after_anchor(tokens: list[Token]) -> list[Token]:
    """In "no tone (0) points to 1", only the end is about the feature asked about."""
    leans = [at for at, token in enumerate(tokens) if token.tags.get("verb") == "lean"]
    anchor = next(at for at, token in enumerate(tokens) if "anchor" in token.tags)
    if leans and leans[0] > anchor:
        return tokens[leans[0] - ("not" in tokens[leans[0] - 1].tags) :]
    return tokens[anchor:] if any("value" in token.tags for token in tokens[anchor:]) else tokens


def _not_any(tokens: list[Token]) -> list[Token]:
    """ "It is not found in any relative" reads as "it is found in no relative"."""
    marks = [at for at, token in enumerate(tokens) if token.tags.keys() & (QUANTITY | {"not"})]
    if len(marks) != 2 or "not" not in tokens[marks[0]].tags or tokens[marks[1]].word != "any":
        return tokens
    if not any("noun" in token.tags for token in tokens[marks[1] + 1 : marks[1] + 5]):  # "do not have any tones"
        return tokens
    changed = {marks[0]: {}, marks[1]: {"amount": "none"}}
    return [token._replace(tags=changed.get(at, token.tags)) for at, token in enumerate(tokens)]


def _read_value(statement: Statement, tokens: list[Token], lookup: EvidenceLookup) -> None:
    if "anchor" in statement.slots:
        tokens = _after_anchor(tokens)
    values = {token.tags["value"] for token in tokens if "value" in token.tags}
    lacks = bool(values) and any(token.tags.get("verb") == "lack" for token in tokens)
    if not values and (present := _implied(tokens)) in lookup.polar:
        values = {lookup.polar[present]}
    negations = [at for at, token in enumerate(tokens) if "not" in token.tags]
    amounts = [
        at for at, token in enumerate(tokens) if token.tags.get("amount", "some") != "some" or "mixed" in token.tags
    ]
    statement.denied = bool(negations and amounts) and negations[0] < amounts[-1]
    if "denial" in statement.slots and statement.clause.has(QUANTITY):  # "it is not true that four have it"
        statement.denied = True
        statement.guessed |= len(negations) > 1 or bool(statement.names) or "place" in statement.slots
    statement.guessed |= lacks and (bool(negations) or "it" in statement.slots)
    if len(values) == 1:
        statement.said = Said(values.pop(), lacks or (bool(negations) and not statement.denied))


def _is_restrictive(tokens: list[Token], participles: bool) -> bool:
    """ "The nearest relative with 1" and "the nearest yes" pick languages by their value."""
    for at, token in enumerate(tokens[1:], 1):
        before = tokens[at - 1].tags
        if token.tags.keys() & {"value", "polar"} and "place" in before:
            return True
        participle = (participles and token.word.endswith("ing")) or token.word in {"without", "to", "coded", "marked"}
        if ("with" in token.tags or token.word == "that" or participle) and ("noun" in before or "place" in before):
            return any(word.tags.keys() & (VALUE | {"it", "unknown", "verb"}) for word in tokens[at + 1 : at + 4])
        if PREDICATE & token.tags.keys() and "name" not in token.tags:
            return False
    return False


def _has_stranger(statement: Statement, tokens: list[Token]) -> bool:
    """A capitalised word that is not in the evidence, standing where only a language's name can."""
    for at, token in enumerate(tokens):
        if "capital" not in token.tags:
            continue
        before = next((word for word in reversed(tokens[:at]) if "capital" not in word.tags), None)
        after = next((word for word in tokens[at:] if "capital" not in word.tags), None)
        if after and (after.tags.keys() & {"noun", "block", "unknown"} or not after.tags):
            return False  # "Bantu languages", "Going by the area"
        if before and not (before.tags.keys() & {"noun", "member", "place"} or before.word == "is"):
            return False
        return (
            bool(statement.blocks and statement.single)
            or "km" in statement.measures
            or (after is not None and after.word == "has" and "value" in statement.slots)
        )
    return False


def read(clause: Clause, lookup: EvidenceLookup) -> Statement:
    tokens = _not_any(_cut(clause.tokens))
    slots = {tag: meaning for token in tokens for tag, meaning in token.tags.items()}
    if any(token.tags.get("verb") == "lean" for token in tokens):  # "suggests that it is absent"
        slots["verb"] = "lean"
    if any("place" in one.tags and two.word in {"of", "among"} for one, two in pairwise(tokens)):
        slots["noun"] = "one"  # "the nearest of the relatives"
    statement = Statement(clause, slots, guessed=clause.guessed)
    blocks = dict.fromkeys(token.tags["block"] for token in tokens if "block" in token.tags)
    statement.blocks = [block for block in blocks if block != NEIGHBOURS] or list(blocks)
    statement.names = [token.tags["name"] for token in tokens if "name" in token.tags]
    _read_figures(statement, tokens)
    _read_value(statement, tokens, lookup)
    absolute = tokens[0].word == "with" or clause.joint == "aside"  # "with the relatives leaning to 1"
    statement.restrictive = _is_restrictive(tokens, participles=not absolute)
    statement.stranger = not statement.names and "capital" in slots and _has_stranger(statement, tokens)
    unnamed = clause.without is not None and (not clause.without or "place" in slots or bool(statement.count))
    statement.guessed |= unnamed or (clause.joint == "except" and "which" not in slots)
    return statement


def _done(statement: Statement, lender: Statement, previous: Said) -> Said:
    """ "Does" repeats the verb before it, except in "Pedi lacks it, but Zulu does"."""
    slots, joint = statement.slots, statement.clause.joint
    said = Said(previous.value, "not" in slots or joint == "nor")
    if said != previous or lender.denied or lender.slots.get("amount") in {"none", "few"}:
        return said
    contrasts = joint in {"contrast", "concession"}
    if lender.slots.get("verb") == "lack" and not said.negated and "echo" not in slots:
        statement.guessed |= not contrasts
        return Said(said.value, contrasts)
    statement.guessed |= contrasts and "amount" not in slots
    return said


def _echoed(statement: Statement, lender: Statement, previous: Said) -> Said | None:
    slots, clause = statement.slots, statement.clause
    if slots.get("verb") == "do" or ("not" in slots and "verb" not in slots):
        return _done(statement, lender, previous)
    mutual = (
        len(statement.blocks) > 1 or len(statement.names) > 1 or ("agree" in slots and slots.get("amount") == "all")
    )
    if (
        "echo" in slots and not mutual and slots.get("verb") != "be"
    ):  # "the relatives all agree" may mean with each other
        return Said(previous.value, previous.negated != (slots["echo"] == ("not" in slots)))
    return previous if clause.elaborates and "mixed" not in slots else None


def complete(statement: Statement, previous: Statement | None, answer: str | None) -> None:
    """Fills in a value that is left unsaid: "and two do not", "as do the anchors", "(4 of 5)"."""
    slots, clause = statement.slots, statement.clause
    if statement.said or slots.keys() & (VALUE | {"missing", "anchor", "unknown"}):
        return
    if answer and "answer" in slots and slots.get("verb") == "lean" and clause.has(SUBJECT):
        statement.said = Said(answer, "not" in slots)
    elif previous and previous.said and (said := _echoed(statement, previous, previous.said)):
        statement.said = said
        # A value is only as sure as the clause that lent it, and another sentence may have several to lend.
        statement.guessed |= clause.joint == "stop" or "unknown" in previous.slots or previous.guessed
