from django.urls import path

from annotation.views import runs

urlpatterns = [
    path("s/<slug:study>/runs/", runs.run_list, name="runs"),
    path("s/<slug:study>/runs/new/", runs.run_new, name="run-new"),
    path("s/<slug:study>/runs/<int:pk>/", runs.run_detail, name="run"),
    path("s/<slug:study>/runs/<int:pk>/review/", runs.run_review, name="run-review"),
    path("s/<slug:study>/runs/<int:pk>/rename/", runs.run_rename, name="run-rename"),
    path("s/<slug:study>/runs/<int:pk>/correct/", runs.run_correct, name="run-correct"),
    path("s/<slug:study>/runs/<int:pk>/checker/", runs.run_checker, name="run-checker"),
    path("s/<slug:study>/runs/<int:pk>/verify/", runs.run_verify, name="run-verify"),
    path("s/<slug:study>/runs/<int:pk>/judge/", runs.run_judge, name="run-judge"),
    path("s/<slug:study>/runs/<int:pk>/delete/", runs.run_delete, name="run-delete"),
    path("s/<slug:study>/runs/<int:pk>/<slug:purpose>/progress/", runs.run_progress, name="run-progress"),
    path("s/<slug:study>/runs/<int:pk>/<slug:purpose>/control/", runs.run_control, name="run-control"),
]
