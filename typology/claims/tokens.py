"""Text to tagged words: the lexicon, the names in one item's evidence, and numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from typology.claims.lexicon import PHRASES, Tags
from typology.claims.lookup import EvidenceLookup

Words = tuple[str, ...]
Index = dict[str, list[tuple[Words, Tags]]]  # by first word, longest phrase first

_WORD = re.compile(
    r"""(?P<skip>(?<=[^\W\d])[-‑](?!like\b)(?=\w) | [-‑](?=to-) | [*`])  # a hyphen inside a word; Markdown
    | (?:vs|e\.g|i\.e|approx)\. | 2nd | 3rd
    | [-+]?0\.\d{1,9} | \d{1,3}(?:,\d{3}){1,3}(?!\d) | \d{1,9}(?:\.\d{1,9})?
    | /[^\s/\d]{1,6}/ | \[[^\s\]\d]{1,6}\]           # a speech sound
    | [^\W\d][\w\u0300-\u036f]*(?:'t\b|-like\b)? | '(?:s|d|ll|m)\b | \n | \S""",
    re.VERBOSE,
)
_GLOSS = re.compile(r"^Any use of (the )?| \([^()]*\)| \[[^\[\]]*\]| as in “.*")
_PLAIN = str.maketrans("’‘“”−", "''\"\"-")
_PAIRED = {"-", "–", "‑", ":", "to", "vs", "vs.", "versus", "against"}
_QUOTES = {"'", '"'}


class Token(NamedTuple):
    start: int
    end: int
    word: str  # in lower case
    tags: Tags


def _scan(text: str) -> list[re.Match[str]]:
    return [match for match in _WORD.finditer(text.translate(_PLAIN)) if not match["skip"]]


@lru_cache(maxsize=16384)
def words_of(text: str) -> Words:
    return tuple(match[0].lower() for match in _scan(text))


def _index(phrases: Iterable[tuple[Words, Tags]]) -> Index:
    index: Index = defaultdict(list)
    for words, tags in sorted(phrases, key=lambda phrase: -len(phrase[0])):
        if words:
            index[words[0]].append((words, tags))
    return dict(index)


_LEXICON = _index(PHRASES.items())


@lru_cache(maxsize=4096)
def _spellings(name: str | None, key: str | None) -> tuple[Words, ...]:
    """What a feature may be called: its id, its name with or without glosses, in either number, or its sound."""
    whole, bare = words_of(name or ""), bare_name(name or "")
    forms = [whole, bare, words_of(key or "") if key and not key.isdigit() else ()]
    if bare:
        forms.append((*bare[:-1], bare[-1].removesuffix("s") if bare[-1].endswith("s") else bare[-1] + "s"))
    sounds = [word[1:-1] for word in whole if word[0] == "[" and len(word) > 2]
    if len(sounds) == 1 and "like" not in whole:
        forms += [(f"[{sounds[0]}]",), (f"/{sounds[0]}/",)]
    return tuple(forms)


def bare_name(name: str) -> Words:
    return words_of(_GLOSS.sub("", name))


def _item_phrases(lookup: EvidenceLookup) -> Iterator[tuple[Words, Tags]]:
    """The names in the evidence. Of two that are spelt alike, the earlier wins."""
    language, feature = lookup.evidence.get("language", {}), lookup.evidence.get("feature", {})
    for option, label in lookup.labels.items():
        for name in (option, label):
            if not name.isdigit() and not (lookup.polar and words_of(name) in PHRASES):
                yield words_of(name), {"value": option}
    yield words_of(language.get("name") or ""), {"target": True}
    names = [row.language["name"] for rows in lookup.rows.values() for row in rows]
    yield from ((words_of(name), {"name": name}) for name in names)
    yield from ((words_of(name.partition(" (")[0]), {"name": name}) for name in names if " (" in name)
    yield from ((words, {"it": True}) for words in _spellings(feature.get("name"), feature.get("id")))
    for position, anchor in enumerate(lookup.shown("anchors")):
        yield (f"a{position + 1}",), {"anchor": position}  # as the prompt numbers them
        yield from ((words, {"anchor": position}) for words in _spellings(anchor.get("name"), anchor.get("feature")))
    lineage = language.get("lineage") or []
    depths = (lineage.index(row["shared"]) if row.get("shared") in lineage else 0 for row in lookup.shown("family"))
    whole = min(depths, default=0)  # groups down to this depth hold every relative shown
    for depth, group in enumerate(lineage):
        yield words_of(group), {"hedge": "habit" if depth <= whole else "subset"}
    yield words_of(language.get("macroarea") or ""), {"hedge": "habit"}


def _longest(index: Index, words: Words, at: int) -> tuple[int, Tags]:
    for phrase, tags in index.get(words[at], ()):
        if words[at : at + len(phrase)] == phrase:
            return len(phrase), tags
    return 0, {}


def _tags_at(words: Words, at: int) -> Tags:
    return PHRASES.get(words[at : at + 1], {}) if at >= 0 else {"joint": "stop"}


def _is_name(tags: Tags, words: Words, at: int, capital: bool) -> bool:
    """Whether one word of the evidence is meant as such: languages are called Even and So, and values None or Small."""
    before, after = _tags_at(words, at - 1), _tags_at(words, at + 1)
    language = "name" in tags or "target" in tags
    if (words[at],) not in PHRASES:
        spelt_as_name = capital or len(words[at]) > 3 or not words[at].isascii()
        return spelt_as_name if language else "value" not in tags or "amount" not in after
    if capital and before.get("joint") != "stop":
        return True
    if language:
        return capital and ("verb" in after or after.get("joint") == "open")
    return at > 0 and (words[at - 1] in _QUOTES or words[at - 1] == "value")


def _unlisted(word: str, capital: bool, opens: bool) -> Tags:
    if re.fullmatch(r"[-+]?\d[\d,]*(\.\d+)?", word):
        return {"number": abs(float(word.replace(",", "")))}
    if "_" in word or word[0] in "[/":
        return {"unknown": True, "feature": True}
    return {"unknown": True, "capital": "opening" if opens else "inside"} if capital else {"unknown": True}


def _tag(text: str, lookup: EvidenceLookup) -> Iterator[Token]:
    matches, item, at = _scan(text), _index(_item_phrases(lookup)), 0
    words = tuple(match[0].lower() for match in matches)
    while at < len(words):
        spelt = matches[at][0]
        length, tags = _longest(_LEXICON, words, at)
        item_length, item_tags = _longest(item, words, at)
        if item_length >= max(length, 1) and (item_length > 1 or _is_name(item_tags, words, at, spelt[0].isupper())):
            length, tags = item_length, item_tags
        if not length:
            opens = _tags_at(words, at - 1).get("joint") == "stop"
            length, tags = 1, _unlisted(words[at], spelt[0].isupper() and not spelt.isupper(), opens)
        if words[at] not in _QUOTES or length > 1:
            yield Token(matches[at].start(), matches[at + length - 1].end(), " ".join(words[at : at + length]), tags)
        at += length


_EDGE = Token(0, 0, "", {"joint": "stop"})
_COUNTED = {"block", "noun", "place", "polar", "presence", "value", "missing", "shown"}


def _merge_numbers(tokens: list[Token]) -> Iterator[Token]:
    """Joins "35 km", "rank 2", "4-1" and "4/5" into one token each."""
    padded, at = [*tokens, _EDGE, _EDGE, _EDGE], 0
    while at < len(tokens):
        first, second, third, fourth = padded[at : at + 4]
        last, tags, length = first, first.tags, 1
        named = padded[at - 1].word == "value"
        if "number" in tags and "unit" in second.tags:
            last, tags, length = second, {"measure": (second.tags["unit"], tags["number"])}, 2
        elif "scale" in tags and ("number" in second.tags or ("number" in third.tags and second.word in {"=", "of"})):
            last, length = (second, 2) if "number" in second.tags else (third, 3)
            tags = {"measure": (tags["scale"], last.tags["number"])}
        elif "number" in tags and (second.word, third.word) == ("votes", "to") and "number" in fourth.tags:
            last, tags, length = fourth, {"pair": (tags["number"], fourth.tags["number"])}, 4
        elif "number" in tags and "number" in third.tags and "unit" not in fourth.tags and not named:
            both = (tags["number"], third.tags["number"])
            if second.word == "/" and both[0] <= both[1]:
                last, tags, length = third, {"count": both[0], "size": both[1]}, 3
            elif second.word == "/" or second.word in _PAIRED:
                last, tags, length = third, {"pair": both}, 3
        yield Token(first.start, last.end, first.word, tags) if length > 1 else first
        at += length


def _digit_is_value(before: Token, after: Token, beyond: Token) -> bool:
    """Tells "has 1" from "1 has", "1 of 5" and "1 yes"."""
    if before.tags.keys() & {"value", "counts", "only"} or before.tags.keys() == {"bound"}:
        return False
    if before.word in {"value", "label", "="} or after.word == "s" or "number" in before.tags:
        return True
    if after.word in {"of", "out of", "against"} or after.tags.get("verb") in {"have", "lack", "do"}:
        return False
    if after.word in {"is", "are", "for"} or after.tags.get("verb") == "lean":
        return not ("number" in beyond.tags or "polar" in beyond.tags or beyond.word in {"value", "to", "toward"})
    counts = "polar" in after.tags or "noun" in after.tags or ("block" in after.tags and "noun" in beyond.tags)
    return _COUNTED.isdisjoint(after.tags) or ("verb" in before.tags and not counts) or "place" in before.tags


def _no(before: Token, after: Token) -> Tags | None:
    """The tags of "no" in "no relative has it" and "has no tone". None where it is the value No."""
    if {"number", "count", "place"} & before.tags.keys() or before.word == "value":
        return None
    if "vote" in after.tags or "joint" in after.tags:
        return None
    if "shown" in after.tags and before.tags.get("verb") == "have":  # "has no recorded value"
        return {"missing": True}
    if {"block", "noun", "hedge"} & after.tags.keys() or after.word in {"close", "closely", "known", "listed"}:
        return {"amount": "none"}
    negates = {"it", "unknown", "anchor"} & after.tags.keys() or after.word in {"such", "support"}
    negates = negates or ("amount" in after.tags and before.tags.get("verb") == "have")  # "has no modal verbs"
    return {"not": True} if negates else None


def _in_context(token: Token, before: Token, after: Token, beyond: Token, lookup: EvidenceLookup) -> Tags:
    """The tags of a word that has several senses."""
    tags, word = token.tags, token.word
    if word == "no" and "polar" in tags and (other := _no(before, after)):
        return other
    if "polar" in tags and tags["polar"] in lookup.polar and "unknown" not in after.tags:
        return {"value": lookup.polar[tags["polar"]]}
    if "number" in tags and word in lookup.labels and _digit_is_value(before, after, beyond):
        return {"value": word}
    pronoun = word == "them" or (word in {"one", "any", "none"} and after.tags.keys() & {"joint", "echo"})
    if pronoun and before.tags.get("verb") in {"have", "lack"}:  # "lacks them", "has one too"
        return {"it": True, "not": True} if word == "none" else {"it": True}
    described = before.tags.keys() & {"place", "amount", "block"} and "noun" not in before.tags
    if word == "one" and (described or before.word in {"the", "this", "that"}):
        return tags if before.tags.get("amount") == "all but" else {"noun": "one"}
    if word in {"lack", "absence", "without"} and "block" in (beyond if after.word == "of" else after).tags:
        return {"missing": True}
    if word in {":", "="} and "value" in before.tags and "number" in after.tags:
        return {"counts": True}
    if word == "but" and "noun" in before.tags and "name" in after.tags:
        return {"joint": "except"}
    if word == "to" and "value" in before.tags and "number" in after.tags and "polar" in beyond.tags:
        return {"joint": "and"}  # "3 yes to 2 no"
    if word in {"attested", "found"} and "noun" in before.tags:
        return {"shown": True}
    if word == ":" and "conclude" in before.tags:
        return {}
    if "vote" in tags and "noun" in before.tags:
        return {"verb": "lean"}
    return tags


def tokenize(text: str, lookup: EvidenceLookup) -> list[Token]:
    tokens = [_EDGE, *_merge_numbers(list(_tag(text, lookup))), _EDGE, _EDGE]
    for at in range(1, len(tokens) - 2):
        token = tokens[at]
        if (tags := _in_context(token, tokens[at - 1], tokens[at + 1], tokens[at + 2], lookup)) is not token.tags:
            tokens[at] = token._replace(tags=tags)
    return tokens[1:-2]
