"""Signing in and out, a person's own account, and the server's accounts."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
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
from annotation.services.people.members import member_move_to_account
from annotation.services.people.server_admins import server_admin_set, standing_in_words
from annotation.views.ops.errors import problem
from annotation.views.people.links import new_member_link, show_links, submission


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


@public
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    browsers.sign_out(request)
    return redirect("sign-in")


@signed_in
def account(request: HttpRequest) -> HttpResponse:
    """The browser's account if it has one, and each study that it is in as a guest."""
    places = browsers.guest_places(request)
    user = next(filter(accounts.may_have_password, browsers.held_users(request)), None)
    form = user and PasswordForm(request, user, places)
    if form and form.is_valid():
        try:
            return _set_password(request, form)
        except UserError as error:
            form.add_error(None, str(error))
    context = {"form": form, "places": places, "account": browsers.held_account(request)}
    return render(request, "people/account.html", context)


def _set_password(request: HttpRequest, form: PasswordForm) -> HttpResponse:
    user, given = form.user, form.cleaned_data
    with transaction.atomic():
        accounts.password_set(user, given["password"], username=given["username"])
        for place in form.places_to_add():
            member_move_to_account(place, user)
    browsers.stay_signed_in(request, user)
    browsers.sign_in(request, user)
    messages.success(request, f"Your password is set. Sign in as {user.username} from now on.")
    return redirect("home")


@signed_in
@require_POST
def add_study(request: HttpRequest) -> HttpResponse:
    """Move a place that the browser holds as a guest into its account."""
    user, study = browsers.held_account(request), request.GET.get("study")
    place = next((place for place in browsers.held_places(request) if place.study.name == study), None)
    if user is None or place is None:
        raise UserError("To add a study to an account, sign in with its password and open your link to the study.")
    member_move_to_account(place, user)
    messages.success(request, f"{place.study} is in your account. Sign in as {user.username} to reach it.")
    return redirect("account")


@signed_in
@require_POST
def own_link(request: HttpRequest) -> HttpResponse:
    user, once = browsers.user_of(request), submission(request)
    if not accounts.is_guest(user):
        raise UserError("You have an account, so sign in with its password on other devices.")
    place = get_object_or_404(Member, user=user)
    if request.GET.get("study", place.study.name) != place.study.name:
        raise UserError("This browser is no longer signed in to that study.")
    named = [(str(place.study), new_member_link(request, place, once))]
    note = f"Open it on any device to go on where you left off. It lasts {invites.DAYS} days. Share it with nobody."
    return show_links(request, "Your personal link", note, named, once=once, back="/account/")


@signed_in
def server_accounts(request: HttpRequest) -> HttpResponse:
    if not browsers.user_of(request).is_superuser:
        raise PermissionDenied("This is for the server's admins.")
    if request.method != "POST":
        return render(request, "people/accounts.html", {"accounts": accounts.accounts()})
    user = get_object_or_404(accounts.accounts(), username=request.POST.get("username", "").replace("\0", ""))
    if request.POST.get("do") == "link":
        return _show_sign_in_link(request, user)
    server_admin_set(user, request.POST.get("do") == "promote")
    messages.success(request, standing_in_words(user))
    return redirect("home" if user == request.user else "accounts")


def _show_sign_in_link(request: HttpRequest, user: User) -> HttpResponse:
    once = submission(request)
    named = [(user.username, invites.sign_in_link(user, once=once))]
    note = f"It works once, within {invites.SIGN_IN_DAYS} days, and lets them set a new password."
    return show_links(request, "Sign-in link", note, named, once=once, back=request.path)
