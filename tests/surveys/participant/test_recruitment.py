import html
from urllib.parse import quote

import pytest
from django.db import connection
from django.test import Client

from surveys.lifecycle import stop_study
from surveys.models import Participant, RecruitmentId, Study
from surveys.participant.entry import preview_link
from tests.fieldwork import (
    CODES,
    PROLIFIC,
    RATING,
    SONA,
    SONA_EXIT,
    consent,
    let_time_pass,
    post_consent,
    prolific_link,
    run_of,
)
from tests.visitor import Visitor


@pytest.fixture
def prolific(make_study):
    return make_study([RATING], recruitment=PROLIFIC)


def test_a_link_preview_allocates_nothing(prolific, client):
    assert client.get(prolific_link("abc")).status_code == client.head(prolific_link("abc")).status_code == 200
    assert not Participant.objects.exists()
    assert not RecruitmentId.objects.exists()


def test_the_prolific_link_resumes_the_same_run_in_another_browser(prolific):
    first = consent(prolific_link("abc", "sub1"))
    question = first.to_question()
    second = Visitor(prolific_link("abc", "sub1")).screen

    assert (second.url, second.hidden) == (question.url, question.hidden)
    assert list(RecruitmentId.objects.values_list("value", "submission")) == [("abc", "sub1")]


def test_two_consent_forms_for_one_id_start_one_run(prolific):
    tabs = [Visitor(prolific_link("abc")) for _ in range(2)]
    assert tabs[0].post().url == tabs[1].post().url
    assert Participant.objects.count() == 1


def test_the_code_comes_only_after_the_last_answer_both_shown_and_linked(prolific):
    visitor = consent(prolific_link("abc"))
    end = visitor.finish()

    assert not any(code in screen.html for screen in visitor.seen[:-1] for code in CODES.values())
    assert [code for code in CODES.values() if code in end.html] == ["DONE42"]
    assert ">DONE42<" in end.html
    assert 'href="https://app.prolific.com/submissions/complete?cc=DONE42"' in end.html
    assert "data-leave-after" in end.html


def test_someone_who_returns_to_the_end_sees_the_code_and_is_not_sent_away(prolific):
    consent(prolific_link("abc")).finish()
    Participant.objects.update(finished_at="2020-01-01T00:00Z")
    again = Visitor(prolific_link("abc")).screen

    assert ">DONE42<" in again.html
    assert "data-leave-after" not in again.html


def test_declining_takes_its_own_exit_and_stores_nothing(prolific):
    end = Visitor(prolific_link("abc")).post(decline="1")
    assert [code for code in CODES.values() if code in end.html] == ["NOTHANKS"]
    assert not RecruitmentId.objects.exists()


def test_declining_after_consent_offers_withdrawal(make_study):
    make_study([RATING])
    visitor = consent()
    assert visitor.post(visitor.seen[0], decline="1").url.endswith("/withdraw/")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (None, "placeholder"),
        ("?PROLIFIC_PID=" + quote("{{%PROLIFIC_PID%}}"), "placeholder"),
        ("", "incomplete"),
        ("?PROLIFIC_PID=+", "incomplete"),
        ("?PROLIFIC_PID=a%00b", "incomplete"),
        ("?PROLIFIC_PID=" + "a" * 201, "at most 200 characters"),
    ],
)
def test_a_link_without_a_usable_id_starts_nothing(prolific, client, query, message):
    link = prolific.link if query is None else f"/s/trial/{query}"
    for response in client.get(link), post_consent(client, link):
        assert response.status_code == 400
        assert message in response.text
    assert not Participant.objects.exists()


def test_an_id_appended_after_a_placeholder_is_used(prolific):
    consent(f"{prolific.link}&PROLIFIC_PID=abc")
    assert list(RecruitmentId.objects.values_list("value", "submission")) == [("abc", "")]


def test_a_sona_code_alone_opens_neither_the_run_nor_its_exit(make_study, client):
    study = make_study([RATING], recruitment=SONA)
    assert study.link.endswith("/s/trial/?id=%SURVEY_CODE%")
    assert client.get(study.link).status_code == 400
    owner = consent("/s/trial/?id=42")
    assert owner.post(owner.seen[0]).path == run_of(owner).get_absolute_url()
    assert f'href="{html.escape(SONA_EXIT)}42"' in owner.finish().html

    guesses = [
        client.get("/s/trial/?id=42"),
        post_consent(client, "/s/trial/?id=42"),
        client.post("/s/trial/?id=42", {"visit": "0" * 32, "decline": "1"}),
    ]
    for guess in guesses:
        assert "already started this study" in guess.text
        assert run_of(owner).token not in guess.text
        assert "hush" not in guess.text
    assert Participant.objects.count() == 1


@pytest.mark.parametrize("secret", [False, True])
def test_another_service_has_its_own_parameter_and_exit(make_study, secret):
    exits = [{"url": "https://panel.example/done?who={id}&ok=1"}]
    make_study([RATING], recruitment={"source": "other", "id_parameter": "rid", "secret_ids": secret, "exits": exits})
    link = "/s/trial/?rid=" + quote('"><script>&x=1')
    end = consent(link).finish()

    assert 'href="https://panel.example/done?who=%22%3E%3Cscript%3E%26x%3D1&amp;ok=1"' in end.html
    assert (Visitor(link).screen.url == end.url) == secret


@pytest.mark.parametrize(("state", "message"), [("paused", "is paused"), ("closed", "has ended"), ("open", "is full")])
def test_newcomers_are_turned_away_and_a_late_returner_finishes(make_study, client, state, message):
    study = make_study([RATING], recruitment=PROLIFIC | {"max_participants": 1})
    consent(prolific_link("late"))
    let_time_pass(minutes=31)
    consent(prolific_link("replacement")).finish()
    if state != "open":
        stop_study(study, Study.State(state))

    for refusal in client.get(prolific_link("new")), post_consent(client, prolific_link("new")):
        assert message in refusal.text
        assert "return your submission" in refusal.text
    assert "DONE42" in Visitor(prolific_link("late")).finish().html
    assert list(Participant.objects.values_list("state", flat=True)) == ["completed"] * 2


def test_a_preview_needs_no_id(prolific):
    end = consent(preview_link(prolific)).finish()
    assert "data-leave-after" not in end.html
    assert Participant.objects.get().kind == "preview"


def test_one_network_can_start_only_so_many_runs_and_its_address_is_not_kept(make_study, client, caplog):
    make_study([RATING], recruitment={"starts_per_address": 2})
    addresses = ["192.0.2.7", "::ffff:192.0.2.7", "192.0.2.7", "192.0.2.8", *(f"2001:db8::{n}" for n in (1, 2, 3))]
    statuses = [post_consent(client, REMOTE_ADDR=address).status_code for address in addresses]

    assert statuses == [303, 303, 429, 303, 303, 303, 429]
    assert Participant.objects.count() == 5
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            assert "192.0.2" not in str(cursor.fetchall())
    assert "192.0.2" not in caplog.text


def test_a_lecture_hall_behind_one_address_gets_in(make_study):
    make_study([RATING])
    client = Client(REMOTE_ADDR="192.0.2.9")
    assert {post_consent(client).status_code for _ in range(300)} == {303}
