"""Tagged words to clauses, each with one subject and at most one thing said of it.

Punctuation and conjunctions cut the text into chunks. A chunk that only names something waits for its predicate; one
that only says something takes the subjects that wait, or else the last subject spoken of.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from typology.claims.tokens import Token

LONGEST = 48  # words; a run-on clause is beyond the grammar, and the limit keeps the work linear
SUBJECT = frozenset({"block", "name", "anchor", "place", "closer"})
QUANTITY = frozenset({"amount", "number", "count", "pair", "measure", "mixed"})
VALUE = frozenset({"value", "presence"})
PREDICATE = VALUE | {"verb", "echo", "conclude", "missing"}
_BREAKS = {"stop", "pause", "contrast", "concession", "so", "aside"}
_LISTING = {"and", "nor", "example", "except"}
_SCOPES = {"among", "amongst", "of", "out of", "in", "within", "across", "for", "on", "by"}


@dataclass(slots=True)
class Clause:
    tokens: list[Token]
    joint: str  # how it is joined to what came before
    start: int = 0
    end: int = 0
    tags: set[str] = field(default_factory=set)
    soft: bool = False  # our reading is unsure, so it may be supported but not contradicted
    bracketed: bool = False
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

    def then(self, other: "Clause") -> "Clause":
        tokens = (self.tokens + other.tokens)[: LONGEST + 1]
        return Clause(tokens, self.joint, min(self.start, other.start), max(self.end, other.end),
                      soft=self.soft or other.soft, elaborates=self.elaborates)  # fmt: skip

    def after(self, borrowed: list[Token]) -> "Clause":
        """With words borrowed from an earlier clause, which are no part of its span."""
        tokens = (borrowed + self.tokens)[: LONGEST + 1]
        return Clause(tokens, self.joint, self.start, self.end, soft=self.soft, bracketed=self.bracketed)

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
    if head and head.plural and head.has(SUBJECT) and not head.has(PREDICATE):
        yield head
        chunk = Clause(chunk.tokens[at:], "example")
    yield chunk


def _chunks(tokens: list[Token]) -> Iterator[Clause]:
    words: list[Token] = []
    joint, bracketed = "stop", False
    for at, token in enumerate([*tokens, Token(0, 0, "", {"joint": "stop"})]):
        mark = token.tags.get("joint")
        if mark is None or (mark == "and" and _joins_adjectives(tokens, at)):
            words.append(token)
            continue
        if any(word.tags for word in words):
            for chunk in _split_names(Clause(words, joint)):
                chunk.bracketed = bracketed
                yield chunk
            joint = "comma"
        # Of several marks in a row, the one that says most counts: ", although" is a concession.
        if mark != "comma" and (mark != "and" or joint not in _BREAKS) and (mark != "pause" or joint != "stop"):
            joint = mark
        words, bracketed = [], mark == "open" or (bracketed and mark not in {"close", "stop"})


def _is_named(chunk: Clause) -> bool:
    return "name" in chunk.tags or "anchor" in chunk.tags or "capital" in chunk.tokens[0].tags


def _renames(first: Clause, second: Clause) -> bool:
    """Whether the second goes on about the first: "the closest relative, Sotho", "among relatives, the nearest"."""
    if second.joint not in {"comma", "open", "close", "pause"}:
        return False
    if not first.has(SUBJECT) and not _is_named(first):
        return True
    if _is_named(second):
        return not first.plural and "name" not in first.tags and "anchor" not in first.tags and first.has(SUBJECT)
    if not second.has(SUBJECT):
        return not second.has(PREDICATE)
    if _is_named(first) and not second.plural:
        return second.bracketed or not second.has(PREDICATE)
    scope = first.tokens[0].word in _SCOPES or "noun" not in first.tags
    return (
        scope and "block" in first.tags and all(token.tags["block"] == "neighbours" for token in second.only("block"))
    )


class _Linker:
    def __init__(self) -> None:
        self.done: list[Clause] = []
        self.waiting: list[Clause] = []
        self.topic: Clause | None = None  # the last clause with a subject of its own
        self.sentence = 0  # where in `done` the current sentence starts

    def add(self, chunk: Clause) -> None:
        labelled = chunk.joint == "pause" and not chunk.has(SUBJECT)  # "Family: 4 yes"
        ends_aside = self.waiting and self.waiting[0].joint == "aside" and chunk.joint == "comma"
        if (chunk.joint in _BREAKS and not labelled and not chunk.bracketed) or ends_aside:
            self.flush()
        self._soften(chunk)
        if self.waiting and _renames(self.waiting[-1], chunk):
            chunk = self.waiting.pop().then(chunk) if not chunk.bracketed else self._bracket(chunk)
        elif _is_named(chunk) and "block" not in chunk.tags:
            chunk = self._as_member(chunk)
        if not chunk.tokens:
            return
        if (
            chunk.has(PREDICATE)
            or "mixed" in chunk.tags
            or not (self.waiting or chunk.has(SUBJECT) or _is_named(chunk) or self._leads_in(chunk))
        ):
            self._say(chunk)
        else:
            self.waiting.append(chunk)

    def _leads_in(self, chunk: Clause) -> bool:
        """ "At 35 km, Sotho is ..." """
        return chunk.joint in _BREAKS and chunk.tokens[0].word in {"at", "by"} and chunk.has(QUANTITY)

    def _bracket(self, chunk: Clause) -> Clause:
        merged = self.waiting.pop().then(chunk)
        merged.bracketed = True
        return merged

    def _soften(self, chunk: Clause) -> None:
        """An exception, or a second value as in "have SOV or SVO", qualifies what was said before it."""
        if chunk.joint == "stop":
            self.sentence = len(self.done)
        second_value = chunk.joint == "and" and chunk.has(VALUE) and chunk.tags <= VALUE | {"each", "unknown"}
        if (chunk.joint == "except" or second_value) and len(self.done) > self.sentence:
            self.done[-1].soft = True
        chunk.soft = chunk.joint == "except" or any(waits.joint == "except" for waits in self.waiting[-2:])

    def _as_member(self, chunk: Clause) -> Clause:
        """A name listed after a group belongs to it: "two relatives, Sotho and Tswana"."""
        last = self.waiting[-1] if self.waiting else None
        if last and "member" in last.tags and chunk.joint in {"and", "comma"}:
            member = chunk.after(last.only("member"))
            member.elaborates = last.elaborates
            return member
        group = last or (self.done[-1] if len(self.done) > self.sentence else None)
        if not group or chunk.joint not in {"example", "open", "comma", "pause"} or "name" in group.tags:
            return chunk
        if not last and (chunk.joint in {"comma", "pause"} or not group.has(SUBJECT)):
            return chunk
        blocks = {token.tags["block"] for token in group.only("block")} - {"neighbours"}
        role = {"member": True, "block": blocks.pop() if len(blocks) == 1 else "neighbours"}
        member = chunk.after([Token(chunk.start, chunk.start, "", role)] if "block" in group.tags else [])
        member.elaborates = not last and not chunk.has(PREDICATE)
        if last:
            last.tags.add("listed")
        return member

    def _describes_topic(self, chunk: Clause) -> bool:
        """ "Sotho has 1 and is the closest relative"."""
        copula = any(token.word == "is" for token in chunk.tokens[: 1 + ("which" in chunk.tokens[0].tags)])
        follows = chunk.joint != "stop" and bool(self.done) and not self.waiting
        return follows and copula and chunk.has(SUBJECT) and "name" not in chunk.tags and not chunk.plural

    def _say(self, chunk: Clause) -> None:
        if self._describes_topic(chunk):
            chunk = chunk.after(self.done[-1].only("name"))
        own = chunk.has(SUBJECT) or _is_named(chunk) or "target" in chunk.tags
        aside = not own and "each" not in chunk.tags and (chunk.bracketed or chunk.tokens[0].word == "with")
        shared = ("conclude" not in chunk.tags and (not own or chunk.joint in _LISTING)) or "member" in chunk.tags
        if own and chunk.bracketed:
            self._emit(chunk)
        elif self.waiting and aside:  # "Sotho (1) and Tswana (0)"; an anchor's bracket may hold its own value
            subject = self.waiting[-1] if "anchor" in self.waiting[-1].tags else self.waiting.pop()
            self._emit(subject.then(chunk))
        elif self.waiting and shared:
            self._share(chunk, own)
        else:
            self.flush()
            self._emit(chunk if own and not self._lacks_block(chunk) else self._continue(chunk))

    def _share(self, chunk: Clause, own: bool) -> None:
        """Gives the chunk's predicate to every subject that waits."""
        at = chunk.first(PREDICATE | {"mixed", "not"})
        if own or chunk.joint == "and":
            while at > 1 and chunk.tokens[at - 1].tags.keys() <= {"amount", "each"} and chunk.tokens[at - 1].tags:
                at -= 1  # "... and the area mostly have 1"
        else:
            at = 0
        predicate = Clause(chunk.tokens[at:], chunk.joint, chunk.start, chunk.end)
        subjects, self.waiting = self.waiting, []
        if own:
            subjects.append(Clause(chunk.tokens[:at], chunk.joint, chunk.start, chunk.end, soft=chunk.soft))
        if chunk.joint == "nor" or subjects[-1].joint == "nor":
            predicate = predicate.after([Token(chunk.start, chunk.start, "", {"not": True})])
            subjects = [Clause([t for t in s.tokens if t.word != "neither"], s.joint, s.start, s.end) for s in subjects]
        excepted = next((at for at, subject in enumerate(subjects) if subject.joint == "except"), None)
        if excepted is not None:  # "All relatives except Sotho have it": neither the group nor Sotho as it stands
            subjects = subjects[:excepted]
            predicate.soft = True
        for subject in _pooled(subjects):
            clause = subject.then(predicate)
            clause.elaborates = False
            # "Two relatives, Sotho and Tswana, have it" does not say that no others do.
            clause.soft |= "listed" in subject.tags and "amount" not in subject.tags and "only" not in subject.tags
            self._emit(clause)

    def _lacks_block(self, chunk: Clause) -> bool:
        """ "..., but the nearest has 0" goes on about the same block."""
        return "place" in chunk.tags and not chunk.has(frozenset({"block", "name", "anchor", "target"}))

    def _continue(self, chunk: Clause) -> Clause:
        """A chunk without a subject of its own is about the topic, if nothing else could be meant."""
        topic, head = self.topic, chunk.tokens[: chunk.first(PREDICATE)]
        if not topic or chunk.joint == "so" or "conclude" in chunk.tags or any("unknown" in t.tags for t in head):
            return chunk
        if self._lacks_block(chunk):
            general = any(token.word in {"language", "languages", "evidence"} for token in head)
            return (
                chunk
                if general
                else chunk.after([t._replace(tags={"block": t.tags["block"]}) for t in topic.only("block")])
            )
        if chunk.has(QUANTITY - {"measure"}) or "they" in chunk.tags or (topic.plural and "measure" in chunk.tags):
            if "name" in topic.tags or (chunk.joint == "stop" and (topic is not self.done[-1] or "vote" in chunk.tags)):
                return chunk
            clause = chunk.after(topic.only("block", "noun", "anchor", "place", "closer", "hedge"))
            clause.soft |= topic.has(frozenset({"place", "closer"}))
            clause.elaborates = not chunk.has(PREDICATE - {"verb"}) and topic is self.done[-1]
            return clause
        if chunk.joint in {"stop", "aside"} or any(token.tags.keys() & {"it", "noun"} for token in head):
            return chunk
        said = topic.has(VALUE) or "it" in topic.tags
        if (said and chunk.has(VALUE | {"echo"})) or not (chunk.has(PREDICATE) or "measure" in chunk.tags):
            return chunk
        return chunk.after(_subject_of(topic))

    def _emit(self, clause: Clause) -> None:
        self.done.append(clause)
        if clause.has(SUBJECT):
            self.topic = clause
        elif "conclude" in clause.tags or "target" in clause.tags or "unknown" in clause.tags:
            self.topic = None

    def flush(self) -> None:
        """Subjects left without a predicate are mentions, unless it came first: "1 is backed by family and area"."""
        last = self.done[-1] if len(self.done) > self.sentence else None
        inverted = last is not None and last.first(VALUE) < last.first(SUBJECT) < len(last.tokens)
        waiting, self.waiting = self.waiting, []
        for subject in waiting:
            subject.elaborates |= inverted and subject.joint == "and" and waiting[0].joint in {"and", "comma"}
            self._emit(self._continue(subject) if self._lacks_block(subject) else subject)


def _subject_of(topic: Clause) -> list[Token]:
    named = topic.only("name", "anchor")
    return named[:1] or topic.tokens[: topic.first(PREDICATE | {"mixed"})]


def _pooled(subjects: list[Clause]) -> list[Clause]:
    """ "Seven of the ten relatives and nearby languages" is one group."""
    if len(subjects) != 2 or not all(s.plural and "block" in s.tags and "place" not in s.tags for s in subjects):
        return subjects
    first, second = subjects
    blocks = {token.tags["block"] for subject in subjects for token in subject.only("block")}
    if first.has(QUANTITY) and not second.has(QUANTITY) and {"family", "area"} <= blocks:
        return [first.then(second.after([Token(second.start, second.start, "and", {"joint": "and"})]))]
    return subjects


def clauses(tokens: list[Token]) -> list[Clause]:
    linker = _Linker()
    for chunk in _chunks(tokens):
        linker.add(chunk)
    linker.flush()
    return [clause for clause in linker.done if len(clause.tokens) <= LONGEST]
