"""Any of several options, stored as a list in the options' order."""

from collections.abc import Sequence
from typing import Any

from annolect.questions.base import Question, Ratings, Subject, as_list, option_named


class Multi(Question):
    type, title, cell_type = "multi", "Any of several options", list
    settings = ("options", "hints")
    fewest_options, is_list = 1, True

    def from_form(self, values: Sequence[str]) -> Any:
        """The box for none of the options sends an empty list, which an unanswered question does not."""
        return [value for value in values if value != "[]"] if values else None

    def clean(self, value: Any, subject: Subject) -> list[Any]:
        chosen = {option_named(entry, self.options) for entry in self._entries(value) if str(entry).strip()}
        return [option for option in self.options if option in chosen]

    def _entries(self, value: Any) -> list[Any]:
        """From a list, or from one text with a line, bar, semicolon or comma between the options."""
        if isinstance(value, int | float) or value in self.options:
            return [value]
        if isinstance(value, str) and not value.lstrip().startswith("["):
            return value.split(next((mark for mark in "\n|;" if mark in value), ","))
        return as_list(value, '["a", "b"]')

    def condition(self, value: Any) -> Any:
        return option_named(value, self.options)

    def meets(self, answer: Any, wanted: Sequence[Any]) -> bool:
        return any(option in wanted for option in answer or ())

    def in_words(self, answer: Any, subject: Subject) -> str:
        return "; ".join(answer) or "None"

    def ratings(self, answer: Any) -> Ratings:
        return {str(option): float(option in answer) for option in self.options}

    def json_schema(self, subject: Subject) -> dict[str, Any]:
        return {"type": "array", "items": super().json_schema(subject)}
