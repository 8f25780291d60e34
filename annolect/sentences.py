"""Where a text's sentences and lines start and end, in code points.

Answers per step are stored by the step's number, so the same text must split in the same way in every later version.
That is why this is a small fixed rule, and no library's model.
"""

import re
from collections.abc import Iterator

Range = tuple[int, int]

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
# A full stop or its like, with any closing marks, before a space or, in scripts that have no spaces, at once.
_END = re.compile(r"""[.!?…؟।]["'”’)\]*_]{0,4}(?=\s+(\S))|[。！？][」』”）]?(?=\s*(\S))""")
_WORD_BEFORE = re.compile(r"[^\W_]*\Z")
_ABBREVIATIONS = frozenset(
    "mr mrs ms dr prof st jr sr vs no nos fig eq al inc ltd co mt gen sen rep gov approx cf".split()  # noqa: SIM905
)
_LONGEST_ABBREVIATION = 8


def line_ranges(text: str) -> list[Range]:
    """The lines that are not blank, without the spaces around them."""
    return [match.span() for match in _LINE.finditer(text)]


def sentence_ranges(text: str) -> list[Range]:
    """A sentence never runs over the end of a line."""
    return [sentence for start, end in line_ranges(text) for sentence in _sentences_in(text, start, end)]


def _sentences_in(text: str, start: int, end: int) -> Iterator[Range]:
    for match in _END.finditer(text, start, end):
        if match.start() > start and not _goes_on(text, start, match):
            yield start, match.end()
            start = match.start(match.lastindex or 0)
    yield start, end


def _goes_on(text: str, start: int, match: re.Match[str]) -> bool:
    """Whether the mark ends an abbreviation, an initial or a list's number, and not the sentence."""
    stop = match.start()
    word = _WORD_BEFORE.search(text, max(start, stop - _LONGEST_ABBREVIATION), stop)
    assert word
    if not word[0] and text[stop - 1] == " ":
        return False  # text that was tokenised has a space before its stops, and often no capitals
    if (match[1] or "").islower():
        return True
    if text[stop] != ".":
        return False
    is_initial = len(word[0]) == 1 and word[0].isalpha()
    is_number_of_list = word[0].isdigit() and word.start() == start
    is_answer = word[0].lower() == "no" and not (match[1] or "").isdigit()
    return is_initial or is_number_of_list or (word[0].lower() in _ABBREVIATIONS and not is_answer)
