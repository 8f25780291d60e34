"""From the Markdown parser's events to HTML."""

import re
from bisect import bisect_left
from functools import lru_cache
from html import escape
from typing import Any

from markupsafe import Markup

from annolect.markup.formulas import Formula, formulas_in

_MAY_BE_MARKED_UP = ("*", "_", "`", "|", "$", "\\", "#", "~~", "\n- ", "\n> ", "\n1. ")
# Headings rank below those of the page.
_TAGS = {
    **{"Paragraph": "p", "Heading": "h4", "BlockQuote": "blockquote", "CodeBlock": "pre", "HtmlBlock": "p"},
    **{"Item": "li", "Emphasis": "em", "Strong": "strong", "Strikethrough": "s"},
    **{"Table": "table", "TableHead": "tr", "TableRow": "tr", "TableCell": "td"},
}
# In 2*3*4, a star is no emphasis.
_LITERAL_STAR = re.compile(r"\*(?<=[\d)]\*)(?=[\d(])")
# Tokenised news opens a quotation with backticks that stand alone: he said ` no ' . They open no code.
_OPENING_QUOTE = re.compile(r"(?<!\S)``?(?= )")
_LINE = re.compile(r"[^\r\0]+")  # a browser would drop these two characters, and so shift the offsets
_LETTER = re.compile(r"[^\W\d_]")
_CONTINUATION = re.compile(rb"[\x80-\xbf]")
_MASK = "x"


@lru_cache(maxsize=256)
def render_text(text: str, offset: int = 0) -> Markup:
    """`offset` is where this text starts in a longer one. Text that Markdown would hide a word of is shown plain."""
    if any(sign in text for sign in _MAY_BE_MARKED_UP) or text.startswith(("- ", "> ", "1. ")):
        writer = _Writer(text, offset)
        if html := writer.html():
            return Markup(f'<div class="prose">{html}</div>')
    return Markup(f'<div class="prose plain">{_located(text, offset)}</div>')


def _located(text: str, at: int) -> str:
    if text and "\r" not in text and "\0" not in text:
        return f'<span data-at="{at}">{escape(text, False)}</span>'
    return "".join(
        f'<span data-at="{at + part.start()}">{escape(part[0], False)}</span>' for part in _LINE.finditer(text)
    )


class _Writer:
    def __init__(self, text: str, offset: int) -> None:
        self.text, self.offset = text, offset
        self.formulas = formulas_in(text)
        self.starts = [formula.start for formula in self.formulas]
        self.parts: list[str] = []
        self.closers: list[str] = []
        self.shown_until = 0  # all letters before this offset are on the page
        self.hides_words = False

    def html(self) -> str:
        import pyromark

        source = self._masked()
        options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
        # The parser counts bytes, so each offset goes back by the continuation bytes of UTF-8 before it.
        continuations = [found.start() for found in _CONTINUATION.finditer(source.encode())]
        for event, place in pyromark.events_with_range(source, options=options):
            start, end = place["start"], place["end"]
            if continuations:
                start, end = start - bisect_left(continuations, start), end - bisect_left(continuations, end)
            self._event(event, start, end)
        self._passed(len(self.text), len(self.text))
        return "" if self.hides_words else "".join(self.parts)

    def _masked(self) -> str:
        """Of the same length, with letters in place of all that must not be read as Markdown."""
        pieces, last = [], 0
        for formula in self.formulas:
            pieces += [self.text[last : formula.start], _MASK * (formula.end - formula.start)]
            last = formula.end
        masked = _LITERAL_STAR.sub(_MASK, "".join([*pieces, self.text[last:]]))
        masked = _OPENING_QUOTE.sub(lambda ticks: _MASK * len(ticks[0]), masked)
        # Without its opening sign, a link, an image, a tag or an entity is plain text.
        return re.sub(r"[\[<&\0\ud800-\udfff]", ";", masked)

    def _event(self, event: Any, start: int, end: int) -> None:
        if isinstance(event, str):
            self.parts.append("<hr>" if event == "Rule" else "<br>")
        elif "Text" in event:
            self._text(start, end)
        elif "Start" in event:
            self._open(*_named(event["Start"]), start)
        elif "End" in event:
            self.parts.append(self.closers.pop())
        elif "Code" in event:
            ticks = len(self.text[start:end]) - len(self.text[start:end].lstrip("`"))
            self.parts.append("<code>")
            self._text(start + ticks, end - ticks)
            self.parts.append("</code>")

    def _open(self, name: str, detail: Any, start: int) -> None:
        tag, attributes = _TAGS.get(name, "span"), ""
        if name == "List":
            tag = "ul" if detail is None else "ol"
        elif name == "Item" and (number := re.match(r"\s*(\d{1,9})", self.text[start : start + 16])):
            attributes = f' value="{int(number[1])}"'  # as written, since a wrong number may be the fault
        elif name == "TableHead":
            attributes = ' class="head"'
        elif name == "CodeBlock" and isinstance(detail, dict):
            language = detail["Fenced"]
            attributes = f' data-language="{escape(language)}"' if language else ""
            self._passed(start, max(self.text.find(language, start), start) + len(language))
        self.parts.append(f"<{tag}{attributes}>")
        self.closers.append(f"</{tag}>")

    def _text(self, start: int, end: int) -> None:
        self._passed(start, end)
        within = self.formulas and self.formulas[bisect_left(self.starts, start) : bisect_left(self.starts, end)]
        for formula in within:
            self.parts += [_located(self.text[start : formula.start], self.offset + start), self._formula(formula)]
            start = formula.end
        self.parts.append(_located(self.text[start:end], self.offset + start))

    def _formula(self, formula: Formula) -> str:
        start, end = self.offset + formula.start, self.offset + formula.end
        return f'<span data-at="{start}" data-end="{end}">{formula.html}</span>'

    def _passed(self, start: int, end: int) -> None:
        """Note that this stretch is shown, and whether a word before it was not."""
        if _LETTER.search(self.text, self.shown_until, start):
            self.hides_words = True
        if end > self.shown_until:
            self.shown_until = end


def _named(event: Any) -> tuple[str, Any]:
    """The parser gives a name alone, or a mapping of one name to its details."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))
