"""Qualtrics, Google Forms and Microsoft Forms: a row per respondent, and a question for each item."""

import re
from collections.abc import Iterator
from hashlib import blake2b

from annolect.text import listed
from annotation.tables.cells import text
from annotation.tables.layouts.base import TEXTS, Head, Values
from annotation.tables.layouts.grids import Grid
from annotation.tables.layouts.likeness import share_values, stray_columns
from annotation.tables.messages import Message, option
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.columns import fold, require_column

# These match names as `fold` gives them.
TIMESTAMP = re.compile(
    r"timestamp|zeitstempel|horodateur|marcatemporal|carimbodedatahora|informazionicronologiche|tijdstempel"
    r"|tidsstämpel|sygnaturaczasowa|отметкавремени|タイムスタンプ|时间戳记|타임스탬프"
)
RESPONDENT = re.compile(
    r"(?:whatis|pleaseenter|enter)?(?:your)?(?:(?:full|user)?name|initials|email(?:address)?"
    r"|(?:prolific|participant|worker|rater|annotator|coder|student)(?:p?id|name)?)"
)
FORMS_OWN = re.compile(r"id|starttime|completiontime|lastmodifiedtime|(?:total)?(?:score|points)|quizfeedback")
QUIZ_COLUMN = re.compile(r".* \[(?:Score|Feedback)\]|(?:Points|Feedback) - .*", re.DOTALL)
QUALTRICS_OWN = re.compile(
    r"(?:start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|responseid|recipient\w+"
    r"|externalreference|location\w+|distributionchannel|userlanguage|qrecaptchascore|(?:study|session)id|sc[0-9]+"
)
QUALTRICS_ASIDE = re.compile(r"_DO(?:_|$)|(?:First|Last)[ _]Click|Page[ _]Submit|Click[ _]Count", re.IGNORECASE)
NO_RESPONSE = {"survey preview", "survey test", "spam", "offline survey preview", "1", "2", "8", "9", "12", "17"}


class Survey(Grid):
    def start(self, questions: dict[str, str], responses: Head, own_id: str) -> None:
        """`questions` is column -> wording, and `responses` the first rows that hold answers."""
        named = self.take_mapping("rater")
        about = [column for column, wording in questions.items() if RESPONDENT.fullmatch(fold(wording))]
        telling = (column for column in about if len(responses.distinct(column)) == len(responses.rows))
        self.rater = require_column(self.head.all_columns, named) if named else next(telling, own_id)
        if "item" in self.reading.mapping:
            columns = self.cell_columns("item", None)
        else:
            columns = [column for column in questions if column not in (*about, self.rater)]
            columns = self._without_free_text(columns, responses)
            self.refuse_strays(columns, "item", "an item's", responses)
        self.items = {column: questions.get(column, column) for column in columns}
        if not self.items:
            raise TableError("No column holds a question that was answered.")
        self.roles = ({self.rater: "rater"} if self.rater else {}) | dict.fromkeys(self.items, "items")
        self.unused = [column for column in self.head.all_columns if column not in self.roles]

    def _without_free_text(self, columns: list[str], responses: Head) -> list[str]:
        """A question is taken for free text if it is off the others' scale, and no two people answered it alike."""
        answers = {column: responses.distinct(column) for column in columns}
        strays = stray_columns(answers)
        free = [
            c
            for c in strays
            if len(answers[c]) == sum(map(bool, responses.cells(c))) or c == responses.fields.get("comment")
        ]
        if 2 * len(free) >= len(columns):
            free = []
        self.set_aside(free, "as answered in free text")
        return [column for column in columns if column not in free]

    def labels(self, row: Row) -> Iterator[Values]:
        rater = text(row.values.get(self.rater)) or f"row {row.number}"
        for column, wording in self.items.items():
            if text(label := row.values.get(column)):
                key = column if len(column) < 256 else blake2b(column.encode(), digest_size=8).hexdigest()
                yield {"item": key, "prompt": wording, "rater": rater, "label": label}


class Forms(Survey):
    name, title = "forms", "Google or Microsoft Forms: a row per rater, a question per item"

    @classmethod
    def fits(cls, head: Head) -> bool:
        is_google = bool(head.all_columns and TIMESTAMP.fullmatch(fold(head.all_columns[0])))
        if not is_google and not head.has("Start time", "Completion time"):
            return False
        named = {name for name, column in head.fields.items() if not FORMS_OWN.fullmatch(fold(column))}
        if "," in head.reading.mapping.get("item", ""):
            named.discard("item")
        if named & {"item", "label", "value", *TEXTS} or "," in head.reading.mapping.get("rater", ""):
            return False
        questions = _form_questions(head)
        if not share_values({column: head.distinct(column) for column in questions}):
            return False
        if is_google and len(head.rows) > len(questions) and all(map(str.isalpha, questions)):
            cause = f"The columns {listed(questions, 4)} could be a form's questions, or else raters. Say which "
            raise TableError(Message(cause, option("layout", "forms", "wide")))
        return True

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        # With no name, the time tells a respondent from those of another form, and stays if the rows are sorted.
        questions, time = _form_questions(head), head.column("Start time") or head.all_columns[0]
        own_id = time if len(head.distinct(time)) == len(head.rows) and time not in questions else ""
        self.start({column: column for column in questions}, head, own_id)

    def convert(self, row: Row) -> Iterator[Values]:
        return self.labels(row)


class Qualtrics(Survey):
    name, title = "qualtrics", "a row per rater, a question per item"

    @classmethod
    def fits(cls, head: Head) -> bool:
        return head.has("ResponseId") and any(map(head.has, ("StartDate", "EndDate", "RecordedDate")))

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.id, self.status = head.column("ResponseId"), head.column("Status")
        headers = [row.values for row in head.rows[:2] if self._is_header(row)]
        wordings = next((values for values in headers if "ImportId" not in text(values.get(self.id))), {})
        imports = next((values for values in headers if values is not wordings), {})
        questions = {
            column: text(wordings.get(column)) or column
            for column in head.columns
            if not QUALTRICS_OWN.fullmatch(fold(column))
            and not QUALTRICS_ASIDE.search(f"{column} {imports.get(column)}")
            and (not imports or "QID" in text(imports.get(column)) or RESPONDENT.fullmatch(fold(column)))
        }
        rows = [row for row in head.rows if not self._is_header(row) and not self._is_trial(row)]
        self.start(questions, Head(rows, head.reading, head.schema, head.account), self.id)

    def _is_header(self, row: Row) -> bool:
        """Below the columns' names stand the questions' wordings, and in CSV their ids."""
        cell = text(row.values.get(self.id))
        return "ImportId" in cell or fold(cell) == "responseid"

    def _is_trial(self, row: Row) -> bool:
        return text(row.values.get(self.status)).lower() in NO_RESPONSE

    def convert(self, row: Row) -> Iterator[Values]:
        if self._is_trial(row):
            self.left_out["response", "that Qualtrics marked as a preview, a test or spam"] += 1
        elif not self._is_header(row):
            yield from self.labels(row)


def _form_questions(head: Head) -> list[str]:
    own = (TIMESTAMP, FORMS_OWN)
    return [c for c in head.columns if not any(p.fullmatch(fold(c)) for p in own) and not QUIZ_COLUMN.fullmatch(c)]
