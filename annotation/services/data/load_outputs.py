"""The outputs on one item that a load's reviews, judgements and expected answers are about."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import orjson

from annolect.evidence import Facts, facts_of, facts_of_line
from annolect.questions import Questionnaire, Subject
from annolect.questions.steps import steps_of
from annotation.models import Item
from annotation.tables.cells import text
from annotation.tables.records.contents import Bundle

Stored = dict[tuple[Any, ...], dict[str, Any]]  # (part, item's id, who...) -> the stored row


class Outputs:
    def __init__(
        self, questions: Questionnaire, bundle: Bundle, item: Mapping[str, Any] | None, stored: Stored
    ) -> None:
        """`item` is the stored one, if there is one."""
        self.questions, self.bundle, self.stored = questions, bundle, stored
        self.item_id = item["pk"] if item else None
        self.options: Sequence[str] = bundle.item.get("options") or (item["options"] if item else ())
        self.kind: str = item["kind"] if item else ""
        self.replaced: set[str] = set()  # runs whose stored prediction gives way to the file's

    def find(self, run: str) -> Mapping[str, Any] | None:
        """The run's prediction as it will stand after the load."""
        in_file = self.bundle.answers.get("prediction", {}).get((run,), {}).get("prediction")
        return in_file if run in self.replaced else self.stored.get(("prediction", self.item_id, run)) or in_file

    def is_respaced(self, run: str) -> bool:
        """Whether the files give a rationale that is not, to the character, the one that stays."""
        given = self.bundle.answers.get("prediction", {}).get((run,), {}).get("prediction", {}).get("rationale")
        stays = given and (self.find(run) or {}).get("rationale", "")
        return given != stays and text(given) == text(stays)

    def subject(self, prediction: Mapping[str, Any], planted: str = "", is_pair: bool = False) -> Subject:
        rationale = planted or prediction.get("rationale", "")
        has_steps = self.questions.has_steps and not is_pair
        steps = len(steps_of(rationale, prediction.get("steps"), self.questions.split)) if has_steps else 0
        return Subject(self.options, rationale, steps, is_pair, self._can_cite)

    def _can_cite(self, citation: str) -> bool:
        return self._facts.has(citation)

    @cached_property
    def _facts(self) -> Facts:
        if self.item_id:
            return facts_of(Item.objects.get(pk=self.item_id))
        item = self.bundle.item
        return facts_of_line(item | {"evidence": orjson.loads(str(item.get("evidence", "null")))})
