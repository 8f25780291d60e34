"""Starting Django in a process that does long work: a command or a worker."""

import gc
import os


def start_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annolect.settings")
    gc.disable()  # imports make no garbage, and looking for it would take a sixth of the start
    import django

    django.setup()
    gc.freeze()
    gc.set_threshold(50_000)  # loads and exports make millions of short-lived dicts, and no cycles
    gc.enable()
