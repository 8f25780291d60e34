"""Signing in and out, a person's own account, and the server's accounts."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annolect.errors import UserError
from annotation import browsers
from annotation.access import public, signed_in
from annotation.forms.people.accounts import PasswordForm
from annotation.models import Member
from annotation.services.people import accounts, invites
from annotation.views.ops.errors import problem
from annotation.views.people.links import show_links


@public
@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    form = AuthenticationForm(request, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "people/sign_in.html", {"form": form, "has_admin": accounts.server_has_admin()})
    browsers.sign_in(request, form.get_user())
    onward = request.GET.get("next", "")
    return redirect(onward if onward.startswith("/") and url_has_allowed_host_and_scheme(onward, None) else "/")


def locked_out(request: HttpRequest, *details: Any) -> HttpResponse:
    return problem(request, 429, "Too many tries", "There were too many wrong passwords. Try again in ten minutes.")


@signed_in
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("sign-in")


@signed_in
def account(request: HttpRequest) -> HttpResponse:
    user, form = browsers.user_of(request), PasswordForm(request)
    if form.is_valid():
        try:
            accounts.password_set(user, form.cleaned_data["password"], username=form.cleaned_data["username"])
        except UserError as error:
            form.add_error(None, str(error))
        else:
            update_session_auth_hash(request, user)
            request.session.pop("may_reset", None)
            messages.success(request, f"Your password is set. Sign in as {user.username} from now on.")
            return redirect("home")
    context = {
        "form": form if accounts.may_have_password(user) else None,
        "seat": user.members.first() if accounts.is_guest(user) else None,
    }
    return render(request, "people/account.html", context)


@signed_in
@require_POST
def own_link(request: HttpRequest) -> HttpResponse:
    user = browsers.user_of(request)
    if not accounts.is_guest(user):
        raise UserError("You have an account, so sign in with its password on other devices.")
    path = invites.member_link(get_object_or_404(Member, user=user))
    note = f"Open it on any device to go on where you left off. It lasts {invites.DAYS} days. Share it with nobody."
    return show_links(request, "Your personal link", note, [("", path)], back="/account/")


@signed_in
def server_accounts(request: HttpRequest) -> HttpResponse:
    if not browsers.user_of(request).is_superuser:
        raise PermissionDenied("This is for the server's admins.")
    if request.method != "POST":
        return render(request, "people/accounts.html", {"accounts": accounts.accounts()})
    user = get_object_or_404(accounts.accounts(), username=request.POST.get("username", "").replace("\0", ""))
    if request.POST.get("do") == "link":
        note = f"It works once, within {invites.SIGN_IN_DAYS} days, and lets them set a new password."
        return show_links(
            request, "Sign-in link", note, [(user.username, invites.sign_in_link(user))], back=request.path
        )
    accounts.server_admin_set(user, request.POST.get("do") == "promote")
    return redirect("home" if user == request.user else "accounts")
