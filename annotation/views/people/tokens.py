"""The page where people make and revoke their API tokens."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from annolect.errors import UserError
from annotation.access import signed_in
from annotation.browsers import user_of
from annotation.forms.people.tokens import TokenForm
from annotation.services.people.accounts import is_guest
from annotation.services.people.tokens import token_create, token_revoke, tokens_of
from annotation.views.people.links import submission


@signed_in
@require_http_methods(["GET", "POST"])
def tokens(request: HttpRequest) -> HttpResponse:
    """A new token is shown in the answer to its POST: it is stored nowhere, so no redirect could show it."""
    user, secret, once = user_of(request), "", submission(request)
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            secret = token_create(user, once=once, **form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
    context = {
        "form": form,
        "secret": secret,
        "repeated": once.repeated,
        "tokens": tokens_of(user),
        "place": user.members.first() if is_guest(user) else None,
    }
    return render(request, "people/tokens.html", context)


@signed_in
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    token_revoke(user, get_object_or_404(tokens_of(user), pk=pk).pk)
    messages.success(request, "The token is revoked.")
    return redirect(reverse("tokens", query=request.GET))
