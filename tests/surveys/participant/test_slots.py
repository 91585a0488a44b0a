import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from surveys.models import Answer, Participant, ParticipantPage
from surveys.participant.answering import complete_page
from surveys.participant.entry import preview_link
from surveys.participant.simulation import simulate_participant
from surveys.recruitment.exclusions import exclude, reinstate
from tests.fieldwork import (
    CHOICES,
    PROLIFIC,
    RATING,
    SCREENING,
    consent,
    let_time_pass,
    post_consent,
    prolific_link,
    run_of,
)

BETWEEN = CHOICES | {"design": "between", "items_each": 1}
PAGES = 3  # The welcome, the instructions and one question.


def at_once(action, arguments):
    """Each call has a thread and a database connection of its own, and all start together."""
    barrier = threading.Barrier(len(arguments))

    def call(argument):
        barrier.wait()
        try:
            return action(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(call, arguments))


@pytest.fixture
def new_client(client):
    """Clients that share one handler, which is slow to make."""
    client.get("/health/")

    def make():
        another = Client()
        another.handler = client.handler
        return another

    return make


def test_cells_stay_balanced_when_200_arrive_50_at_a_time_and_30_percent_drop_out(
    transactional_db, make_study, new_client
):
    make_study([BETWEEN], recruitment={"max_participants": 200})
    rng, completed = random.Random(5), Participant.objects.filter(state="completed")

    def take_part(pages):
        client = new_client()
        arrival = post_consent(client)
        if arrival.status_code != 303:
            assert "is full" in arrival.text
            return 0
        for page in range(pages):
            assert client.post(arrival["Location"], {"page": page, "choice": "A"}).status_code == 303
        return int(pages == PAGES)

    finishers = 0
    while finishers < 200:
        finishers += sum(at_once(take_part, [rng.randrange(PAGES) if rng.random() < 0.3 else PAGES for _ in range(50)]))
        let_time_pass(minutes=31)

    assert completed.count() == Answer.objects.count() == finishers == 200
    assert 0.25 < 1 - 200 / Participant.objects.count() < 0.35
    # Counted from what people were really shown: 4 methods, 2 items and 2 sides for the strong model.
    shown = ParticipantPage.objects.filter(participant__in=completed, kind="question")
    cells = Counter((trial.method, trial.item, trial.facts["strong"]) for trial in shown)
    assert len(cells) == 16
    assert max(cells.values()) - min(cells.values()) <= 1


def test_simultaneous_posts_give_one_run_and_one_answer(transactional_db, make_study, new_client):
    make_study([RATING], recruitment=PROLIFIC)
    (link,) = {each["Location"] for each in at_once(lambda _: post_consent(new_client(), prolific_link("a")), range(8))}
    new_client().post(link, {"page": 0})
    replies = at_once(lambda rating: new_client().post(link, {"page": 1, "q1": rating}), range(1, 6))

    winners = [rating for rating, reply in enumerate(replies, start=1) if "repeated" not in reply["Location"]]
    assert [Answer.objects.get().value["q1"]] == winners


def test_an_idle_slot_is_given_out_again_with_the_same_sequence(make_study):
    make_study([CHOICES])
    idle = run_of(consent())
    let_time_pass(minutes=29)
    assert run_of(consent()).slot == 1
    let_time_pass(minutes=2)
    replacement = run_of(consent())

    def sequence(participant):
        return [page.content for page in participant.pages.order_by("position")]

    assert replacement.slot == 0
    assert sequence(replacement) == sequence(idle)


def test_later_arrivals_even_out_a_late_returner(make_study):
    make_study([CHOICES | {"design": "between"}], recruitment={"max_participants": 16})
    late = consent()
    let_time_pass(minutes=31)
    consent().finish()
    late.finish()
    for _ in range(14):
        consent().finish()

    assert list(Counter(Participant.objects.values_list("condition", flat=True)).values()) == [4] * 4
    assert "is full" in post_consent(Client()).text


def test_someone_whose_seat_is_given_away_during_their_post_gets_another(make_study):
    make_study([RATING])
    as_read = run_of(consent())
    let_time_pass(minutes=31)
    consent()

    assert complete_page(as_read, as_read.pages.get(position=0), None)
    assert list(Participant.objects.order_by("number").values_list("seat", flat=True)) == [1, 0]


def test_previews_simulated_runs_and_unusable_runs_fill_no_slot(make_study):
    study = make_study([SCREENING], recruitment={"max_participants": 1})
    consent(preview_link(study)).finish()
    simulate_participant(study, {})
    consent().finish(lambda screen: {"q1": "2"})
    excluded = consent()
    excluded.finish()
    exclude(run_of(excluded), "a colleague")
    replacement = consent()

    assert run_of(replacement).slot == 0
    reinstate(run_of(excluded))
    assert run_of(excluded).seat == 1
