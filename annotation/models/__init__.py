from annotation.models import analyses, installation, jobs, knowledge, people, tokens
from annotation.models.answers import Label, Review, Revision, State
from annotation.models.items import Batch, Item, Kind
from annotation.models.judges import Judge, Judgement
from annotation.models.runs import Prediction, Run
from annotation.models.studies import Member, Role, Study

__all__ = [
    "Batch",
    "Item",
    "Judge",
    "Judgement",
    "Kind",
    "Label",
    "Member",
    "Prediction",
    "Review",
    "Revision",
    "Role",
    "Run",
    "State",
    "Study",
    "analyses",
    "installation",
    "jobs",
    "knowledge",
    "people",
    "tokens",
]
