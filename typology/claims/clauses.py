"""Tagged words cut into chunks at punctuation and conjunctions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from typology.claims.tokens import Token

LONGEST = 48  # words; a run-on clause is beyond the grammar, and the limit keeps the work linear
SUBJECT = frozenset({"block", "name", "anchor", "place", "closer", "both"})
QUANTITY = frozenset({"amount", "number", "count", "pair", "measure", "mixed"})
VALUE = frozenset({"value", "presence"})
PREDICATE = VALUE | {"verb", "echo", "conclude", "missing"}
_SCOPES = {"among", "amongst", "of", "out of", "in", "within", "across", "for", "on", "by"}
BREAKS = {"stop", "pause", "contrast", "concession", "so", "aside"}


@dataclass(slots=True)
class Clause:
    tokens: list[Token]
    joint: str  # how it is joined to what came before
    start: int = 0
    end: int = 0
    tags: set[str] = field(default_factory=set)
    guessed: bool = False  # our reading is unsure, so it may be supported but not contradicted
    bracketed: bool = False
    negative: bool = False  # its sentence has said "no", "without" or the like by now
    without: list[str] | None = None  # the languages named as exceptions, if there are exceptions
    elaborates: bool = False  # takes its value from the clause before: "(4 of 5)", "including Sotho"

    def __post_init__(self) -> None:
        self.tags = {tag for token in self.tokens for tag in token.tags}
        if self.tokens and not self.end:
            self.start, self.end = self.tokens[0].start, self.tokens[-1].end

    def has(self, tags: frozenset[str]) -> bool:
        return not self.tags.isdisjoint(tags)

    def only(self, *tags: str) -> list[Token]:
        return [token for token in self.tokens if not token.tags.keys().isdisjoint(tags)]

    def first(self, tags: frozenset[str]) -> int:
        """The position of the first word with one of the tags, or the length."""
        return next((at for at, token in enumerate(self.tokens) if not tags.isdisjoint(token.tags)), len(self.tokens))

    def nouns_before_participle(self) -> list[Token]:
        """For example "relative" in "the relative supporting 1"."""
        pairs = pairwise(self.tokens)
        return [one for one, two in pairs if "noun" in one.tags and "verb" in two.tags and two.word.endswith("ing")]

    def then(self, other: "Clause") -> "Clause":
        tokens = (self.tokens + other.tokens)[: LONGEST + 1]
        start, end, guessed = min(self.start, other.start), max(self.end, other.end), self.guessed or other.guessed
        return replace(self, tokens=tokens, start=start, end=end, guessed=guessed, bracketed=other.bracketed)

    def after(self, borrowed: list[Token]) -> "Clause":
        """With words borrowed from an earlier clause, which are no part of its span."""
        tokens = (borrowed + self.tokens)[: LONGEST + 1]
        return Clause(tokens, self.joint, self.start, self.end, guessed=self.guessed, bracketed=self.bracketed)

    @property
    def scoped(self) -> bool:
        """It opens by saying where to look, so its subject is still to come: "among the relatives"."""
        return self.tokens[0].word in _SCOPES

    @property
    def plural(self) -> bool:
        nouns = self.only("noun")
        return bool(nouns) and nouns[-1].tags["noun"] != "one"


def _joins_adjectives(tokens: list[Token], at: int) -> bool:
    """ "Family and area neighbours" and "between 0 and 1" are not cut at "and"."""
    before, ahead = tokens[at - 1], [token for token in tokens[at + 1 : at + 3] if token.word != "the"]
    if not at or not ahead:
        return False
    if "block" in before.tags and "noun" not in before.tags:
        return "block" in ahead[0].tags
    return "value" in before.tags and "value" in ahead[0].tags and tokens[at - 2].word == "between"


def _split_names(chunk: Clause) -> Iterator[Clause]:
    """ "Close relatives Sotho and Tswana" reads as "close relatives, Sotho and Tswana"."""
    at = chunk.first(frozenset({"name"}))
    head = Clause(chunk.tokens[:at], chunk.joint) if "name" in chunk.tags else None
    if head and head.plural and head.has(SUBJECT) and not head.has(PREDICATE) and not head.scoped:
        yield head
        chunk = Clause(chunk.tokens[at:], "example")
    yield chunk


def chunks(tokens: list[Token]) -> Iterator[Clause]:
    words: list[Token] = []
    joint, bracketed, outweighed = "stop", False, False
    for at, token in enumerate([*tokens, Token(0, 0, "", {"joint": "stop"})]):
        mark = token.tags.get("joint")
        if mark is None or (mark == "and" and _joins_adjectives(tokens, at)):
            words.append(token)
            continue
        if any(word.tags for word in words):
            for chunk in _split_names(Clause(words, joint)):
                chunk.bracketed = bracketed
                # "Outweighing the relatives supporting 1" may mean the majority of them, or just those that do.
                picks = any(token.tags["noun"] == "many" for token in chunk.nouns_before_participle())
                chunk.guessed = outweighed and picks and not chunk.has(QUANTITY)
                yield chunk
            joint = "comma"
        # Of several marks in a row, the one that says most counts: ", although" is a concession.
        if mark != "comma" and (mark != "and" or joint not in BREAKS) and (mark != "pause" or joint != "stop"):
            joint = mark
        outweighed = "outweighs" in token.tags
        words, bracketed = [], mark == "open" or (bracketed and mark not in {"close", "stop"})
