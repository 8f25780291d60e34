"""Forms for passwords and accounts."""

from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.http import HttpRequest, QueryDict

from annotation.models import Member
from annotation.services.people.accounts import is_guest


def _password(autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(strip=False, max_length=1000, widget=widget, **options)


class PasswordForm(forms.Form):
    username = forms.CharField(max_length=150, widget=forms.TextInput({"autocomplete": "username"}))
    current = _password("current-password", label="Current password")
    password = _password("new-password", label="New password", help_text="At least 10 characters.")
    again = _password("new-password", label="New password again")

    def __init__(self, request: HttpRequest, user: User, guest_places: list[Member]) -> None:
        """A guest's first password makes an account, which takes in the browser's other `guest_places` too."""
        self.request, self.user = request, user
        self.other_places = [place for place in guest_places if place.user != user] if is_guest(user) else []
        initial = {"username": "" if is_guest(self.user) else self.user.username}
        super().__init__(request.POST if request.method == "POST" else None, initial=initial)
        if not self.user.has_usable_password() or request.session.get("may_reset"):
            del self.fields["current"]
        for place in self.other_places:
            label = f"Leave “{place.study}” out of this account, because someone else joined it here"
            self.fields[f"leave_out_{place.pk}"] = forms.BooleanField(label=label, required=False)

    def places_to_add(self) -> list[Member]:
        return [place for place in self.other_places if not self.cleaned_data[f"leave_out_{place.pk}"]]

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
