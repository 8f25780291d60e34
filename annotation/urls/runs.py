from django.urls import path

from annotation.views.runs import executions, judges, outputs, runs

urlpatterns = [
    path("s/<slug:study>/runs/", runs.run_list, name="runs"),
    path("s/<slug:study>/runs/new/", runs.run_new, name="run-new"),
    path("s/<slug:study>/runs/<int:pk>/", runs.run_detail, name="run"),
    path("s/<slug:study>/runs/<int:pk>/review/", runs.run_review, name="run-review"),
    path("s/<slug:study>/runs/<int:pk>/rename/", runs.run_rename, name="run-rename"),
    path("s/<slug:study>/runs/<int:pk>/correct/", runs.run_correct, name="run-correct"),
    path("s/<slug:study>/runs/<int:pk>/checker/", runs.run_checker, name="run-checker"),
    path("s/<slug:study>/runs/<int:pk>/verify/", runs.run_verify, name="run-verify"),
    path("s/<slug:study>/runs/<int:pk>/delete/", runs.run_delete, name="run-delete"),
    path("s/<slug:study>/runs/<int:pk>/progress/", executions.show_progress, {"owner": "run"}),
    path("s/<slug:study>/runs/<int:pk>/control/", executions.control, {"owner": "run"}),
    path("s/<slug:study>/outputs/", outputs.outputs, name="outputs"),
    path("s/<slug:study>/judges/", judges.judge_list, name="judges"),
    path("s/<slug:study>/judges/new/", judges.judge_new, name="judge-new"),
    path("s/<slug:study>/judges/<int:pk>/", judges.judge_detail, name="judge"),
    path("s/<slug:study>/judges/<int:pk>/rename/", judges.judge_rename, name="judge-rename"),
    path("s/<slug:study>/judges/<int:pk>/delete/", judges.judge_delete, name="judge-delete"),
    path("s/<slug:study>/judges/<int:pk>/progress/", executions.show_progress, {"owner": "judge"}),
    path("s/<slug:study>/judges/<int:pk>/control/", executions.control, {"owner": "judge"}),
]
