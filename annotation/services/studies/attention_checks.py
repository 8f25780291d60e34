"""Whether a study's attention checks are of the kind that Prolific accepts."""

from annolect.text import plural
from annotation.models import Kind, Study


def prolific_notice(study: Study) -> str:
    """Prolific accepts a check only if it tells people what to answer, so one that never names its answer is none."""
    checks = study.items.visible().filter(kind=Kind.CHECK).exclude(gold=None).values_list("gold", "question", "prompt")
    silent = sum(str(gold).casefold() not in f"{question} {prompt}".casefold() for gold, question, prompt in checks)
    if not silent:
        return ""
    return (
        f"The study has {plural(silent, 'attention check')} whose text does not name the answer to give. Prolific lets "
        "you reject someone only over checks that are explicit instructions, such as “Choose Yes for this item”."
    )
