"""The types of question, by name. Each has a module here and a template in templates/work/questions/."""

from annolect.questions.base import Question
from annolect.questions.choice import Choice
from annolect.questions.multi import Multi
from annolect.questions.preference import Preference
from annolect.questions.scale import Scale
from annolect.questions.spans import Spans
from annolect.questions.text import Text
from annolect.questions.yesno import YesNo

TYPES: dict[str, type[Question]] = {kind.type: kind for kind in (YesNo, Choice, Scale, Multi, Text, Spans, Preference)}
