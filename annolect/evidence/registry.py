"""The block types, by name. Each is imported when it is first needed."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module

from annolect.evidence import blocks
from annolect.evidence.base import Block, StructuredBlock

STRUCTURED = "typology"
MODULES = {
    **{module.name: f"{blocks.__name__}.{module.name}" for module in pkgutil.iter_modules(blocks.__path__)},
    STRUCTURED: "typology.block",
}


@cache
def block_type(name: str) -> type[Block]:
    return import_module(MODULES[name]).BLOCK


def structured_type() -> type[StructuredBlock]:
    kind = block_type(STRUCTURED)
    assert issubclass(kind, StructuredBlock)
    return kind


def configurations() -> Mapping[str, tuple[str, ...]]:
    """How much evidence a run can be given: each name, with the sections of the structured block that it shows."""
    return structured_type().configurations
