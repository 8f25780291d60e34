from django.urls import path

from annotation.views import reports

urlpatterns = [
    path("s/<slug:study>/report/", reports.page, name="report"),
    path("s/<slug:study>/report/download/<slug:format>/", reports.download, name="report-file"),
    path("s/<slug:study>/report/figures/<slug:version>/<slug:key>.<slug:kind>", reports.figure, name="report-figure"),
]
