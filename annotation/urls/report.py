from django.urls import path

from annotation.views import report

urlpatterns = [
    path("s/<slug:study>/report/", report.page, name="report"),
    path("s/<slug:study>/report/download/<slug:format>/", report.download, name="report-file"),
    path("s/<slug:study>/report/figures/<slug:version>/<slug:key>.<slug:kind>", report.figure, name="report-figure"),
]
