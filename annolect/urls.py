from django.urls import include, path

urlpatterns = [
    path("", include("annotation.urls.work")),
    path("", include("annotation.urls.people")),
    path("", include("annotation.urls.studies")),
    path("", include("annotation.urls.data")),
    path("", include("annotation.urls.runs")),
    path("", include("annotation.urls.planning")),
    path("", include("annotation.urls.reports")),
    path("", include("annotation.urls.typology")),
    path("", include("annotation.urls.ops")),
    path("api/", include("annotation.urls.api")),
]

handler400 = "annotation.views.ops.errors.bad_request"
handler403 = "annotation.views.ops.errors.forbidden"
handler404 = "annotation.views.ops.errors.not_found"
handler500 = "annotation.views.ops.errors.server_error"
