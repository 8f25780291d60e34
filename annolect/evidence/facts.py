"""An item as people, models and judges get it: its facts and nothing else. Gold, id and meta never enter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import orjson

from annolect.errors import UserError
from annolect.evidence.base import ALL, Block, Part, StructuredBlock
from annolect.evidence.blocks.text import TextBlock
from annolect.evidence.registry import configurations
from annolect.evidence.stored import Evidence, blocks_of

LONG = 2_000  # characters


@dataclass
class Facts:
    question: str
    system: str
    prompt: str
    options: list[str]
    blocks: list[Block]  # those that are shown
    structured: StructuredBlock | None = field(default=None, repr=False)  # for votes and the checker, shown or not
    bare: bool = False  # the evidence is stored as one record, and not as a list

    @property
    def structured_shown(self) -> StructuredBlock | None:
        return self.structured if self.structured and self.structured.shown else None

    @property
    def record(self) -> Any:
        """What the checker tests claims against; None where the item has no structured block."""
        return self.structured.content if self.structured else None

    @cached_property
    def names(self) -> dict[str, str]:
        """What the evidence calls the options, such as "Yes" for "1"."""
        return self.structured_shown.option_names() if self.structured_shown else {}

    def name(self, option: str | None) -> str:
        return "unknown" if option is None else self.names.get(option, option)

    @property
    def binary(self) -> bool:
        return len(self.options) == 2

    @property
    def brief(self) -> bool:
        return options_are_brief([self.name(option) for option in self.options])

    @property
    def is_long(self) -> bool:
        """Whether it is worth a search box on any screen. A structured block is laid out to be seen at a glance."""
        contents = [block.content for block in self.blocks if block is not self.structured]
        return len(self.prompt) + len(orjson.dumps(contents)) > LONG

    @cached_property
    def evidence(self) -> Evidence:
        """The shown blocks in their stored form. One that is left out keeps its place, as citations count places."""
        if not self.blocks:
            return {}
        if self.bare:
            return self.blocks[0].sent()
        sent = {int(block.key): block.sent() for block in self.blocks}
        return [sent.get(index, {"shown": False}) for index in range(max(sent) + 1)]

    def evidence_text(self) -> str:
        """The shown blocks as a model gets them."""
        texts = ("\n".join(filter(None, [_heading(block), block.prompt_text()])) for block in self.blocks)
        return "\n\n".join(filter(None, texts))

    def as_line(self) -> dict[str, Any]:
        """In the shape of a batch file's line, from which prompts are made."""
        return {key: getattr(self, key) for key in ("question", "system", "prompt", "options", "evidence")}

    @property
    def own_text(self) -> TextBlock:
        """The item's prompt, which is drawn and cited as a text block is."""
        return TextBlock({"text": self.prompt}, "prompt")

    def parts(self) -> list[Part]:
        """All that a mark can point at with one click, in the order of the page."""
        return [part for block in (self.own_text, *self.blocks) for part in block.parts()]

    def has(self, citation: str) -> bool:
        return self.text_of(citation) is not None

    def text_of(self, citation: str) -> str | None:
        """The plain text that a citation points at; None if nothing that is shown has it."""
        key, _, locator = citation.partition(":")
        block = next((block for block in (self.own_text, *self.blocks) if block.key == key), None)
        return block.text_of(locator) if block else None

    def cite_rows(self, section: str | None, rows: Sequence[int]) -> list[str]:
        """The citations for one of the checker's claims; none where what it is about is not shown."""
        return self.structured_shown.cite_rows(section, rows) if self.structured_shown else []


def options_are_brief(names: Sequence[str]) -> bool:
    """Whether they fit side by side."""
    return len(names) <= 3 and sum(map(len, names)) <= 16


def _heading(block: Block) -> str:
    return f"## {block.title}" if block.title else ""


class HasFacts(Protocol):
    question: Any
    system: Any
    prompt: Any
    options: Any
    evidence: Any


def facts_of(item: HasFacts, configuration: str = ALL) -> Facts:
    return _facts(item.question, item.system, item.prompt, item.options, item.evidence, configuration)


def facts_of_line(line: Mapping[str, Any], configuration: str = ALL) -> Facts:
    """From a line of a batch file, in which any key may be missing."""
    question, system, prompt = (line.get(key) or "" for key in ("question", "system", "prompt"))
    return _facts(question, system, prompt, line.get("options") or [], line.get("evidence"), configuration)


def _facts(
    question: str, system: str, prompt: str, options: list[str], evidence: Evidence | None, configuration: str
) -> Facts:
    blocks = blocks_of(evidence, options)
    if configuration != ALL:
        if configuration not in configurations():
            known = ", ".join(configurations())
            raise UserError(f"Unknown evidence configuration {configuration!r}. Choose from {known}.")
        blocks = list(filter(None, (block.limited(configuration) for block in blocks)))
        if question:
            prompt = ""  # beside a question, the item's text is a passage of evidence
    structured = next((block for block in blocks if isinstance(block, StructuredBlock)), None)
    shown = [block for block in blocks if block.shown and block.content]
    return Facts(question, system, prompt, options, shown, structured, isinstance(evidence, dict))
