from django.urls import path

from annotation.views.studies import browsing, dashboard, home, protocol, questions

urlpatterns = [
    path("", home.home, name="home"),
    path("s/<slug:study>/", home.study_home, name="study"),
    path("s/<slug:study>/dashboard/", dashboard.dashboard, name="dashboard"),
    path("s/<slug:study>/settings/", protocol.settings, name="settings"),
    path("s/<slug:study>/settings/questions/", questions.editor, name="questions"),
    path("s/<slug:study>/settings/questions/preview/", questions.preview, name="questions-preview"),
    path("s/<slug:study>/settings/aid-sheets/", protocol.sheets, name="aid-sheets"),
    path("s/<slug:study>/settings/delete/", protocol.delete, name="delete-study"),
    path("s/<slug:study>/items/", browsing.items, name="items"),
    path("s/<slug:study>/items/disputed/", browsing.next_disputed, name="next-disputed"),
    path("s/<slug:study>/items/<int:pk>/", browsing.item, name="item"),
    path("s/<slug:study>/items/<int:pk>/adjudicate/", browsing.adjudicate, name="adjudicate"),
]
