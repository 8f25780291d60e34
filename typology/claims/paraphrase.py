"""Finds the feature asked about where a rationale names it in its own words.

A run of unlisted words is taken for the feature if it shares a word with the feature's name, shares no more with an
anchor's, and does not reverse the name's meaning: "final clusters" for "Consonant clusters at the end of syllables".
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from typology.claims.lexicon import PHRASES, Tags
from typology.claims.lookup import EvidenceLookup
from typology.claims.tokens import Token

_OPPOSITES = [  # spelt without a final s, as words are compared
    (set(one.split()), set(other.split()))
    for one, other in [
        ("before prenominal preverbal preposed precede", "after postnominal postverbal postposed follow"),
        ("prefix prefixe preposition", "suffix suffixe postposition"),
        ("initial start onset", "final end coda"),
        ("voiced", "voiceles"),
        ("rounded", "unrounded"),
        ("definite", "indefinite"),
        ("long", "short"),
        ("front", "back"),
        ("singular", "plural"),
    ]
]
# "Has plural marking" is no paraphrase of "Absence of plural marking".
_NEGATIVE_NAME = re.compile(r"^no |\b(non|none|absence|without|zero|deletion)\b", re.IGNORECASE)
_FIXED = {"joint", "name", "target", "anchor", "value", "block", "not", "measure", "count", "pair"}
_LINKS = {"of", "in", "on", "at", "for", "the", "a", "an", "as", "this"}


@lru_cache(maxsize=4096)
def _content(text: str) -> tuple[str, ...]:
    words = (word for word in re.findall(r"[^\W_]+", text.lower()) if PHRASES.get((word,)) != {} and word != "like")
    return tuple(word.removesuffix("s") for word in words)


def _shared(words: tuple[str, ...], name: tuple[str, ...]) -> int:
    return len({word[:5] for word in words} & {word[:5] for word in name})


def _reverses(words: tuple[str, ...], name: tuple[str, ...]) -> bool:
    said, named = set(words), set(name)
    for pair in _OPPOSITES:
        if any(said & one and named & other and not named & one for one, other in (pair, pair[::-1])):
            return True
    order = next((word for word in ("before", "after") if word in words[1:] and word in name), None)
    return bool(order and words[words.index(order) - 1] in name[name.index(order) + 1 :][:1])  # "verb before subject"


def _likeness(run: list[Token], lookup: EvidenceLookup) -> Tags | None:
    """The tags for words that name the feature; `loose` if they fit an anchor as well."""
    feature, words = lookup.evidence.get("feature", {}), _content(" ".join(token.word for token in run))
    name = _content(f"{feature.get('name', '')} {feature.get('id', '')}")
    anchors = (_content(f"{anchor.get('name', '')} {anchor.get('feature', '')}") for anchor in lookup.shown("anchors"))
    if not (shared := _shared(words, name)) or _reverses(words, name):
        return None
    rival = max((_shared(words, anchor) for anchor in anchors), default=0)
    return None if rival > shared else {"it": True, "loose": True} if rival == shared else {"it": True}


def _anchor_meant(run: list[Token], lookup: EvidenceLookup) -> Tags | None:
    """The tags for "reflexive" in "the reflexive anchor", if it fits one anchor only."""
    words = _content(" ".join(token.word for token in run))
    names = [_content(anchor.get("name") or "") for anchor in lookup.shown("anchors")]
    fits = [at for at, name in enumerate(names) if _shared(words, name)]
    whole = len(fits) == 1 and _shared(words, names[fits[0]]) == len(words)
    return {"anchor": fits[0]} if whole and not _reverses(words, names[fits[0]]) else None


def _runs(tokens: list[Token], name: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """Stretches of unlisted words. After "has" or "lacks" they take in listed words too: "has four vowel heights"."""
    start, end, after_verb = None, 0, None
    for at, token in enumerate([*tokens, Token(0, 0, "", {"joint": "stop"})]):
        free = token.tags.keys().isdisjoint(_FIXED)
        unlisted = "unknown" in token.tags and token.tags.get("capital") != "inside" and "feature" not in token.tags
        ours = free and after_verb is not None and bool(token.tags) and token.word.removesuffix("s") in name
        if unlisted or (ours and (start is not None or "verb" not in token.tags)):
            start, end = start if start is not None else at if after_verb is None else after_verb, at + 1
            continue
        if start is not None and token.word in _LINKS:
            continue
        if start is not None:
            yield start, end
            start = after_verb = None
        if (
            token.tags.get("verb") in {"have", "lack"}
            or token.word == "with"
            or (after_verb == at and "not" in token.tags)
        ):
            after_verb = at + 1
        elif not token.tags.keys() <= {"only", "number", "bound", "polar"}:
            after_verb = None


def mark_feature(tokens: list[Token], lookup: EvidenceLookup) -> list[Token]:
    """The tokens, with each paraphrase of a yes/no feature as one that is tagged `it`, or `anchor` for an anchor's."""
    name = lookup.evidence.get("feature", {}).get("name", "")
    if not lookup.polar or _NEGATIVE_NAME.search(name) or not any("unknown" in token.tags for token in tokens):
        return tokens
    marked, done = [], 0
    for start, end in _runs(tokens, _content(name)):
        meaning = _anchor_meant if end < len(tokens) and tokens[end].word == "anchor" else _likeness
        if tags := meaning(tokens[start:end], lookup):
            marked += [*tokens[done:start], Token(tokens[start].start, tokens[end - 1].end, "the feature", tags)]
            done = end
    return marked + tokens[done:]
