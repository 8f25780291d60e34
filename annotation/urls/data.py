from django.urls import path

from annotation.views.data import batches, exports

urlpatterns = [
    path("s/<slug:study>/batches/", batches.batches, name="batches"),
    path("s/<slug:study>/batches/uploads/<int:pk>/", batches.upload, name="upload"),
    path("s/<slug:study>/batches/jobs/<int:pk>/", batches.job, name="job"),
    path("s/<slug:study>/batches/<int:pk>/pause/", batches.pause, {"paused": True}, name="batch-pause"),
    path("s/<slug:study>/batches/<int:pk>/resume/", batches.pause, {"paused": False}, name="batch-resume"),
    path("s/<slug:study>/batches/<int:pk>/rename/", batches.rename, name="batch-rename"),
    path("s/<slug:study>/batches/<int:pk>/remove/", batches.remove, name="batch-remove"),
    path("s/<slug:study>/export/", exports.export, name="export"),
    path("s/<slug:study>/export/download/", exports.download, name="export-download"),
    path("s/<slug:study>/export/replication/", exports.replication, name="replication"),
]
