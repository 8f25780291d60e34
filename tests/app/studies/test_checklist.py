from django.utils import timezone

from annolect.questions.toml import preset
from annotation.models import Kind, Role
from annotation.services.data.batches import batch_pause
from annotation.services.people.invites import invite_revoke, personal_links, shared_link
from annotation.services.people.membership import member_revoke
from annotation.services.runs.managing import run_set_review
from annotation.services.studies.checklist import checklist_of
from annotation.services.studies.protocol import study_update
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run, client_for


def steps(study):
    study.refresh_from_db()
    return {step.key: step for step in checklist_of(study)}


def ask(study, name):
    study_update(study, questions=preset(name).definition)


def test_a_new_study_has_only_its_questions_and_every_step_leads_to_a_page(study, admin):
    found = steps(study)
    assert list(found) == ["questions", "items", "outputs", "preview", "plan", "invite"]
    assert [key for key, step in found.items() if step.done] == ["questions"]
    assert {client_for(admin.user).get(study.url + step.page).status_code for step in found.values()} == {200}
    assert not steps(study)["preview"].done, "there was nothing to see"


def test_only_items_that_can_be_handed_out_count(study):
    add_items(study, 2, kind=Kind.PRACTICE, prefix="p")
    assert not steps(study)["items"].done
    [blank] = add_items(study, 1, prefix="blank", prompt="")
    assert "nothing to label" in steps(study)["items"].state
    batch_pause(blank.batch)
    assert "paused" in steps(study)["items"].state
    add_items(study, 3)
    assert (steps(study)["items"].done, steps(study)["items"].state) == (True, "It has 3 items to hand out.")


def test_questions_that_the_items_cannot_answer_are_not_done(study):
    add_items(study, 2, options=[], gold=None)
    assert not steps(study)["questions"].done
    ask(study, "spans")
    assert steps(study)["questions"].state == "It asks 1 question in each review. It has no guidelines yet."


def test_outputs_need_a_chosen_run_with_text_and_pairs_need_two(study):
    add_items(study, 2)
    silent = add_run(study, "silent", for_review=False, rationale="")
    assert steps(study)["outputs"].state == "No run is chosen for review yet."
    run_set_review(silent, True)
    assert steps(study)["outputs"].state == "There is no text to review yet from silent."
    add_run(study, "one")
    assert steps(study)["outputs"].done
    ask(study, "pairwise")
    assert not steps(study)["outputs"].done
    add_run(study, "two")
    assert steps(study)["outputs"].done


def test_a_labelling_study_is_ready_without_outputs(study, admin):
    ask(study, "labels")
    add_items(study, 2)
    study_update(study, labels_per_item=2)
    shared_link(study)
    client = client_for(admin.user)
    assert "1 step to go" in client.get(study.url + "dashboard/").text
    client.get(study.url + steps(study)["preview"].page)
    assert "Ready for people to start" in client.get(study.url + "dashboard/").text
    assert steps(study)["outputs"].optional and not steps(study)["outputs"].done


def test_the_preview_is_of_each_stage_and_of_the_present_questions(study, admin):
    add_items(study, 2)
    add_run(study)
    for stage in ("label", "review"):
        assert not steps(study)["preview"].done and stage in steps(study)["preview"].page
        client_for(admin.user).get(study.url + steps(study)["preview"].page)
    assert steps(study)["preview"].done
    ask(study, "spans")
    assert steps(study)["preview"].state == "The questions have changed since the last preview."


def test_only_a_working_link_for_annotators_or_an_annotator_counts_as_invited(study):
    personal_links(study, role=Role.RESEARCHER)
    shared_link(study)
    study.invites.filter(role=Role.ANNOTATOR).update(expires=timezone.now())
    assert not steps(study)["invite"].done
    personal_links(study)
    assert steps(study)["invite"].state == "1 link is open, and nobody has joined yet."
    invite_revoke(study, study.invites.latest("pk").pk)
    assert not steps(study)["invite"].done
    member = add_member(study, "ann")
    assert steps(study)["invite"].state == "1 person has joined."
    member_revoke(member)
    assert not steps(study)["invite"].done


def test_it_leaves_a_review_only_study_with_the_first_review(study, admin, annotator):
    study_update(study, questions={"review": [{"key": "contradicts", "type": "yesno", "text": "Wrong?"}]})
    add_items(study, 2)
    add_run(study)
    assert "Next steps" in client_for(admin.user).get(study.url + "dashboard/").text
    Annotator(annotator).review_all()
    assert "Next steps" not in client_for(admin.user).get(study.url + "dashboard/").text
