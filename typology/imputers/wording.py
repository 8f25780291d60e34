"""Sentences for rationales. Each count is made here, from the knowledge base that the method saw, so it is true.

They say that they are about the whole knowledge base, as an item's evidence shows only a few of its languages.
"""

from typology.imputers.base import Indexes, count_values
from typology.knowledge_base import BINARY, KnowledgeBase
from typology.record import YES_NO

SCOPE = "Across the whole knowledge base"


def value_name(kb: KnowledgeBase, feature: int, value: int) -> str:
    values = kb.features[feature].values
    return YES_NO[values[value]] if values == BINARY else f"“{values[value]}”"


def share(kb: KnowledgeBase, feature: int, value: int, languages: Indexes | slice, which: str) -> str:
    """A clause such as "the value is Yes in 7 of the 9 documented Bantu languages"; `which` holds "{languages}"."""
    counts = count_values(kb, feature, languages)
    noun = which.replace("{languages}", "language" if counts.sum() == 1 else "languages", 1)
    return f"the value is {value_name(kb, feature, value)} in {counts[value]:,} of {counts.sum():,} {noun}"


def overall(kb: KnowledgeBase, feature: int, value: int) -> str:
    if not count_values(kb, feature).any():
        return "No language in the knowledge base has a value for this feature, so this is a guess."
    return f"{SCOPE}, {share(kb, feature, value, slice(None), 'documented {languages}')}."
