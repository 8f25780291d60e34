"""Back ends turn calls into results. Each imports its SDK only when it is opened."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from inference.backends.base import Backend
from inference.prompts import Item
from inference.settings import Limits, Settings

if TYPE_CHECKING:
    from typology.kb import KnowledgeBase


def open_backend(
    settings: Settings,
    limits: Limits,
    *,
    all_items: Iterable[Item] = (),
    open_kb: Callable[[str], "KnowledgeBase"] | None = None,
) -> Backend:
    """`all_items` and `open_kb` serve the imputers, which must hide every item's cell before they answer any."""
    if settings.backend == "openai":
        from inference.backends.chat import ChatBackend

        return ChatBackend(settings, limits)
    if settings.backend == "vllm":
        from inference.backends.local import VllmBackend

        return VllmBackend(settings, limits)
    from inference.backends.baselines import ImputerBackend, VoteBackend

    return ImputerBackend(settings, all_items, open_kb) if settings.is_imputer else VoteBackend(settings)
