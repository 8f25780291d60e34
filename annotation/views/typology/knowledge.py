"""Pages that add a batch from a knowledge base."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annolect.errors import UserError
from annotation.access import study_view
from annotation.forms.typology import ArchiveForm, BenchmarkForm, SampleForm
from annotation.models import Member, Role
from annotation.services.typology.knowledge import kb_upload
from annotation.services.typology.sampling_jobs import benchmark_start, sample_start


@study_view(Role.ADMIN)
def sample(request: HttpRequest, member: Member) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    form = SampleForm(member.study, posted, initial={"kb": request.GET.get("kb")})
    if form.is_valid():
        return redirect(sample_start(member.study, **form.cleaned_data).url)
    return render(request, "typology/sample.html", {"member": member, "form": form, "upload": ArchiveForm()})


@study_view(Role.ADMIN)
@require_POST
def upload(request: HttpRequest, member: Member) -> HttpResponse:
    form = ArchiveForm(request.POST, request.FILES)
    if form.is_valid():
        archive = form.cleaned_data["archive"]
        try:
            kb = kb_upload(member.study, archive, archive.name)
        except UserError as error:
            form.add_error("archive", str(error))
        else:
            size = f"{len(kb.languages):,} languages, {len(kb.features):,} features"
            messages.success(request, " ".join([f"Added {kb.label}: {size}.", *kb.notes]))
            return redirect(reverse("sample", args=[member.study.name], query={"kb": kb.label}))
    return render(request, "typology/sample.html", {"member": member, "form": SampleForm(member.study), "upload": form})


@study_view(Role.ADMIN)
def benchmark(request: HttpRequest, member: Member) -> HttpResponse:
    form = BenchmarkForm(member.study, request.POST if request.method == "POST" else None)
    if form.is_valid():
        return redirect(benchmark_start(member.study, **form.cleaned_data).url)
    return render(request, "typology/benchmark.html", {"member": member, "form": form})
