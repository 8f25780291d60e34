"""Chunks to clauses, each with one subject and at most one thing said of it.

A chunk that only names something waits for its predicate. One that only says something takes the subjects that wait,
or else the last subject spoken of.
"""

from typology.claims.clauses import BREAKS, LONGEST, PREDICATE, QUANTITY, SUBJECT, VALUE, Clause, chunks
from typology.claims.tokens import Token

_LISTING = {"and", "nor", "example", "except"}


def _is_named(chunk: Clause) -> bool:
    return "name" in chunk.tags or "anchor" in chunk.tags or "capital" in chunk.tokens[0].tags


def _renames(first: Clause, second: Clause) -> bool:
    """Whether the second goes on about the first: "the closest relative, Sotho", "among relatives, the nearest"."""
    if second.joint not in {"comma", "open", "close", "pause"} or (first.joint == "except" and second.has(SUBJECT)):
        return False
    if not first.has(SUBJECT) and not _is_named(first):
        return True
    if _is_named(second):
        return (first.scoped or not first.plural) and first.tags.isdisjoint({"name", "anchor"}) and first.has(SUBJECT)
    if not second.has(SUBJECT):
        return not second.has(PREDICATE)
    if "noun" in first.tags and "noun" not in second.tags and not second.has(PREDICATE | {"place"}):
        return all(token.tags["block"] == "neighbours" for token in first.only("block"))  # "neighbours, related or not"
    if _is_named(first) and not second.plural:
        return second.bracketed or not second.has(PREDICATE)
    scope = first.scoped or "noun" not in first.tags
    return (
        scope and "block" in first.tags and all(token.tags["block"] == "neighbours" for token in second.only("block"))
    )


def _ends_wait(first: Clause, chunk: Clause) -> bool:
    """Whether the subjects that wait can no longer get a predicate: their sentence, aside or bracket is over."""
    if chunk.bracketed:
        return False
    labelled = chunk.joint == "pause" and not chunk.has(SUBJECT)  # "Family: 4 yes"
    closed = first.joint == "open" or (first.joint, chunk.joint) == ("aside", "comma")
    return closed or (chunk.joint in BREAKS and not labelled)


