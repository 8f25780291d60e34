"""From an item to the text that a model is sent. Light, as the annotation page shows that text.

A template is text with `{{ name }}` placeholders and no logic, so a user's template can run nothing and can reach only
the values in PLACEHOLDERS: never an item's gold, id or meta. An item's system text is folded into the one user turn,
because some chat templates (Gemma's) refuse a system role.
"""

import random
import re
from collections.abc import Callable, Mapping
from typing import Any

from annolect.errors import UserError
from typology.record import CONFIGURATIONS, restrict

Item = Mapping[str, Any]

MAX_TEMPLATE_CHARS = 20_000
MAX_PLACEHOLDER_USES = 50
PLACEHOLDERS = {
    "question": "the item's text and its question",
    "options": "the options, separated by semicolons",
    "evidence": "the facts, limited to the run's evidence configuration",
    "system": "the item's system text",
    "language": "the name of the language asked about",
    "feature": "the name of the feature asked about",
}
_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")

_REPLY = (
    'Reply with JSON only: {"rationale": two sentences at most, citing only what is shown, '
    '"value": one of the options, "confidence": "low", "medium" or "high"}.'
)
# What every item shares comes first, so that servers can reuse it from their prefix cache.
EVIDENCE_TEMPLATE = f"""\
Predict a feature of a language. Weigh all the evidence: a few close neighbours can outweigh many distant ones, \
and the minority value may be right.
{_REPLY}

{{{{ system }}}}

{{{{ evidence }}}}

{{{{ question }}}}
Options: {{{{ options }}}}"""
TEXT_TEMPLATE = f"{_REPLY}\n\n{{{{ system }}}}\n\n{{{{ question }}}}\n\nOptions: {{{{ options }}}}"
# The zero-shot wording of the WALS metalinguistic benchmark.
ANSWER_ONLY_TEMPLATE = (
    "{{ system }}\n\n{{ evidence }}\n\n"
    "{{ question }} The options are {{ options }}. Answer with one of the options only. Do not explain."
)


def default_template(item: Item, *, answer_only: bool = False) -> str:
    if answer_only:
        return ANSWER_ONLY_TEMPLATE
    return EVIDENCE_TEMPLATE if item.get("evidence") else TEXT_TEMPLATE


def check_template(template: str) -> None:
    """Refuse a template that is too big, names something it cannot have, or would be the same for every item."""
    names = [name.strip() for name in _PLACEHOLDER.findall(template[:MAX_TEMPLATE_CHARS])]
    if len(template) > MAX_TEMPLATE_CHARS or len(names) > MAX_PLACEHOLDER_USES:
        raise UserError(
            f"A template may have {MAX_TEMPLATE_CHARS:,} characters and {MAX_PLACEHOLDER_USES} placeholders."
        )
    offered = ", ".join(f"{{{{ {name} }}}}" for name in PLACEHOLDERS)
    for name in names:
        if name not in PLACEHOLDERS:
            raise UserError(f"The template cannot use {{{{ {name[:40]} }}}}. It can use {offered}.")
    if not names:
        raise UserError(f"The template shows nothing of the item. Use some of {offered}.")


def option_names(item: Item) -> dict[str, str]:
    """What the evidence calls each option, such as "Yes" for "1"; empty where options name themselves."""
    names = (item.get("evidence") or {}).get("feature", {}).get("values", {})
    return {option: names[option] for option in item["options"] if names.get(option, option) != option}


def shown_options(item: Item, shuffle_seed: int | None = None) -> list[str]:
    """The options in the order that the model sees; with a seed, each item has its own repeatable order."""
    options = list(item["options"])
    if shuffle_seed is not None:
        random.Random(f"{shuffle_seed}:{item.get('id')}").shuffle(options)
    return options


def text_shown(prompt: str, question: str, configuration: str) -> str:
    """An item's text as a run sees it. Beside a question it is a passage of evidence, which only `all` shows."""
    return "" if question and configuration != "all" else prompt


def may_hide_a_passage(item: Item) -> bool:
    """Whether evidence may stand in one text with the question, where no configuration can leave it out."""
    return not item.get("question") and "\n\n" in (item.get("prompt") or "").strip()


def facts_left_out(template: str, item: Item) -> list[str]:
    """The placeholders that a template lacks, for things that people are shown of this item."""
    used = {name.strip() for name in _PLACEHOLDER.findall(template)}
    shown = {"system": item.get("system"), "evidence": item.get("evidence")}
    shown["question"] = item.get("prompt") or item.get("question")
    return [name for name, value in shown.items() if value and name not in used]


def evidence_shown(item: Item, configuration: str = "all") -> str:
    if configuration not in CONFIGURATIONS:
        raise UserError(f"Unknown evidence configuration {configuration!r}. Choose from {', '.join(CONFIGURATIONS)}.")
    if not item.get("evidence"):
        return ""
    from typology.render import evidence_text

    return evidence_text(restrict(item["evidence"], configuration))


def prompt_text(
    item: Item,
    *,
    template: str = "",
    configuration: str = "all",
    answer_only: bool = False,
    shuffle_seed: int | None = None,
) -> str:
    """The exact prompt for an item, given as a line of a batch file. The defaults give the default run's prompt."""
    evidence, names = item.get("evidence") or {}, option_names(item)
    question = item.get("question") or ""
    text = text_shown(item.get("prompt") or "", question, configuration)
    values: dict[str, Callable[[], str]] = {
        "question": lambda: "\n\n".join(filter(None, [text, question])),
        "options": lambda: "; ".join(
            f"{option} ({names[option]})" if option in names else option for option in shown_options(item, shuffle_seed)
        ),
        "evidence": lambda: evidence_shown(item, configuration),
        "system": lambda: item.get("system") or "",
        "language": lambda: evidence.get("language", {}).get("name", ""),
        "feature": lambda: evidence.get("feature", {}).get("name", ""),
    }
    # Paragraph by paragraph, so that one left empty can go without touching the blank lines in the item's own text.
    paragraphs = (
        _PLACEHOLDER.sub(lambda match: values[match[1].strip()](), paragraph)
        for paragraph in (template or default_template(item, answer_only=answer_only)).split("\n\n")
    )
    return "\n\n".join(filter(None, paragraphs))
