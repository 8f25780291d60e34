from django.urls import include, path

urlpatterns = [
    path("", include("annotation.urls.annotating")),
    path("", include("annotation.urls.people")),
    path("", include("annotation.urls.data")),
    path("", include("annotation.urls.knowledge")),
    path("", include("annotation.urls.runs")),
    path("", include("annotation.urls.report")),
    path("", include("annotation.urls.analyses")),
    path("", include("annotation.urls.health")),
    path("", include("annotation.urls.tokens")),
    path("api/", include("annotation.urls.api")),
]

handler400 = "annotation.views.errors.bad_request"
handler403 = "annotation.views.errors.forbidden"
handler404 = "annotation.views.errors.not_found"
handler500 = "annotation.views.errors.server_error"
