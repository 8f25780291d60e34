"""The settings of Django REST framework, and of the OpenAPI schema."""

from annolect import __version__

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "annotation.api.framework.schema.OperationSchema",
    "DEFAULT_THROTTLE_RATES": {"user": "1200/minute", "heavy": "60/minute"},
    "EXCEPTION_HANDLER": "annotation.api.framework.plumbing.explain",
    "NON_FIELD_ERRORS_KEY": "__all__",  # as in Django's forms
}

SPECTACULAR_SETTINGS = {
    "TITLE": "annolect",
    "VERSION": __version__,
    "DESCRIPTION": "Send a token as `Authorization: Bearer TOKEN`. It may do what its owner may. "
    "Make one on the [token page](/account/tokens/), or with `annolect token`.",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # choices stay beside their fields
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
}