class _Linker:
    def __init__(self) -> None:
        self.done: list[Clause] = []
        self.waiting: list[Clause] = []
        self.topic: Clause | None = None  # the last clause with a subject of its own
        self.excepted: list[str] | None = None  # from "except" to the end of its clause: the names that followed it
        self.sentence = 0  # where in `done` the current sentence starts

    @property
    def last(self) -> Clause | None:
        """The clause before, within the sentence."""
        return self.done[-1] if len(self.done) > self.sentence else None

    def add(self, chunk: Clause) -> None:
        if self.waiting and _ends_wait(self.waiting[0], chunk):
            self.flush()
        if chunk.joint == "stop":
            self.sentence = len(self.done)
        self._note_guesses(chunk)
        self._note_exceptions(chunk)
        if self.waiting and _renames(self.waiting[-1], chunk):
            first = self.waiting.pop()
            gloss = chunk.bracketed and "anchor" in first.tags and "unknown" in chunk.tags  # "A1 (no tone)"
            chunk = first if gloss else first.then(chunk)
        elif _is_named(chunk) and "block" not in chunk.tags:
            chunk = self._as_member(chunk)
        nominal = (
            self.waiting or chunk.has(SUBJECT) or _is_named(chunk) or (chunk.joint == "stop" and chunk.has(QUANTITY))
        )
        if nominal and not chunk.has(PREDICATE | {"mixed"}):
            self.waiting.append(chunk)
        else:
            self._say(chunk)

    def _note_guesses(self, chunk: Clause) -> None:
        """What follows may change a clause: "have SOV or SVO", "2 yes and 3 no in the area"."""
        second_value = chunk.joint == "and" and chunk.has(VALUE) and chunk.tags <= VALUE | {"each", "unknown"}
        late_scope = chunk.joint in {"and", "comma"} and chunk.first(VALUE) < chunk.first(SUBJECT) < len(chunk.tokens)
        if (last := self.last) and (second_value or (late_scope and last.tokens[0].start < last.start)):
            last.guessed = True

    def _note_exceptions(self, chunk: Clause) -> None:
        """The group may come before "except" or after the names, so it shares the list while that is filled."""
        if chunk.joint == "except":
            self.excepted = []
            if self.last and not self.waiting:
                self.last.without = self.excepted
        elif chunk.joint in BREAKS:
            self.excepted = None
        if self.excepted is not None and chunk.joint in {"except", "and", "comma"} and len(self.excepted) < LONGEST:
            self.excepted += [token.tags["name"] for token in chunk.only("name")]

    def _as_member(self, chunk: Clause) -> Clause:
        """A name listed after a group belongs to it: "two relatives, Sotho and Tswana"."""
        last = self.waiting[-1] if self.waiting else None
        if last and "member" in last.tags and chunk.joint in {"and", "comma"}:
            chunk.elaborates = last.elaborates
        elif last and chunk.joint in {"example", "open", "comma", "pause"} and "name" not in last.tags:
            last.guessed |= not last.has(frozenset({"amount", "only"})) and last.has(QUANTITY)  # others may have it too
        elif not last and self.last and chunk.joint in {"example", "open"} and "name" not in self.last.tags:
            chunk.elaborates = not chunk.has(PREDICATE)
        else:
            return chunk
        chunk.tags.add("member")
        return chunk

    def _say(self, chunk: Clause) -> None:
        if not self.waiting and self.done and (named := _pronoun_for(self.done[-1], chunk)):
            chunk = Clause(named + chunk.tokens[chunk.first(PREDICATE) :], chunk.joint, chunk.start, chunk.end)
        own = chunk.has(SUBJECT) or _is_named(chunk) or "target" in chunk.tags
        aside = not own and "each" not in chunk.tags and (chunk.bracketed or chunk.tokens[0].word == "with")
        shared = ("conclude" not in chunk.tags and (not own or chunk.joint in _LISTING)) or "member" in chunk.tags
        if own and chunk.bracketed:
            self._emit(chunk)
        elif self.waiting and "name" in self.waiting[-1].tags and chunk.tokens[0].word == "which" and self.excepted:
            self._emit(self.waiting.pop().then(chunk))  # said of the exception itself, not of the group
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
        at = chunk.first(PREDICATE | {"mixed", "not"}) if own or chunk.joint == "and" else 0
        while at > 1 and chunk.tokens[at - 1].tags.keys() <= {"amount", "each"} and chunk.tokens[at - 1].tags:
            at -= 1  # "... and the area mostly have 1"
        predicate = Clause(chunk.tokens[at:], chunk.joint, chunk.start, chunk.end)
        subjects, self.waiting = self.waiting, []
        if own:
            subjects.append(Clause(chunk.tokens[:at], chunk.joint, chunk.start, chunk.end))
        stray = own and subjects[-1].has(frozenset({"only", "unknown"}))  # "A, and only B has it" is not said of A
        if chunk.joint == "nor" or subjects[-1].joint == "nor":
            predicate = predicate.after([Token(chunk.start, chunk.start, "", {"not": True})])
            subjects = [Clause([t for t in s.tokens if t.word != "neither"], s.joint, s.start, s.end) for s in subjects]
        excepted = next((at for at, subject in enumerate(subjects) if subject.joint == "except"), None)
        if excepted is not None:  # "All relatives except Sotho have it" is not said of Sotho
            subjects = subjects[:excepted]
        for subject in _pooled(subjects):
            clause = subject.then(predicate)
            clause.elaborates = False
            clause.guessed |= stray and subject is not subjects[-1]
            # "Sotho and three relatives have it" may count the relatives besides Sotho.
            clause.guessed |= "name" in subjects[0].tags and len(subject.only("number")) == 1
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
            blocks = [token._replace(tags={"block": token.tags["block"]}) for token in topic.only("block")]
            general = any(token.word.startswith(("language", "evidence")) for token in head)
            return chunk if general else chunk.after(blocks)
        if chunk.has(QUANTITY - {"measure"}) or "they" in chunk.tags or (topic.plural and "measure" in chunk.tags):
            other = "name" in topic.tags or any("it" in token.tags for token in head)
            if other or (chunk.joint == "stop" and (topic is not self.done[-1] or "vote" in chunk.tags)):
                return chunk
            clause = chunk.after(topic.only("block", "noun", "anchor", "place", "closer", "hedge"))
            # With its subject borrowed, a figure must be a value's count or stand in brackets to be sure.
            sure = chunk.has(VALUE | {"it", "not"}) or (chunk.bracketed and "anchor" not in topic.tags)
            if any(token.word.startswith("language") for token in head):  # languages are not anchors
                sure &= all(token.tags["block"] != "anchors" for token in topic.only("block"))
            clause.guessed |= topic.has(frozenset({"place", "closer"})) or not sure
            clause.elaborates = not chunk.has(PREDICATE - {"verb"}) and topic is self.done[-1]
            return clause
        if chunk.joint in {"stop", "aside"} or any(token.tags.keys() & {"it", "noun"} for token in head):
            return chunk
        said = topic.has(VALUE) or "it" in topic.tags
        # "Tone has value 0 and points to 1" gives the anchor's own value, then its leaning.
        said &= not ("anchor" in topic.tags and chunk.joint == "and" and chunk.tokens[0].tags.get("verb") == "lean")
        if (said and chunk.has(VALUE | {"echo"})) or not (chunk.has(PREDICATE) or "measure" in chunk.tags):
            return chunk
        subject = topic.only("name", "anchor")[:1] or topic.tokens[: topic.first(PREDICATE | {"mixed"})]
        clause = chunk.after([t for t in subject if chunk.joint != "close" or "number" not in t.tags])
        named = "name" in topic.tags or ("anchor" in topic.tags and chunk.joint == "and" and not head)
        clause.guessed |= topic.has(PREDICATE) and not named  # it may be said of the topic's object
        return clause

    def _emit(self, clause: Clause) -> None:
        clause.without = self.excepted
        self.done.append(clause)
        if clause.has(SUBJECT):
            self.topic = None if clause.joint == "aside" and not clause.has(PREDICATE) else clause
        elif "conclude" in clause.tags or "target" in clause.tags or "unknown" in clause.tags:
            self.topic = None

    def flush(self) -> None:
        """Subjects left without a predicate are mentions, unless it came first: "1 is backed by family and area"."""
        waiting, self.waiting, inverted = self.waiting, [], False
        for subject in waiting:
            last, listed = self.last, subject.joint in {"and", "comma"} and waiting[-1].joint == "and"
            fronted = last and last.first(VALUE | {"echo", "not"}) < last.first(SUBJECT) < len(last.tokens)
            inverted = listed and bool(inverted or fronted)
            subject.elaborates |= inverted
            self._emit(self._continue(subject) if self._lacks_block(subject) else subject)


