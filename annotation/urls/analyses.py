from django.urls import path

from annotation.views import analyses

urlpatterns = [path("s/<slug:study>/report/tables/", analyses.tables, name="analysis_tables")]
