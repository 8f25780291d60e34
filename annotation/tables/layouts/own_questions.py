"""Another tool's questions, as a study's own: by their names, or as the user maps them."""

from collections.abc import Mapping, Sequence

from annolect.text import listed
from annotation.tables.layouts.base import Layout, Values
from annotation.tables.messages import Message, option
from annotation.tables.rows import TableError
from annotation.tables.schema.columns import find_column
from annotation.tables.schema.fields import Field


class OwnQuestions:
    """It takes none of the standard study's, nor the one that is the label: layouts know those by many names."""

    def __init__(self, layout: Layout, names: Sequence[str], *, prefix: str = "", marks: Sequence[str] = ()) -> None:
        """`names` are the tool's questions. Those in `marks` ask for marked words."""
        self.layout, schema = layout, layout.head.schema
        self.has_labels = "label" in schema.read["label"]
        self.fields: dict[str, Field] = {}  # by the tool's name
        own = (
            [] if schema.is_standard else [f for part in ("label", "review") for f in schema.parts[part] if f.question]
        )
        free = {name.removeprefix(prefix): name for name in names if name not in layout.reading.ignore}
        for field in own:
            named = layout.reading.mapping.get(field.name, field.key).removeprefix(prefix)
            if not (found := find_column(list(free), named)):
                continue
            if field.name == "label" and self.has_labels:
                layout.map_by_default(label=free[found])
            else:
                layout.take_mapping(field.name)
                self.fields[free.pop(found)] = field
        spans = [field for field in own if field.question and field.question.type == "spans"]
        if len(spans) == len(marks) == 1 and spans[0] not in self.fields.values():
            self.fields[marks[0]] = spans[0]
        layout.roles |= {name: field.name for name, field in self.fields.items()}
        self.has_reviews = any(field.question and field.question.stage == "review" for field in self.fields.values())

    def choose_label(self, questions: Sequence[str], others: Sequence[str] = ()) -> str:
        """As `Layout.choose_question`, among those that are left. It is "" if the study has no place for one."""
        left = [name for name in questions if name not in self.fields]
        if self.has_labels:
            return self.layout.choose_question(left, others)
        if left and not self.fields:
            keys = [field.key for field in self.layout.head.schema.fields.values() if field.question]
            cause = f"The file's questions are {listed(left)}, and the study's are {listed(keys)}. Say which is which "
            raise TableError(Message(cause, option("mapping", "KEY=NAME")))
        if left:
            self.layout.unused += left
            self.layout.head.account.notices.append(f"Left out {listed(left)}, which the study does not ask.")
        return ""

    def answers(self, stage: str, given: Mapping[str, object]) -> Values:
        """From one person's answers, by the tool's names."""
        asked = (
            (name, field) for name, field in self.fields.items() if field.question and field.question.stage == stage
        )
        return {field.key: given.get(name) for name, field in asked}

    def runs(self, data: Values) -> Values:
        """What a review is about, from the task's own fields."""
        found = self.layout.head.recognise(list(data))
        return {
            "run": data.get(found.get("run") or found.get("model", "")),
            "other": data.get(find_column(list(data), "other") or ""),
        }
