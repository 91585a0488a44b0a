import pytest
from django.test import Client

from surveys.models import Answer, Participant
from tests.visitor import Visitor


def test_the_whole_survey_can_be_taken_without_scripts_or_cookies(study):
    visitor = Visitor("/s/trial/")
    end = visitor.finish()

    assert "less accurate on purpose" in end.html
    assert Participant.objects.get().state == "completed"
    assert Answer.objects.count() == 2 * (2 * 4 + 2)
    assert not any(screen.response.cookies for screen in visitor.seen)


def test_nothing_is_stored_before_consent_or_on_declining(study):
    visitor = Visitor("/s/trial/")
    assert "Nothing about you has been stored" in visitor.post(decline="1").html
    assert not Participant.objects.exists()


def test_consent_posted_twice_starts_one_run(study):
    visitor = Visitor("/s/trial/")
    consent = visitor.screen
    assert visitor.post(consent).url == visitor.post(consent).url
    assert Participant.objects.count() == 1


def test_the_first_answer_stands_and_the_participant_is_told(study):
    visitor = Visitor("/s/trial/")
    question = visitor.to_question()
    visitor.post(question, choice="A")

    assert "first answer stands" in visitor.post(question, choice="B").html
    assert Answer.objects.get().value == {"choice": "A"}
    assert Participant.objects.get().position == int(question.hidden["page"]) + 1


def test_the_personal_link_leads_to_the_current_page_and_an_earlier_address_adds_a_note(study):
    visitor = Visitor("/s/trial/")
    welcome = visitor.post()
    question = visitor.to_question()

    assert visitor.get(welcome.path).html == question.html
    assert "have given stand" in visitor.get(welcome.url).html
    assert visitor.screen.hidden == question.hidden
    assert "have given stand" not in visitor.post(choice="").html


def test_a_blank_answer_is_asked_for_again(study):
    visitor = Visitor("/s/trial/")
    question = visitor.to_question()
    again = visitor.post(choice="", seconds="4.5")

    assert "Please answer this question" in again.html
    assert again.hidden == question.hidden | {"seconds": "4.5"}
    assert not Answer.objects.exists()


def test_a_ranking_with_a_tie_is_refused(study):
    visitor = Visitor("/s/trial/")
    while "rank_A" not in visitor.screen.options:
        visitor.post()
    stored = Answer.objects.count()

    assert "each rank only once" in visitor.post(rank_A="2").html
    assert Answer.objects.count() == stored


@pytest.mark.parametrize("fields", [{"page": "x"}, {"page": "7"}, {"page": ""}, {"seconds": "nan"}, {"seconds": "-1"}])
def test_a_malformed_post_changes_nothing(study, fields):
    visitor = Visitor("/s/trial/")
    question = visitor.to_question()

    assert visitor.post(**fields).response.status_code == 400
    assert Participant.objects.get().position == int(question.hidden["page"])


def test_pictures_are_served_up_to_one_page_ahead(study):
    visitor = Visitor("/s/trial/")
    visitor.post()
    participant = Participant.objects.get()
    first = participant.pages.filter(block=2, kind="question").order_by("position").first().position
    url = f"{participant.get_absolute_url()}{first}/0.png"
    while int(visitor.screen.hidden["page"]) < first - 1:
        assert Client().get(url).status_code == 404
        visitor.post()

    assert url in visitor.screen.links
    assert Client().get(url).content.startswith(b"\x89PNG")


def test_a_draft_has_no_public_page(make_study):
    make_study(open=False)
    assert Client().get("/s/trial/").status_code == 404
