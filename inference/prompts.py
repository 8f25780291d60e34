"""From an item to the text that a model is sent. Light, as the annotation page shows that text.

A template is text with `{{ name }}` placeholders and no logic, so a user's template can run nothing and can reach only
the values in `placeholders`: never an item's gold, id or meta. An item's system text is folded into the one user turn,
because some chat templates (Gemma's) refuse a system role.
"""

import random
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from annolect.errors import UserError
from annolect.evidence import Facts, facts_of_line, structured_type

Item = Mapping[str, Any]

MAX_TEMPLATE_CHARS = 20_000
MAX_PLACEHOLDER_USES = 50
_PLACEHOLDERS = {
    "question": "the item's text and its question",
    "options": "the options, separated by semicolons",
    "evidence": "the facts, limited to the run's evidence configuration",
    "system": "the item's system text",
}
_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")

_REPLY = (
    'Reply with JSON only: {"rationale": two sentences at most, citing only what is shown, '
    '"value": one of the options, "confidence": "low", "medium" or "high"}.'
)
# What every item shares comes first, so that servers can reuse it from their prefix cache.
_MATERIAL = "{{ system }}\n\n{{ evidence }}\n\n{{ question }}"
_NEXT_TURN = "Write the next turn of this conversation, and nothing else."
# The zero-shot wording of the WALS metalinguistic benchmark.
ANSWER_ONLY_TEMPLATE = (
    "{{ system }}\n\n{{ evidence }}\n\n"
    "{{ question }} The options are {{ options }}. Answer with one of the options only. Do not explain."
)


def placeholders() -> dict[str, str]:
    """Those that a template can use, with what each stands for."""
    return {**_PLACEHOLDERS, **structured_type().placeholders}


def default_template(item: Item, *, answer_only: bool = False) -> str:
    return _default_template(facts_of_line(item), answer_only)


def default_templates(*, answer_only: bool = False) -> dict[str, str]:
    """For items with structured evidence, for others with options, and for those without."""
    instructions = {"evidence": structured_type().instruction, "text": ""}
    return {kind: _template(instruction, answer_only) for kind, instruction in instructions.items()} | {
        "free": _MATERIAL
    }


def _default_template(facts: Facts, answer_only: bool) -> str:
    if not facts.options:
        return f"{_MATERIAL}\n\n{_NEXT_TURN}" if _conversation(facts) and not _turns(facts) else _MATERIAL
    return _template(facts.structured_shown.instruction if facts.structured_shown else "", answer_only)


def _template(instruction: str, answer_only: bool) -> str:
    if answer_only:
        return ANSWER_ONLY_TEMPLATE
    if instruction:
        return f"{instruction}\n{_REPLY}\n\n{_MATERIAL}\nOptions: {{{{ options }}}}"
    return f"{_REPLY}\n\n{_MATERIAL}\n\nOptions: {{{{ options }}}}"


def turns_to_continue(item: Item, configuration: str = "all") -> list[dict[str, str]]:
    """The messages to send in place of the default prompt, if the item is a chat that waits for its next reply."""
    return [] if item["options"] else _turns(facts_of_line(item, configuration))


def _conversation(facts: Facts) -> list[dict[str, str]]:
    """The chat that ends the evidence, unless the item asks something about it."""
    return facts.blocks[-1].conversation() if facts.blocks and not (facts.prompt or facts.question) else []


def _turns(facts: Facts) -> list[dict[str, str]]:
    """None unless they go from user to assistant and end with the user, as many chat templates take nothing else."""
    messages, opening = _conversation(facts), [facts.system, replace(facts, blocks=facts.blocks[:-1]).evidence_text()]
    while messages and messages[0]["role"] == "system":
        opening, messages = [*opening, messages[0]["content"]], messages[1:]
    if [message["role"] for message in messages] != ["user", "assistant"] * (len(messages) // 2) + ["user"]:
        return []
    return [{"role": "user", "content": "\n\n".join(filter(None, [*opening, messages[0]["content"]]))}, *messages[1:]]


def check_template(template: str) -> None:
    """Refuse a template that is too big, names something it cannot have, or would be the same for every item."""
    names = [name.strip() for name in _PLACEHOLDER.findall(template[:MAX_TEMPLATE_CHARS])]
    if len(template) > MAX_TEMPLATE_CHARS or len(names) > MAX_PLACEHOLDER_USES:
        raise UserError(
            f"A template may have {MAX_TEMPLATE_CHARS:,} characters and {MAX_PLACEHOLDER_USES} placeholders."
        )
    offered = ", ".join(f"{{{{ {name} }}}}" for name in placeholders())
    for name in names:
        if name not in placeholders():
            raise UserError(f"The template cannot use {{{{ {name[:40]} }}}}. It can use {offered}.")
    if not names:
        raise UserError(f"The template shows nothing of the item. Use some of {offered}.")


def option_names(item: Item) -> dict[str, str]:
    """What the evidence calls each option, such as "Yes" for "1"; empty where options name themselves."""
    return _option_names(facts_of_line(item))


def _option_names(facts: Facts) -> dict[str, str]:
    return {option: facts.name(option) for option in facts.options if facts.name(option) != option}


def shown_options(item: Item, shuffle_seed: int | None = None) -> list[str]:
    """The options in the order that the model sees; with a seed, each item has its own repeatable order."""
    options = list(item["options"])
    if shuffle_seed is not None:
        random.Random(f"{shuffle_seed}:{item.get('id')}").shuffle(options)
    return options


def may_hide_a_passage(item: Item) -> bool:
    """Whether evidence may stand in one text with the question, where no configuration can leave it out."""
    facts = facts_of_line(item)
    if facts.question:
        return False
    if facts.prompt:
        return "\n\n" in facts.prompt.strip()
    return any(block is not facts.structured for block in facts.blocks)


def uses(template: str, placeholder: str) -> bool:
    return any(name.strip() == placeholder for name in _PLACEHOLDER.findall(template))


def facts_left_out(template: str, item: Item) -> list[str]:
    """The placeholders that a template lacks, for things that people are shown of this item."""
    facts = facts_of_line(item)
    shown = {"system": facts.system, "evidence": facts.blocks, "question": facts.prompt or facts.question}
    return [name for name, value in shown.items() if value and not uses(template, name)]


def prompt_text(
    item: Item,
    *,
    template: str = "",
    configuration: str = "all",
    answer_only: bool = False,
    shuffle_seed: int | None = None,
) -> str:
    """The exact prompt for an item, given as a line of a batch file. The defaults give the default run's prompt."""
    facts = facts_of_line(item, configuration)

    def filled(placeholder: re.Match[str]) -> str:
        match name := placeholder[1].strip():
            case "system":
                return facts.system
            case "evidence":
                return facts.evidence_text()
            case "question":
                return "\n\n".join(filter(None, [facts.prompt, facts.question]))
            case "options":
                names, options = _option_names(facts), shown_options(item, shuffle_seed)
                return "; ".join(f"{option} ({names[option]})" if option in names else option for option in options)
        return facts.structured_shown.placeholder(name) if facts.structured_shown else ""

    # Paragraph by paragraph, so that one left empty can go without touching the blank lines in the item's own text.
    paragraphs = (template or _default_template(facts, answer_only)).split("\n\n")
    return "\n\n".join(filter(None, (_PLACEHOLDER.sub(filled, paragraph) for paragraph in paragraphs)))
