import pytest

from tests.app.data.loads import load
from tests.app.data.own_questions import BETTER, ERROR, FAITHFUL, KIND, MARKS, OUTPUTS, TEXTS, WRONG, asking


@pytest.fixture
def own(db):
    study = asking(FAITHFUL, ERROR, KIND, MARKS, WRONG, BETTER)
    load(study, TEXTS, OUTPUTS)
    return study
