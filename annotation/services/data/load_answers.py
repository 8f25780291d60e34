"""Checking a load's answers against the study's questions, and against the items and outputs that they are about."""

from collections.abc import Collection, Mapping
from typing import Any

from annolect.questions import AnswerError, Questionnaire
from annolect.text import quoted
from annotation.models import Judge, Kind
from annotation.services.data.load_outputs import Outputs
from annotation.tables.messages import Message, message_of, option
from annotation.tables.records.answers import AnswerReader
from annotation.tables.records.contents import Contents
from annotation.tables.records.recorder import Record


class AnswerCheck:
    def __init__(
        self, contents: Contents, questions: Questionnaire, kind: str, runs: Collection[str], checker: str
    ) -> None:
        """`kind` is that of new items, `runs` are the study's and the files', and `checker` names the study's."""
        self.contents, self.schema, self.questions = contents, contents.schema, questions
        self.kind, self.all_runs, self.checker = kind, runs, checker
        self.reader = AnswerReader(self.schema, questions, contents.recorder.scored)

    def read(self, part: str, record: Record, outputs: Outputs) -> bool:
        """Gives the record its answers as they are stored. False if it has a fault."""
        answer = record[part]
        # A study has only one checker, so the file's is the study's, whatever each is named.
        if answer.get("judge_kind") == Judge.Kind.CHECKER:
            answer["judge"] = self.checker or answer["judge"]
        try:
            if part == "label":
                self.reader.label(answer, outputs.options)
            elif part == "prediction":
                return "expected" not in answer or self._read_expected(record, outputs)
            elif prediction := self._find_outputs(record, answer, outputs):
                subject = outputs.subject(prediction, answer.get("planted", ""), "other" in answer)
                self.reader.review(part, answer, subject)
                if outputs.is_respaced(answer["run"]) and (key := self.reader.marked(answer["answers"])):
                    cause = "the file's rationale has other spaces or line ends than the study's, so marks would shift."
                    raise AnswerError(self.questions.by_key[key], cause)
            else:
                return False
        except AnswerError as error:
            name = next(one.name for one in self.schema.parts[part] if one.question and one.key == error.key)
            self.contents.fault(record, name, error.cause)
            return False
        return True

    def is_regular(self, outputs: Outputs) -> bool:
        """Whether their item is neither practice nor a check."""
        return (outputs.kind or outputs.bundle.item.get("item_kind", self.kind)) == Kind.REGULAR

    def _read_expected(self, record: Record, outputs: Outputs) -> bool:
        prediction = record["prediction"]
        try:
            if self.is_regular(outputs):
                cause = "is for practice items and attention checks. Load the items as such "
                raise ValueError(Message(cause, option("kind", "practice", "check")))
            subject, run = outputs.subject(prediction), prediction["run"]
            prediction["expected"] = self.reader.expected(prediction["expected"], subject, run, self.all_runs)
        except ValueError as error:
            self.contents.fault(record, "expected", message_of(error))
            return False
        return True

    def _find_outputs(self, record: Record, review: dict[str, Any], outputs: Outputs) -> Mapping[str, Any] | None:
        """The prediction of the review's or judgement's `run`, if that and any `other` are there."""
        if not review["run"] and len(self.all_runs) == 1:
            (review["run"],) = self.all_runs
        if not review["run"]:
            self.contents.fault(record, "run", Message("a review needs its run. Name it ", option("run", "NAME")))
            return None
        if review.get("other") == review["run"]:
            self.contents.fault(record, "other", "is the row's own run. A pair has the outputs of two runs.")
            return None
        if "other" in review and not self.questions.reviews_pairs:
            cause = "names a second run, but the study asks nothing about pairs. Leave it out "
            self.contents.fault(record, "other", Message(cause, option("mapping", "other=")))
            return None
        for name in ("run", "other"):
            if name in review and not outputs.find(review[name]):
                lacking = f"the run {quoted(review[name])} has no prediction on {quoted(outputs.bundle.key)}"
                self.contents.fault(record, name, f"{lacking} to review. Load it first.")
                return None
        return outputs.find(review["run"])
