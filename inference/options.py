"""Which of an item's options a phrase names: "B", "**B. iron**", "(b)", "iron, as it conducts"."""

import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from functools import cached_property

from inference.prompts import Item, option_names

_WRAPPING = " \t\r\n\"'`*_$“”‘’"
_ENCLOSED = re.compile(
    r"\\(?:boxed|text\w*|math\w+)\s*\{(.*)\}|\\\((.*)\\\)|\\\[(.*)\\\]|\(([^()]*)\)|\[([^\[\]]*)\]|\[\[([^\[\]]*)\]\]"
)
_MAX_ENCLOSURES = 4
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?")
_LETTER = re.compile(r"[A-Za-z]")
_NOUN = re.compile(r"^(option|choice) ")
# "B. ", "B) " or "(B) ", as an item's text letters its options.
_LETTERING = re.compile(r"(?<!\S)\(?([A-Za-z])[.):]\s+")
_LETTERED = re.compile(r"[*_]*\(?([A-Za-z])[*_]*[.):][*_]*\s+(.+)")
# Where an option may end and a remark on it begin.
_REMARK = re.compile(
    r"[.,;:!][*_]*\s+|(?<=\))[*_]*\s+|\s+[-–—]\s+|—|\s+(?=\(|because |since |is (the )?(correct|right|best)\b)"
)
_ALTERNATIVE = re.compile(r"(?:\b(?:or|and|maybe|perhaps|possibly)\b|[/&])\s*", re.IGNORECASE)
_REASON = re.compile(r"\(?(because|since|as|which)\b", re.IGNORECASE)
_REMARK_CHARS = 200  # of a remark, searched for a second option


class Unusable(Exception):
    """Why a reply gives no answer."""


class Options:
    def __init__(self, item: Item) -> None:
        self.item, self.options = item, item["options"]

    def named(self, phrase: str) -> str | None:
        """The option that the whole phrase names. A looser spelling counts only where no stricter one fits."""
        if phrase in self.options:
            return phrase
        for form in _forms(phrase):
            if found := next(filter(None, (spellings.get(form) for spellings in self._spellings)), None):
                if len(found) > 1:
                    raise Unusable(f"The value {phrase[:60]!r} fits several options.")
                return next(iter(found))
        if lettered := _LETTERED.fullmatch(phrase.strip()):
            letter, option = self.named(lettered[1]), self._spellings[0].get(fold(lettered[2]), set())
            if len(option) == 1 and (letter is None or letter in option):
                return next(iter(option))
        return None

    def leading(self, phrase: str) -> tuple[str, str] | None:
        """The option that the phrase starts with, and the mark that follows it. None if it offers another as well."""
        if option := self.named(phrase):
            return option, ""
        option, mark, remark = self._split(phrase)
        return (option, mark) if option and not self._offers_another(option, mark, remark[:_REMARK_CHARS]) else None

    def is_letter(self, phrase: str) -> bool:
        """Whether the phrase starts with the letter of an option, as "B. Iron is a metal" does."""
        lettered = _LETTERED.match(phrase)
        return bool(lettered and self.named(lettered[1]))

    def _split(self, phrase: str) -> tuple[str | None, str, str]:
        for mark in reversed(list(_REMARK.finditer(phrase, 0, self._longest))):
            if option := self.named(phrase[: mark.start()].removesuffix(")")) or self.named(phrase[: mark.start()]):
                return option, mark[0].strip(_WRAPPING) or " ", phrase[mark.end() :]
        return None, "", ""

    def _offers_another(self, option: str, mark: str, remark: str) -> bool:
        """As in "A, C", "0 (Yes)", "B. wood" where B is iron, and "B. iron or C. glass"."""
        if _REASON.match(remark):
            return False
        if re.match(r"\W*(or|maybe|perhaps|possibly)\b", remark, re.IGNORECASE):
            return True
        sentence = re.split(r"(?<=\w\w)[.!?]\s", remark)[0]
        rivals = {self.named(sentence), None if mark in ".!" else self._split(sentence)[0]}
        for joint in _ALTERNATIVE.finditer(sentence):
            rest = sentence[joint.end() :]
            rivals.add(self.named(rest) or self._split(rest)[0])
        return bool(rivals - {None, option})

    @cached_property
    def _longest(self) -> int:
        """How far into a phrase an option can reach, with its letter and decoration."""
        return 40 + max(len(form) for spellings in self._spellings for form in spellings)

    @cached_property
    def _spellings(self) -> list[dict[str, set[str]]]:
        """The options by folded spelling, the strictest kind first: as they are, as numbers, and by other names."""
        own, numbers, others = (defaultdict[str, set[str]](set) for _ in range(3))
        for option in self.options:
            own[fold(option)].add(option)
            if _DECIMAL.fullmatch(option):
                numbers[_number(option)].add(option)
        for option, name in [*option_names(self.item).items(), *self._lettering(own)]:
            forms = [name, f"{option} ({name})"]
            if _LETTER.fullmatch(option):
                forms += [pattern.format(option, name) for pattern in ("{}. {}", "{}) {}", "({}) {}", "{} {}")]
            for form in forms:
                others[fold(form)].add(option)
        return [own, numbers, others]

    def _lettering(self, own: dict[str, set[str]]) -> list[tuple[str, str]]:
        """Options with their other names in the item's own text: "B. iron" names B as iron, or iron as B."""
        text = "\n".join(self.item.get(name) or "" for name in ("prompt", "question"))
        _, *parts = _LETTERING.split(text)
        names = []
        for letter, after in zip(parts[::2], parts[1::2], strict=True):
            wording = after.partition("\n")[0].strip(" ,;?")
            names += [(option, wording) for option in own.get(fold(letter), ())]
            names += [(option, letter) for option in own.get(fold(wording), ())]
        return names


def fold(text: str) -> str:
    """Without what does not tell two answers apart: case, spacing, emphasis, quotation marks and a full stop."""
    bare = unicodedata.normalize("NFC", text).strip(_WRAPPING).removesuffix(".").strip(_WRAPPING)
    return " ".join((bare or text).casefold().split())


def _number(text: str) -> str:
    return f"{Decimal(text).normalize():f}"


def _forms(phrase: str) -> list[str]:
    """The phrase folded, and then with each layer of brackets or LaTeX taken off."""
    forms = [fold(phrase)]
    for _ in range(_MAX_ENCLOSURES):
        enclosed = _ENCLOSED.fullmatch(forms[-1])
        inner = fold(enclosed[enclosed.lastindex or 0]) if enclosed else _NOUN.sub("", forms[-1]).removesuffix("!")
        if inner == forms[-1]:
            break
        forms.append(inner)
    if _DECIMAL.fullmatch(forms[-1]):
        forms.append(_number(forms[-1]))
    return forms