def _pronoun_for(last: Clause, chunk: Clause) -> list[Token]:
    """The language that is meant in "and it has 0", "but it is 40 km away" and "which is the closest"."""
    verb = chunk.first(PREDICATE)
    if verb == len(chunk.tokens) or [token.word for token in chunk.tokens[:verb]] not in ([], ["it"], ["which"]):
        return []
    has = chunk.tokens[0].word == "it" and chunk.tokens[verb].word in {"has", "lacks"}
    placed = chunk.tokens[verb].word in {"is", "lies"} and chunk.has(frozenset({"place", "measure", "closer"}))
    rival = "name" in chunk.tags and not {"closer", "than"} <= chunk.tags
    clear = not rival and "conclude" not in chunk.tags and last.joint != "and"
    return last.only("name")[:1] if (has or placed) and clear else []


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
    for chunk in chunks(tokens):
        linker.add(chunk)
    linker.flush()
    negative = False
    for clause in linker.done:
        words = {token.tags.get(tag) for token in clause.tokens for tag in ("amount", "verb")}
        denies = clause.has(frozenset({"not", "missing", "unknown"})) or bool(words & {"none", "lack"})
        clause.negative = negative = denies or (negative and clause.joint not in BREAKS)
    return [clause for clause in linker.done if len(clause.tokens) <= LONGEST]
