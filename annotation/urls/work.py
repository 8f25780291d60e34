from django.urls import path

from annotation.views.work import answering, preview, reading_aids

urlpatterns = [
    path("s/<slug:study>/work/label/<int:position>/", answering.label, name="label"),
    path("s/<slug:study>/work/review/<int:position>/", answering.review, name="review"),
    path("s/<slug:study>/work/review/<int:position>/aids/", reading_aids.of_review),
    path("s/<slug:study>/work/", answering.work, name="work"),
    path("s/<slug:study>/work/lock/<int:number>/", answering.lock, name="lock"),
    path("s/<slug:study>/work/overview/", answering.overview, name="overview"),
    path("s/<slug:study>/work/<slug:stage>/<int:position>/prompt/", answering.prompt, name="prompt"),
    path("s/<slug:study>/work/preview/", preview.label, name="preview"),
    path("s/<slug:study>/work/preview/label/<int:number>/", preview.label),
    path("s/<slug:study>/work/preview/review/<int:number>/", preview.review),
    path("s/<slug:study>/work/preview/review/<int:number>/aids/", reading_aids.of_preview),
]
