"""The paragraphs of Methods about the people: who they were, their time and pay, consent, and who was left out."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from django.db.models import Count

from annolect.text import joined, plural
from annotation.models import Member, Role, Study
from annotation.models.people import Consent, Invite
from annotation.services.reports.methods.tally import Answers, Tally
from evaluation.model import Paragraph


def _people(count: int) -> str:
    return plural(count, "person", "people")


def _unset(settings: Mapping[str, object]) -> list[str]:
    return [what for what, value in settings.items() if not value]


def annotators(study: Study, tally: Tally) -> Paragraph:
    sentences = []
    if here := tally.people_here:
        members = study.members.select_related("joined_by").defer("queue")
        ways = Counter(_way_in(member) for member in members if member.pk in here)
        counted = [f"{count:,} {way}" if len(ways) > 1 else way for way, count in ways.most_common() if way]
        sentences.append(f"{_people(len(here))} answered in annolect" + (f" ({joined(counted)})." if counted else "."))
    if loaded := tally.people_loaded:
        given = joined([plural(answers.count, stage) for stage, answers in tally.loaded.items()])
        sentences.append(f"Loaded files brought {given} by {plural(len(loaded), 'rater')}.")
    asked = {"how people were recruited": study.recruitment, "who the annotators are": study.annotator_profile}
    return Paragraph("Annotators", [*sentences, *asked.values()], _unset(asked))


def _way_in(member: Member) -> str:
    if member.role != Role.ANNOTATOR:
        return "of the study's own staff"
    if member.external:
        return "through Prolific"
    if member.joined_by:
        return "by a shared link" if member.joined_by.kind == Invite.Kind.SHARED else "by personal invitation"
    return ""


def time_and_pay(study: Study, tally: Tally) -> Paragraph:
    sentences = []
    if medians := _medians(tally.here.values()):
        minutes = sum(answers.seconds for answers in tally.here.values()) / 60
        total = f"{minutes:,.1f} minutes" if minutes < 90 else f"{minutes / 60:,.1f} hours"
        sentences.append(
            f"In annolect, the median time on screen was {medians}. These answers took {total} in all, "
            "without practice, checks and skips."
        )
    if medians := _medians(tally.loaded.values()):
        sentences.append(f"The loaded files give a median time of {medians}.")
    if not all(answers.timed for answers in tally.loaded.values()):
        untimed = joined([f"{stage}s" for stage, answers in tally.loaded.items() if not answers.timed])
        sentences.append(f"No times are known for the loaded {untimed}.")
    has_rate = study.hourly_pay is not None and not tally.is_all_loaded
    if has_rate:
        rate = f"{study.hourly_pay:,.2f} {study.currency}".strip()
        sentences.append(f"Pay for work in annolect was set at {rate} an hour.")
    is_stated = study.compensation or (has_rate and not tally.loaded)
    missing = _unset({"what the raters of the loaded answers were paid" if has_rate else "the pay": is_stated})
    return Paragraph("Time and pay", [*sentences, study.compensation], missing)


def _medians(stages: Iterable[Answers]) -> str:
    return joined([f"{one.median_seconds:,.1f} s per {one.stage} (n = {one.timed:,})" for one in stages if one.timed])


def ethics(study: Study, tally: Tally) -> Paragraph:
    here, sentences = tally.people_here, []
    decisions = list(Consent.objects.filter(member__study=study).order_by("pk").values_list("member", "agreed"))
    agreed = here & {member for member, has_agreed in decisions if has_agreed}
    if agreed:
        who = "Everyone" if agreed == here else f"{len(agreed):,} of the {len(here):,}"
        sentences.append(f"{who} who answered in annolect agreed to a consent text there.")
        if withdrew := agreed & {member for member, stands in dict(decisions).items() if not stands}:
            sentences.append(f"Of those, {len(withdrew):,} later withdrew; their earlier answers are counted.")
    elif here:
        sentences.append("No consent was recorded in annolect.")
    elif study.consent and not tally.loaded:
        sentences.append("People must agree to a consent text before they start.")
    return Paragraph("Ethics", [*sentences, study.ethics_review], _unset({"the ethics review": study.ethics_review}))


def exclusions(study: Study, tally: Tally, redact: Callable[[str], str]) -> Paragraph:
    """People go unnamed, as this is meant for a paper."""
    sentences = []
    excluded = study.members.filter(excluded=True).values_list("exclusion_reason").annotate(people=Count("pk"))
    if reasons := dict(excluded.order_by("-people", "exclusion_reason")):
        why = joined([f"{redact(reason) or 'no reason given'} ({count:,})" for reason, count in reasons.items()], 20)
        lost = _by_stage(tally.excluded) or "no answers"
        sentences.append(f"{plural(sum(reasons.values()), 'person was', 'people were')} excluded, with {lost}: {why}.")
    elif tally.here or tally.loaded:
        sentences.append("Nobody was excluded" + (" after loading." if tally.loaded else "."))
    if skipped := _by_stage(tally.skipped):
        sentences.append(f"People skipped {skipped}, and a skip counts as no answer.")
    return Paragraph("Exclusions", sentences)


def _by_stage(counts: Counter[str]) -> str:
    return joined([plural(count, stage) for stage, count in counts.items() if count])
