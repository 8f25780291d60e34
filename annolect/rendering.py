"""Django's own templates, which draw form widgets and the API's reference, without every app's tag libraries.

Importing those of the REST framework would add a quarter to the memory of a web process.
"""

from django.forms import renderers
from django.template.backends import django


class Templates(django.DjangoTemplates):
    def get_templatetag_libraries(self, custom_libraries: dict[str, str]) -> dict[str, str]:
        return {name: f"django.templatetags.{name}" for name in ("i18n", "l10n", "static")}


class FormRenderer(renderers.DjangoTemplates):
    backend = Templates
