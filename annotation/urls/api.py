from django.urls import path

from annotation.api.framework import pages
from annotation.api.routes import ROUTES, lazy_view

urlpatterns = [
    path("", pages.reference, name="api"),
    path("schema/", pages.schema, name="api-schema"),
    *(path(route, lazy_view(route)) for route in ROUTES),
]
