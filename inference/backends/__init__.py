"""Back ends turn calls into results. Each imports its SDK only when it is opened."""

from inference.backends.base import Backend, Knowledge
from inference.settings import Limits, Settings, baselines


def open_backend(settings: Settings, limits: Limits, knowledge: Knowledge) -> Backend:
    if settings.backend == "openai":
        from inference.backends.chat import ChatBackend

        return ChatBackend(settings, limits)
    if settings.backend == "vllm":
        from inference.backends.local import VllmBackend

        return VllmBackend(settings, limits)
    return baselines().open_backend(settings, knowledge)
