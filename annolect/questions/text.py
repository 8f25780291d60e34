"""Free text."""

from typing import Any

from annolect.questions.base import Question, Ratings, Subject

LONGEST = 5000


class Text(Question):
    type, title = "text", "Free text"
    can_be_condition = False

    def clean(self, value: Any, subject: Subject) -> str:
        if isinstance(value, list | dict) or len(text := str(value)) > LONGEST or "\0" in text:
            raise ValueError(f"must be plain text of at most {LONGEST:,} characters.")
        return text.replace("\r\n", "\n").strip()

    def matches(self, answer: Any, expected: Any) -> bool:
        return str(answer).casefold() == str(expected).casefold()

    def ratings(self, answer: Any) -> Ratings:
        return {}

    def json_schema(self, subject: Subject) -> dict[str, Any]:
        return {"type": "string"}
