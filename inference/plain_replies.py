"""The answer in a reply that is prose, not JSON.

A reply states an answer by announcing it ("Answer: B", "\\boxed{B}"), by opening with it, or by giving it a line of
its own. Its statements must agree, unless the last one is called final. An option that is merely mentioned is none.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from inference.options import Options, Unusable, fold

_MAX_STATEMENTS = 200
_ANNOUNCEMENT = re.compile(
    r"\b(?P<final>final )?(?:answer|(?:correct|best|right) (?:option|choice))"
    r"(?:(?: (?:is|would be|should be|must be)\b)?[*_ ]{0,6}(?P<colon>[:：])| (?:is|would be|should be|must be)\b)"
    r"(?:[*_]+(?=\s))?\s*"
    r"|^[#*_ ]*(?P<heading>(?:final )?answer)[*_ ]*\n\s*|(?P<tag><answer>)\s*"
    r"|^[#*_ ]*answer[*_]* [-–—] "
    # Only as the reply's last words, since earlier on it may be a step of the working.
    r"|\bI(?: would| will|'d|'ll)? (?:choose|pick|select|go with) (?=[^\n.]{1,80}\.?[*_]{0,2}\s{0,9}\Z)",
    re.IGNORECASE | re.MULTILINE,
)
_BOXED = re.compile(r"\\boxed\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
# LaTeX's fonts and spaces, as in "\textbf{(B)}\ 12".
_TYPESETTING = re.compile(r"\\(?:text|math)[a-z]{0,8} ?\{([^{}]*)\}|\\[ ,;:]|~")
_LINE = re.compile(r"^[ \t]*(?!```)(?:[-•*#>]+[ \t]+)?(\S.*)", re.MULTILINE)
_LINE_END = re.compile(r"\n|</answer>|\Z")
# Words before an announcement, in its clause, that keep it from being one: "if the answer is A", "a wrong answer: C".
_SUPPOSING = re.compile(
    r"(\b(if|whether|unless|suppos\w+|assum\w+|might|may|could|maybe|perhaps|doubt|not|wrong|incorrect)\b|n't\b)"
    r"[^.,;:!?\n]*\Z",
    re.IGNORECASE,
)
_SECOND_THOUGHTS = re.compile(
    r"(?:^|[.,!?…—]\s*)[*_(]*(?:but |no, |oh,? )?"
    r"(?:wait\b|actually\b|correction\b|hold on|hmm|oops|sorry|on (?:reflection|second thought)|scratch that)"
    r"|\b(?:I was wrong|I meant?|my mistake|(?:that|this)(?: is|'s| was) (?:wrong|incorrect)|let me reconsider)\b",
    re.IGNORECASE | re.MULTILINE,
)
_YES_NO = {"yes", "no", "true", "false"}


class _Statement(NamedTuple):
    at: int
    value: str | None  # None where something else is announced as the answer
    final: bool = False


def plain_answer(text: str, options: Options) -> str:
    announced = list(_announced(text, options))
    unannounced = _unannounced(text, options, after=min((each.at for each in announced), default=len(text)))
    if announced and len({statement.value for statement in unannounced}) > 1:
        unannounced = []  # the reply goes through the options one by one, and says which is its answer
    statements = sorted(announced + unannounced, key=lambda statement: statement.at)
    if final := [statement for statement in statements if statement.final]:
        statements = statements[statements.index(final[0]) :]
    values = {statement.value for statement in statements}
    if len(values) > 1:
        raise Unusable("The reply gives more than one value.")
    if not statements or (value := statements[-1].value) is None:
        raise Unusable("The reply does not give one of the options as its answer.")
    if any(fold(words[0]) not in fold(value) for words in _SECOND_THOUGHTS.finditer(text, statements[-1].at + 1)):
        raise Unusable("The reply takes its answer back, and gives no other.")
    return value


def _announced(text: str, options: Options) -> Iterator[_Statement]:
    for box in _BOXED.finditer(text):
        # Working may be boxed too, so a box that holds no option is passed over.
        if found := options.leading(box[1]) or options.leading(_TYPESETTING.sub(r"\1 ", box[1]).strip()):
            yield _Statement(box.start(), found[0], final=True)
    for count, words in enumerate(_ANNOUNCEMENT.finditer(text)):
        if count > _MAX_STATEMENTS:
            raise Unusable("The reply announces too many answers.")
        end = _LINE_END.search(text, words.end())
        phrase = text[words.end() : end.start() if end else None]
        if _SUPPOSING.search(text[max(words.start() - 80, 0) : words.start()]) or _is_only_the_box(phrase):
            continue
        found, final = options.leading(phrase), bool(words["final"] or "final" in (words["heading"] or "").lower())
        # "The answer is based on ..." announces nothing, while "Answer: none of these" and "the answer is not A" do.
        if found or final or words["colon"] or words["tag"] or re.match(r"not\b", phrase):
            yield _Statement(words.end() - 1, found and found[0], final)


def _is_only_the_box(phrase: str) -> bool:
    """Whether an announcement leaves the answer to a box, on its own line or the next."""
    return bool(re.match(r"[\s$*\\(\[]*(\\boxed|\Z)", phrase))


def _unannounced(text: str, options: Options, *, after: int) -> list[_Statement]:
    """The opening line if it starts with an answer, and the lines that are nothing but an option.

    `after` is where the first announcement stands.
    """
    lines = list(_LINE.finditer(text))
    named = [_Statement(line.start(), value) for line in lines if (value := options.named(line[1]))]
    if not lines or (named and named[0].at == lines[0].start()):
        return named
    if opening := _opening(lines[0][1], options):
        lettered = (line for line in lines[1:] if options.is_letter(line[1]) and options.is_letter(lines[0][1]))
        others = [_Statement(line.start(), found[0]) for line in lettered if (found := options.leading(line[1]))]
        return [_Statement(lines[0].start(), opening), *named, *others]
    # After prose, a lone option is the answer only as the last line, following a finished sentence.
    concludes = named and named[-1].at == lines[-1].start() and lines[-2][1].rstrip(" \r*").endswith((".", "!"))
    return named if concludes else [statement for statement in named if statement.at > after]


def _opening(line: str, options: Options) -> str | None:
    """Prose may well start with an option ("Wood, glass and wool are not metals", "1. First"), so this is strict."""
    if not (found := options.leading(line)):
        return None
    option, mark = found
    first = fold(re.split(r"[.,;:!—]|\s", line)[0])
    if first in _YES_NO or (mark in ".! " and not option.replace(".", "").isdigit() and not options.is_letter(line)):
        return option
    # "B. iron" is an answer, and "A. Wood is no metal" is not.
    return option if options.is_letter(line) and not re.search(r"\b(not?|incorrect|wrong)\b|n't\b", line) else None
