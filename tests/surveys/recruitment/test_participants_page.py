from django.urls import reverse

from surveys.recruitment.erasure import withdraw
from surveys.recruitment.exclusions import exclude
from tests.fieldwork import COMPREHENSION, RATING, SCREENING, consent, run_of


def take(*answers):
    visitor = consent()
    visitor.post()
    for answer in answers:
        visitor.post(q1=answer)
    return run_of(visitor)


def test_each_person_is_counted_on_the_pages_that_they_saw(make_study, admin_client):
    study = make_study([SCREENING, COMPREHENSION, RATING])
    take(2)  # Screened out on page 2.
    take(1, 2, 2)  # Fails the second try, on page 4.
    take(1, 1, 3)  # Skips page 4, and finishes.
    take(1, 2, 1)  # Needs the second try, and is on page 5.
    withdraw(take(1, 1))  # Skips page 4, and withdraws on page 5.
    withdraw(take(1, 1, 3))  # Withdraws after the end.
    funnel = admin_client.get(reverse("admin:study_participants", args=[study.pk])).context["funnel"]

    assert [(page.reached, dict(page.last)) for _, page in funnel] == [
        (6, {}),
        (6, {"stopped": 1}),
        (5, {}),
        (2, {"stopped": 1}),
        (4, {"finished": 1, "under_way": 1, "withdrew": 2}),
    ]


def test_everyone_who_is_excluded_is_in_the_count_and_the_filter(make_study, admin_client):
    study = make_study([SCREENING])
    for person in take(), take(2), take(1):
        exclude(person, "a colleague")
    take(1)
    context = admin_client.get(reverse("admin:study_participants", args=[study.pk]), {"outcome": "excluded"}).context

    assert {name: count for name, _, count in context["outcomes"] if count} == {"finished": 1, "excluded": 3}
    assert [str(person) for person in context["page"]] == ["P0003", "P0002", "P0001"]


def test_a_block_that_one_condition_gets_counts_only_its_people(make_study, admin_client):
    tutorial = {"ask": "page", "text": "Read this.", "when": {"tutorial": ["given"]}}
    study = make_study([tutorial, RATING], factors={"tutorial": {"between": ["given", "withheld"]}})
    for _ in range(2):
        consent().finish()
    funnel = admin_client.get(reverse("admin:study_participants", args=[study.pk])).context["funnel"]

    assert [(page.number, page.reached) for _, page in funnel] == [("1", 2), ("2", 1), ("2 to 3", 2)]


def test_the_list_of_answers_gives_each_ones_page_as_a_number(make_study, admin_client):
    make_study([RATING])
    consent().finish()
    assert '<td class="field-page_number">2</td>' in admin_client.get("/admin/surveys/answer/").text
