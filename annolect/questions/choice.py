"""One of several options. A question that has none of its own takes those of each item."""

from typing import Any

from annolect.questions.base import Question, Ratings, Subject


class Choice(Question):
    type, title = "choice", "One of several options"
    settings = ("options", "hints", "fine")

    @property
    def asks_item(self) -> bool:
        return not self.options

    def choices(self, subject: Subject) -> list[tuple[Any, str]]:
        return [(option, str(option)) for option in self.options or subject.options]

    def condition(self, value: Any) -> Any:
        return str(value) if self.asks_item else super().condition(value)

    def ratings(self, answer: Any) -> Ratings:
        """Of the items' own options only the one chosen is known here. Every other counts 0."""
        return {answer: 1.0} if self.asks_item else super().ratings(answer)
