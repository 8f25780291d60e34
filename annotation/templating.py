"""The Jinja environment of the pages."""

from functools import cache, lru_cache
from typing import Any

from django.contrib.messages import get_messages
from django.templatetags.static import static
from django.urls import reverse
from django.utils.timesince import timesince
from jinja2 import Environment, pass_environment
from markupsafe import Markup

from annolect import __version__
from annolect.markup import render_text
from annolect.text import plural


def url(name: str, *args: object) -> str:
    return reverse(name, args=args)


@cache
def asset(path: str) -> str:
    return f"{static(path)}?v={__version__}"


@lru_cache(maxsize=64)
def markdown(text: str) -> Markup:
    """Markdown as HTML. Tags in the text stay text, and script links are dropped."""
    from markdown_it import MarkdownIt

    return Markup(MarkdownIt("js-default").render(text))


@pass_environment
def drawn_question(env: Environment, control: Any, legend: str) -> Markup:
    """A question that has no answer yet looks the same on one screen after another, so it is drawn once."""
    draw = _draw_question if control.stored is not None else _draw_unanswered_question
    return draw(env, control, legend)


def _draw_question(env: Environment, control: Any, legend: str) -> Markup:
    macros: Any = env.get_template(f"work/questions/{control.question.type}.html").module
    return macros.draw(control, legend)


_draw_unanswered_question = lru_cache(maxsize=512)(_draw_question)


def environment(**options: Any) -> Environment:
    env = Environment(trim_blocks=True, lstrip_blocks=True, **options)
    env.globals.update(url=url, static=asset, get_messages=get_messages, drawn_question=drawn_question)
    env.filters.update(markdown=markdown, plural=plural, number="{:,}".format, timesince=timesince)
    env.filters.update(drawn=render_text)
    return env
