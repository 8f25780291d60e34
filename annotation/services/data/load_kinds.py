"""Reviews of a standard study may name kinds of fault that it does not list, as when they come from another study."""

from annolect.errors import UserError
from annolect.evidence import facts_of_line
from annolect.questions import DefinitionError, Questionnaire, questionnaire_from
from annolect.questions.toml import preset
from annolect.text import listed, loosely
from annotation.models import Study
from annotation.services.studies.questions import has_answers, with_fault_kinds
from annotation.tables.records.contents import Contents


def questions_for_load(study: Study, contents: Contents) -> Questionnaire:
    """The study's questions, with those kinds among the options."""
    kinds, standard = study.fault_kinds, preset("standard")
    if not (unknown := _unknown(contents, kinds)):
        return study.questionnaire
    is_new = study.questions == standard.definition and not (study.pk and has_answers(study, standard.by_key["kinds"]))
    if is_new and (block := facts_of_line(contents.first_evidence).structured):
        kinds = list(block.fault_kinds)
    try:
        return questionnaire_from(with_fault_kinds(study.questions, kinds + _unknown(contents, kinds)))
    except DefinitionError as error:
        cause = f"the kinds of fault {listed(unknown, 4)} cannot be added to the study's: its {error.cause}"
        raise UserError(f"Nothing was loaded: {cause}") from None


def _unknown(contents: Contents, kinds: list[str]) -> list[str]:
    known = {loosely(kind): kind for kind in kinds}
    return [kind for kind in contents.kinds if known.setdefault(loosely(kind), kind) == kind and kind not in kinds]
