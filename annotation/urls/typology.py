from django.urls import path

from annotation.views.typology import analyses, knowledge

urlpatterns = [
    path("s/<slug:study>/sample/", knowledge.sample, name="sample"),
    path("s/<slug:study>/sample/upload/", knowledge.upload, name="kb-upload"),
    path("s/<slug:study>/benchmark/", knowledge.benchmark, name="benchmark"),
    path("s/<slug:study>/report/tables/", analyses.tables, name="analysis_tables"),
]
