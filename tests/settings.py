"""The product's settings, in a throwaway data folder, on SQLite or on ANNOLECT_TEST_DATABASE_URL."""

import atexit
import os
import shutil
import tempfile

os.environ["ANNOLECT_HOME"] = tempfile.mkdtemp(prefix="annolect-test-")
atexit.register(shutil.rmtree, os.environ["ANNOLECT_HOME"], ignore_errors=True)
for _name in ("DATABASE_URL", "REDIS_URL", "ANNOLECT_URL", "ANNOLECT_SECRET_KEY", "ANNOLECT_HOSTS", "ANNOLECT_PROXIES"):
    os.environ.pop(_name, None)

from annolect import environment  # noqa: E402
from annolect.settings import *  # noqa: E402, F403
from annolect.settings import HOME  # noqa: E402

DATABASES = {"default": environment.database("ANNOLECT_TEST_DATABASE_URL", HOME / "annolect.sqlite3")}
if not os.environ.get("ANNOLECT_TEST_DATABASE_URL"):
    # A file, not memory, so that threads lock as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
