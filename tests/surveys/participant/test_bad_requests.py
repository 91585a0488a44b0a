from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.test import Client

from surveys.models import Answer, Participant
from tests.fieldwork import CHOICES, EVERY_TYPE, RATING, consent, run_of

HUGE = "9" * 40
FORM = "application/x-www-form-urlencoded"


def test_malformed_and_oversized_posts_get_a_4xx_and_change_nothing(make_study, client):
    make_study([EVERY_TYPE])
    visitor = consent()
    question = visitor.to_question()
    good, before = question.any_answer(), list(Participant.objects.values())
    changes = [{name: value} for name in ("page", "seconds", "pictures_failed") for value in (HUGE, "-1", "\0", "inf")]
    changes += [{"page": "9" * 5000}, {"q5": "x" * 200_000}, {"padding": "x" * 200_000}, {"q5": "x" * 3_000_000}]
    changes += [{"upload": SimpleUploadedFile("a.bin", bytes(500_000))}]
    responses = [client.post(question.url, good | change) for change in changes]
    responses += [
        client.generic("POST", question.url, body, content_type)
        for body, content_type in [
            (b"\xff\xfe\x00", FORM),
            (urlencode(good), f"{FORM}; charset=utf-7"),
            (b'{"page": 1}', "application/json"),
            (b"--x\r\nbroken", "multipart/form-data"),
            ("a=1&" * 30_000, FORM),
        ]
    ]
    responses += [client.put(question.url), client.post(f"{question.path}withdraw/")]
    responses += [client.post("/s/trial/", {"visit": visit}) for visit in ("", "\0" * 32, "g" * 32, "0" * 100_000)]

    assert [response.status_code for response in responses if not 400 <= response.status_code < 500] == []
    assert list(Participant.objects.values()) == before
    assert not Answer.objects.exists()
    assert client.post(question.url, good).status_code == 303


def test_the_refusal_of_an_oversized_post_names_the_limit(make_study, client):
    make_study([RATING])
    response = client.post(consent().screen.url, {"page": 0, "padding": "x" * 64_000})
    assert (response.status_code, "more than the 64 kB" in response.text) == (413, True)


def test_odd_addresses_get_a_calm_404(make_study, client):
    make_study([RATING])
    own = consent().screen.path
    paths = [f"{own}{HUGE}/0.png", f"{own}0/{HUGE}.png", f"{own}{'9' * 5000}/0.png", "/p/a%00b/", f"/p/{'a' * 999}/"]
    for path in *paths, "/s/a%00/", "/s/other/", "/s/trial/?preview=%00", "/p/nobody/withdraw/":
        response = client.get(path)
        assert response.status_code == 404, path
        assert "Please check that the link is complete" in response.text


def test_an_answer_that_cannot_be_stored_gives_no_code_and_can_be_sent_again(make_study):
    def with_a_full_disk(execute, sql, *more):
        if "INSERT" in sql:
            raise OperationalError
        return execute(sql, *more)

    make_study([RATING], recruitment={"exits": [{"code": "DONE42"}]})
    visitor = consent()
    question = visitor.to_question()
    with connection.execute_wrapper(with_a_full_disk):
        failure = Client(raise_request_exception=False).post(question.url, question.any_answer())

    assert failure.status_code == 500
    assert "reload this page to carry on" in failure.text
    assert run_of(visitor).state == "active"
    assert "DONE42" in visitor.post(question).html


def test_the_same_answer_sent_twice_draws_no_remark(make_study):
    make_study([RATING])
    visitor = consent()
    question = visitor.to_question()
    assert visitor.post(question).url == visitor.post(question).url == question.path


@pytest.mark.django_db(transaction=True)
def test_an_answer_and_the_next_page_take_few_queries(make_study, client, django_assert_max_num_queries):
    make_study([CHOICES])
    question = consent().to_question()
    consent().finish()  # The server has then read each stimulus.
    with django_assert_max_num_queries(5):  # With BEGIN and COMMIT.
        client.post(question.url, question.any_answer())
    with django_assert_max_num_queries(1):
        client.get(question.url)
