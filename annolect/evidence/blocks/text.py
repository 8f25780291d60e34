"""Text, in Markdown with mathematics. Its parts are sentences, and any stretch of it can be cited, as START-END."""

import re
from collections.abc import Iterator
from functools import lru_cache

from markupsafe import Markup

from annolect.evidence.base import Block, Content, Part, Readers, required
from annolect.markup import render_text
from annolect.sentences import sentence_ranges

_STRETCH = re.compile(r"(0|[1-9][0-9]{0,8})-([1-9][0-9]{0,8})")


class TextBlock(Block):
    type = "text"
    keys = ("text",)

    @classmethod
    def checked(cls, given: Content, read: Readers) -> Content:
        # Not even trimmed, so that offsets from elsewhere stay true.
        return {"text": required(given, "text", str, "text")}

    def prompt_text(self) -> str:
        return self.content["text"]

    def parts(self) -> Iterator[Part]:
        return sentence_parts(self.content["text"], self.cite())

    def text_of(self, locator: str) -> str | None:
        return stretch_of(self.content["text"], locator)

    def html(self) -> Markup:
        return citable_text(self.content["text"], self.cite())


def sentence_parts(text: str, prefix: str) -> Iterator[Part]:
    return (Part(f"{prefix}{start}-{end}", text[start:end]) for start, end in sentence_ranges(text))


def stretch_of(text: str, locator: str) -> str | None:
    match = _STRETCH.fullmatch(locator)
    return text[int(match[1]) : int(match[2])] if match and int(match[1]) < int(match[2]) <= len(text) else None


@lru_cache(maxsize=64)
def citable_text(text: str, prefix: str) -> Markup:
    """The text drawn, with what evidence.js needs to cite it: what its citations start with, and its sentences."""
    sentences = " ".join([f"{start}-{end}" for start, end in sentence_ranges(text)])
    return Markup(f'<div data-text="{prefix}" data-sentences="{sentences}" dir="auto">{render_text(text)}</div>')


BLOCK = TextBlock
