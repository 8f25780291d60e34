"""The WSGI application, for `serve` and for other servers."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from annolect.bodies import WholeBody, stated_length
from annolect.sqlite.line import Line

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annolect.settings")
_django = get_wsgi_application()
import_module(settings.ROOT_URLCONF)  # so that the first visitor does not wait for it

Line.courteous = False
# A request gives the GIL up at every query. Beside a thread that is computing a report, it would wait the default
# 5 ms to get it back each time.
sys.setswitchinterval(0.0002)
gc.freeze()  # full collections then skip all that the imports made


def application(environ: dict[str, Any], start_response: Any) -> Any:
    environ["wsgi.input"] = WholeBody(environ["wsgi.input"], stated_length(environ))
    return _django(environ, start_response)
