"""Rendered text is inert, hides no word, and keeps its offsets into the stored text."""

from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annolect.markup import render_text
from annolect.sentences import sentence_ranges

PIECES = [
    "**",
    "*",
    "_",
    "`",
    "```py\n",
    "\n",
    "\n\n",
    "\r\n",
    "- ",
    "1. ",
    "# ",
    "> ",
    "|",
    "|-|-|\n",
    "$",
    "$x^2$",
    r"\(y\)",
]
PIECES += [
    "word",
    " ",
    "é😀",
    "<script>",
    "&amp;",
    "[a](javascript:b)",
    "![i](http://x)",
    "[r]: u",
    "\\",
    "\0",
    "    ",
    "3",
]
SAFE = {
    "div",
    "span",
    "p",
    "h4",
    "blockquote",
    "pre",
    "code",
    "ul",
    "ol",
    "li",
    "em",
    "strong",
    "s",
    "table",
    "tr",
    "td",
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces, self.whole, self.at = set(), [], [], None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        assert not {"href", "src", "style"} & set(attributes)
        self.at = int(attributes["data-at"]) if "data-at" in attributes and "data-end" not in attributes else None
        if "data-end" in attributes:
            self.whole.append((int(attributes["data-at"]), int(attributes["data-end"])))
        if "data-language" in attributes:
            self.pieces.append((None, attributes["data-language"]))

    def handle_data(self, data):
        if self.at is not None:
            self.pieces.append((self.at, data))


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.integers(0, 5))
def test_each_piece_stands_at_its_offset_and_no_letter_is_lost(text, offset):
    page = Page(render_text(text, offset))
    assert all(tag in SAFE | {"br", "hr"} or tag.startswith("m") for tag in page.tags)
    assert all(text[at - offset :].startswith(piece) for at, piece in page.pieces if at is not None)
    shown = "".join([piece for _, piece in page.pieces] + [text[a - offset : b - offset] for a, b in page.whole])
    assert sum(map(str.isalpha, shown)) == sum(map(str.isalpha, text))


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("A **b** and `c`", {"strong", "code"}),
        ("| a | b |\n|---|---|\n| 1 | 2 |", {"table"}),
        (r"So $\frac{1}{2}$ and \[x^2\]", {"mfrac", "msup"}),
    ],
)
def test_markdown_and_mathematics_are_drawn(text, tags):
    assert tags <= Page(render_text(text)).tags


def test_the_opening_quotes_of_tokenised_text_are_no_code():
    drawn = render_text("` no ' , he said , and ` never ' , `` not '' `` now '' , but `code` is")
    assert drawn.count("<code>") == 1 and drawn.count("`") == 6


@pytest.mark.parametrize("text", ["It cost $5 and then $10.", "$5-$10", "2*3*4 = 24", "$12*2=$<<12*2=24>>24", "`$x$`"])
def test_prices_products_and_code_are_left_as_typed(text):
    assert not {"math", "em"} & Page(render_text(text)).tags


def test_a_formula_brings_no_link_or_tag():
    html = render_text(r"$\href{javascript:x}{y}\text{<img src=x>}$")
    assert "math" in Page(html).tags and "<img" not in html


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid 3.50 in the U.S. for it.", "Was it J. Doe?", "“Yes.”", "Then no.", "It ended."],
        ["1. First, add them.", "Then stop."],
        ["he left .", "she stayed ."],
        ["これは本です。", "あれも本です。"],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_ranges(text)] == sentences


@given(st.text("ab A.?\n 1。", max_size=40))
def test_sentences_hold_all_of_the_text_in_order(text):
    assert "".join("".join(text[a:b].split()) for a, b in sentence_ranges(text)) == "".join(text.split())
