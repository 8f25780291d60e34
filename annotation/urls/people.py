from django.urls import path

from annotation.views import joining, studies

urlpatterns = [
    path("", studies.home, name="home"),
    path("switch/", studies.switch, name="switch"),
    path("join/<str:token>/", joining.join, name="join"),
    path("s/<slug:study>/", studies.study_home, name="study"),
]
