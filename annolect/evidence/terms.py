"""A text's words and numbers, spelled so that the forms of one word or number are the same term."""

import re
import unicodedata
from functools import lru_cache

NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
NUMBER_WORDS = tuple(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "  # noqa: SIM905
    "seventeen eighteen nineteen twenty".split()
)
ORDINAL_WORDS = tuple("zeroth first second third fourth fifth sixth seventh eighth ninth tenth".split())  # noqa: SIM905
_DIGITS = {word: str(value) for words in (NUMBER_WORDS, ORDINAL_WORDS) for value, word in enumerate(words)}
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese, in which each character is a term
_MARKS = "\u0900-\u0963\u0970-\u0dff"  # Indic vowel signs are part of a word, but no letters
_TOKEN = re.compile(rf"https?://\S+|({NUMBER}|[{_UNSPACED}]|[a-z]+(?![^\W\d_])|(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])+)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|ied|ies|ed|es|ly|e|y|(?<!s)s)$")
_STEM = 6  # letters
_COMMON = frozenset(
    "a an the and or but of in on at to for from by with as is are was were be been being has have had it its this "  # noqa: SIM905
    "that these those he she they his her their him them who which s will would also than then there into "
    "st nd rd th".split()
)


def terms_of(text: str) -> list[str]:
    """In order, without web addresses and the commonest English words."""
    return [term for token in _TOKEN.findall(folded(text)) if (term := _term(token))]


def folded(text: str) -> str:
    """In lower case, and without accents."""
    return text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text)).casefold()


def number_term(written: str) -> str:
    """One spelling for 1,200.50 and 1200.5, or for 07 and 7."""
    whole, _, fraction = written.replace(",", "").partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".removesuffix(".")


@lru_cache(maxsize=20_000)
def _term(token: str) -> str:
    if token[:1].isdigit():
        return number_term(token)
    if token in _COMMON:
        return ""
    return _DIGITS.get(token) or _ENDING.sub("", token[: _STEM + 10])[:_STEM]
