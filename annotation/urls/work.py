from django.urls import path

from annotation.views import work

urlpatterns = [
    path("s/<slug:study>/work/label/<int:position>/", work.label, name="label"),
    path("s/<slug:study>/work/review/<int:position>/", work.review, name="review"),
    path("s/<slug:study>/work/", work.work, name="work"),
    path("s/<slug:study>/work/lock/<int:number>/", work.lock, name="lock"),
    path("s/<slug:study>/work/overview/", work.overview, name="overview"),
    path("s/<slug:study>/work/<slug:stage>/<int:position>/prompt/", work.prompt, name="prompt"),
]
