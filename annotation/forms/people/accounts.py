"""Forms for passwords and accounts."""

from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.http import HttpRequest, QueryDict

from annotation.browsers import user_of
from annotation.services.people.accounts import is_guest


def _password(autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(strip=False, max_length=1000, widget=widget, **options)


class PasswordForm(forms.Form):
    username = forms.CharField(max_length=150, widget=forms.TextInput({"autocomplete": "username"}))
    current = _password("current-password", label="Current password")
    password = _password("new-password", label="New password", help_text="At least 10 characters.")
    again = _password("new-password", label="New password again")

    def __init__(self, request: HttpRequest) -> None:
        self.request, self.user = request, user_of(request)
        initial = {"username": "" if is_guest(self.user) else self.user.username}
        super().__init__(request.POST if request.method == "POST" else None, initial=initial)
        if not self.user.has_usable_password() or request.session.get("may_reset"):
            del self.fields["current"]

    def clean_current(self) -> str:
        # Through the backends, so that wrong guesses count towards the lockout. Its record of one includes the body.
        self.request.POST = QueryDict()
        if not authenticate(self.request, username=self.user.username, password=self.cleaned_data["current"]):
            raise forms.ValidationError("That is not your password.")
        return ""

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.cleaned_data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return ""
