"""Questions as TOML text, and the presets, which are TOML files beside this one."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from annolect.errors import UserError
from annolect.questions.definition import STAGES, DefinitionError, questionnaire_from
from annolect.questions.questionnaire import Questionnaire
from annolect.text import quoted

LONGEST = 200_000  # characters
PRESETS = {
    "standard": "Label blind with a confidence, then say whether the rationale contradicts the evidence",
    "spans": "Error spans: mark the faulty words of each output, each with its kind",
    "steps": "Step by step: judge each step of a chain of reasoning",
    "scales": "Rating scales: rate each output from 1 to 5 in several respects",
    "pairwise": "Pairwise: choose the better of two runs' outputs",
    "reliance": "Reliance: answer blind, read the rationale, and answer again",
    "labels": "Labels alone: answer each item with a confidence, and review nothing",
}


def questionnaire_read(text: str) -> Questionnaire:
    """Raises DefinitionError, with the line."""
    if len(text) > LONGEST:
        raise DefinitionError(f"The questions are longer than the limit of {LONGEST:,} characters.")
    try:
        definition = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause, _, place = str(error).partition(" (at ")
        line = int(found[1]) if (found := re.match(r"line (\d+)", place)) else text.count("\n") + 1
        curly = " Use straight quotation marks." if re.search("[“”‘’]", text.split("\n")[line - 1]) else ""
        raise DefinitionError(f"This is not valid TOML: {cause}.{curly}", line=line) from None
    with lines_named(text):
        return questionnaire_from(definition)


@contextmanager
def lines_named(text: str) -> Iterator[None]:
    """Gives a DefinitionError about the questions in this text its line."""
    try:
        yield
    except DefinitionError as error:
        line = error.line or _line_of(text, error)
        raise DefinitionError(error.cause, error.stage, error.index, error.setting, line) from None


def _line_of(text: str, error: DefinitionError) -> int:
    """The line of the setting, or else of its question's header; 0 if neither is found."""
    lines, first, last = text.split("\n"), 0, None
    if error.index is not None:
        headers = [number for number, line in enumerate(lines) if re.match(r"\s*\[\[", line)]
        own = [number for number in headers if error.stage in lines[number].partition("]")[0]]
        if error.index >= len(own):
            return 0
        first = own[error.index]
        last = next((number for number in headers if number > first), None)
    setting = re.compile(rf"""\s*\[*(?:\w+\.)?["']?{re.escape(error.setting)}["']?\s*[=.\]]""")
    found = (
        number for number, line in enumerate(lines[first:last], first + 1) if error.setting and setting.match(line)
    )
    return next(found, 0 if error.index is None else first + 1)


def questionnaire_written(definition: Mapping[str, Any]) -> str:
    import tomlkit

    def line(name: str, value: Any) -> str:
        written = tomlkit.inline_table() if isinstance(value, Mapping) else tomlkit.item(value)
        if isinstance(value, Mapping):
            written.update(value)
        return f"{name} = {written.as_string()}\n"

    parts = [line("steps", definition["steps"])] if "steps" in definition else []
    for stage in STAGES:
        for entry in definition.get(stage, ()):
            # A database may give the settings back in any order.
            names = sorted(entry, key=_ORDER.index)
            parts.append(f"[[{stage}]]\n" + "".join(line(name, entry[name]) for name in names))
    return "\n".join(parts)


_ORDER = [
    "key",
    "type",
    "text",
    "help",
    "per",
    "options",
    "captions",
    "hints",
    "fine",
    "harmless",
    "cites",
    "show_if",
    "optional",
]


@cache
def preset(name: str) -> Questionnaire:
    if name not in PRESETS:
        raise UserError(f"There is no preset {quoted(name)}. The presets are: {', '.join(PRESETS)}.")
    return questionnaire_read((Path(__file__).with_name("presets") / f"{name}.toml").read_text("utf-8"))
