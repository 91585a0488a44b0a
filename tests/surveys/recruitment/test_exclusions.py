import itertools

import pytest
from django.core.management import CommandError, call_command

from surveys.errors import StudyError
from surveys.lifecycle import edit_study
from surveys.models import Answer, Participant
from surveys.recruitment.exclusions import declared_reason, exclude, reinstate
from surveys.results.roster import roster
from surveys.spec import parse_spec
from tests.fieldwork import CHOICES, PROLIFIC, RATING, consent, let_time_pass, prolific_link, run_of

RULES = {"speeding": True, "constant_answers": True, "focus_loss": True, "missing_pictures": True}
CAREFUL = {"seconds": "5", "hidden_seconds": "5", "pictures_failed": "0"}
BEHAVIOURS = [
    ("AAAB", {}, ()),
    ("AAAB", {"seconds": "1.9", "hidden_seconds": "0"}, ("speeding",)),
    ("A", {}, ("constant answers",)),
    ("AAAB", {"hidden_seconds": "5.1"}, ("focus loss",)),
    ("AAAB", {"pictures_failed": "1"}, ("missing pictures",)),
    ("AAAB", {"seconds": "", "hidden_seconds": ""}, ("speeding",)),
]


def take(choices, details):
    visitor, choices = consent(), itertools.cycle(choices)
    visitor.finish(lambda screen: CAREFUL | details | {"choice": next(choices)})
    return run_of(visitor)


@pytest.mark.parametrize("declared", [False, True])
def test_careless_runs_are_flagged_and_excluded_only_by_a_declared_rule(make_study, declared):
    study = make_study([CHOICES], exclusions=RULES if declared else {})
    people = [take(choices, details) for choices, details, _ in BEHAVIOURS]

    reasons = [f"declared rule: {flags[0]}" if declared and flags else "" for *_, flags in BEHAVIOURS]
    assert [entry.flags for entry in roster(study, Participant.Kind.REAL)] == [flags for *_, flags in BEHAVIOURS]
    assert [person.exclusion for person in people] == [declared_reason(study, person) for person in people] == reasons
    assert {person.state for person in people} == {"completed"}
    assert [person.slot for person in people] == ([0, 1, 1, 1, 1, 1] if declared else [0, 1, 2, 3, 4, 5])
    assert Answer.objects.count() == 6 * 8


def test_a_few_equal_answers_are_not_constant_answers(make_study):
    make_study([CHOICES | {"items_each": 1}])
    assert take("A", {}).flags == []


def test_without_a_script_the_server_times_the_answer_unless_there_was_a_break(make_study):
    make_study([CHOICES])
    visitor = consent()
    visitor.to_question()
    for minutes in 10, 31:
        let_time_pass(minutes=minutes)
        visitor.post()
    timed, after_break = Answer.objects.order_by("page__position")

    assert 600 <= timed.seconds < 1800
    assert (timed.hidden_seconds, after_break.seconds) == (None, None)


def test_declared_rules_cannot_be_changed_or_overruled_after_opening(make_study):
    study = make_study([CHOICES], exclusions={"speeding": True})
    speeder = take("AB", {"seconds": "1"})

    with pytest.raises(StudyError, match="has been opened"):
        edit_study(study, parse_spec(study.spec.as_data() | {"exclusions": {}}))
    with pytest.raises(StudyError, match="declared rule: speeding"):
        reinstate(speeder)


def test_someone_excluded_under_way_finishes_and_is_paid_but_holds_no_slot(make_study):
    study = make_study([RATING], recruitment=PROLIFIC)
    visitor = consent(prolific_link("abc"))
    exclude(run_of(visitor), " a\ncolleague ")

    assert "DONE42" in visitor.finish().html
    assert run_of(visitor).seat is None
    assert (run_of(visitor).exclusion, declared_reason(study, run_of(visitor))) == ("a colleague", "")


def test_the_command_excludes_by_id_and_undoes_by_code(make_study):
    make_study([RATING], recruitment=PROLIFIC)
    visitor = consent(prolific_link("abc"))
    visitor.finish()
    for name, reason, message in ("abc", " ", "needs a reason"), ("P2", "why", "no participant with"):
        with pytest.raises(CommandError, match=message):
            call_command("exclude_participant", "trial", name, "--reason", reason)

    call_command("exclude_participant", "trial", "abc", "--reason", "took part before")
    assert (run_of(visitor).exclusion, Answer.objects.count()) == ("took part before", 1)
    call_command("exclude_participant", "trial", "p0001", "--undo")
    assert (run_of(visitor).exclusion, run_of(visitor).seat) == ("", 0)


def test_the_admin_excludes_and_reinstates(make_study, admin_client):
    study = make_study([RATING])
    person = take("A", {})
    url = f"/admin/surveys/study/{study.pk}/participants/{person.pk}/manage/"

    assert "needs a reason" in admin_client.post(url, {"reason": "a\0"}, follow=True).text
    assert "<strong>&lt;b&gt;bot</strong>" in admin_client.post(url, {"reason": "<b>bot"}, follow=True).text
    assert Participant.objects.get().exclusion == "<b>bot"
    admin_client.post(url, {"reinstate": "1"})
    assert Participant.objects.get().exclusion == ""
