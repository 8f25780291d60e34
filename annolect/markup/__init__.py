"""Markdown, code and mathematics in evidence and in models' text, as inert HTML that knows where each piece came from.

Every piece of text stands in `<span data-at="N">`, where N is its offset in the stored text, in code points. So a mark
that is made on the page is a stretch of the stored text. A piece that does not read as its source does, such as a
formula, also has `data-end`, and is marked whole. Links and images are shown as text, and HTML as it was typed.
"""

from annolect.markup.markdown import render_text

__all__ = ["render_text"]
