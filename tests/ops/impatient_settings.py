from annolect.settings import *  # noqa: F403

BODY_SECONDS = 3
