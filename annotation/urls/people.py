from django.urls import path

from annotation.views.people import accounts, consent, joining, members, tokens

urlpatterns = [
    path("join/<str:token>/", joining.join, name="join"),
    path("sign-in/", accounts.sign_in, name="sign-in"),
    path("sign-out/", accounts.sign_out, name="sign-out"),
    path("account/", accounts.account, name="account"),
    path("account/link/", accounts.own_link, name="own-link"),
    path("account/studies/", accounts.add_study, name="add-study"),
    path("accounts/", accounts.server_accounts, name="accounts"),
    path("s/<slug:study>/consent/", consent.consent, name="consent"),
    path("s/<slug:study>/guidelines/", consent.guidelines, name="guidelines"),
    path("s/<slug:study>/guidelines/<int:pk>/", consent.aid_sheet, name="aid-sheet"),
    path("s/<slug:study>/people/", members.people_page, name="people"),
    path("s/<slug:study>/people/<int:pk>/", members.person_page, name="person"),
    path("s/<slug:study>/people/links/<int:pk>/revoke/", members.revoke_link, name="revoke-link"),
    path("account/tokens/", tokens.tokens, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", tokens.revoke, name="token-revoke"),
]
