from django.urls import path

from annotation.views import accounts, browsing, consent, dashboard, joining, people, protocol, studies

urlpatterns = [
    path("", studies.home, name="home"),
    path("switch/", studies.switch, name="switch"),
    path("join/<str:token>/", joining.join, name="join"),
    path("sign-in/", accounts.sign_in, name="sign-in"),
    path("sign-out/", accounts.sign_out, name="sign-out"),
    path("account/", accounts.account, name="account"),
    path("account/link/", accounts.own_link, name="own-link"),
    path("accounts/", accounts.server_accounts, name="accounts"),
    path("s/<slug:study>/", studies.study_home, name="study"),
    path("s/<slug:study>/dashboard/", dashboard.dashboard, name="dashboard"),
    path("s/<slug:study>/consent/", consent.consent, name="consent"),
    path("s/<slug:study>/guidelines/", consent.guidelines, name="guidelines"),
    path("s/<slug:study>/guidelines/<int:pk>/", consent.aid_sheet, name="aid-sheet"),
    path("s/<slug:study>/settings/", protocol.settings, name="settings"),
    path("s/<slug:study>/settings/aid-sheets/", protocol.sheets, name="aid-sheets"),
    path("s/<slug:study>/settings/delete/", protocol.delete, name="delete-study"),
    path("s/<slug:study>/people/", people.people_page, name="people"),
    path("s/<slug:study>/people/<int:pk>/", people.person_page, name="person"),
    path("s/<slug:study>/people/links/<int:pk>/revoke/", people.revoke_link, name="revoke-link"),
    path("s/<slug:study>/items/", browsing.items, name="items"),
    path("s/<slug:study>/items/disputed/", browsing.next_disputed, name="next-disputed"),
    path("s/<slug:study>/items/<int:pk>/", browsing.item, name="item"),
    path("s/<slug:study>/items/<int:pk>/adjudicate/", browsing.adjudicate, name="adjudicate"),
]
