"""Settings, with working defaults. docs/deployment.md lists the environment variables that change them."""

import os
from datetime import timedelta
from typing import Any

from annolect import environment, paths
from annolect.api_settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from annolect.secret import secret_key

HOME = paths.home()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
SECRET_KEY = os.environ.get("ANNOLECT_SECRET_KEY") or secret_key(HOME)
DEBUG = False

# The address that people use, where that is not the one `serve` listens on.
PUBLIC_URL, _public_host = environment.public_url()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *environment.listed("ANNOLECT_HOSTS")]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(_public_host)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

# Browsers drop secure cookies that come over plain HTTP, which is what a lab network has.
_https = PUBLIC_URL.startswith("https:")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
SECURE_SSL_REDIRECT = _https
SECURE_SSL_HOST = PUBLIC_URL.partition("://")[2] or None
SECURE_REDIRECT_EXEMPT = [r"^health/$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
# HSTS for subdomains, and the browsers' preload list, bind other sites: that is for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
TRUSTED_PROXIES = environment.proxies(default=["127.0.0.1", "::1"] if PUBLIC_URL else [])

INSTALLED_APPS = [
    "annotation",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "django_tasks",
    "django_tasks_db",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    *(["annotation.middleware.behind_proxy"] if TRUSTED_PROXIES else []),
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "annotation.middleware.BodyLimitMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "annotation.browsers.UserMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotation.middleware.ProblemMiddleware",
    "axes.middleware.AxesMiddleware",
]
BODY_SECONDS = 30  # how long `serve` waits for a form, or for more of an upload
ROOT_URLCONF = "annolect.urls"
WSGI_APPLICATION = "annolect.wsgi.application"

TEMPLATES = [
    {
        # Jinja, so that the report page shares its templates with the HTML file, which is made without Django.
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [paths.TEMPLATES],
        "OPTIONS": {"environment": "annotation.templating.environment"},
    },
    {"BACKEND": "annolect.rendering.Templates", "NAME": "django", "APP_DIRS": True},
]
FORM_RENDERER = "annolect.rendering.FormRenderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [paths.STATIC]
WHITENOISE_USE_FINDERS = True

DATABASES = {"default": environment.database("DATABASE_URL", HOME / "annolect.sqlite3")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TASKS: dict[str, Any] = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}
# In files, so that the web processes share throttles and a report's figures.
CACHES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": HOME / "cache",
        "TIMEOUT": 60,  # counting a try sets this afresh
        "OPTIONS": {"MAX_ENTRIES": 2000},
    }
}
if REDIS_URL := environment.redis_url():
    INSTALLED_APPS.append("django_rq")
    MIGRATION_MODULES = {"django_rq": None}  # it has no tables, and the database should not depend on the queue
    TASKS = {"default": {"BACKEND": "django_tasks_rq.RQBackend"}}
    # No time limit: an import or an imputer can take long, and heartbeats tell when a worker has died.
    RQ_QUEUES = {"default": {"URL": REDIS_URL, "DEFAULT_TIMEOUT": -1}}
    RQ = {"COMMIT_MODE": "on_db_commit"}
    CACHES["default"] = {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "annotation.sessions.AccountBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "/sign-in/"
LOGIN_REDIRECT_URL = "/"
SESSION_ENGINE = "annotation.sessions"
SESSION_COOKIE_AGE = 60 * 24 * 3600
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
CSRF_FAILURE_VIEW = "annotation.views.ops.errors.csrf_failure"
# Keyed on both, so that one person's typos do not lock out a lab behind one address.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False
AXES_LOCKOUT_CALLABLE = "annotation.views.people.accounts.locked_out"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

USE_I18N = False
TIME_ZONE = "UTC"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "annotation.logs.LinklessFormatter", "fmt": "{asctime} {levelname} {message}", "style": "{"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # the visitor is told; scanners would fill the log
    },
}
