"""What must hold on either database."""

import json

from tests.services.people import answering
from tests.services.processes import wait_for


def stimuli(installation):
    return sorted(
        installation.query(
            "SELECT s.key, s.prediction, a.sha256 FROM surveys_stimulus s JOIN surveys_artifact a ON a.key = figure_id "
            "JOIN surveys_study ON surveys_study.id = study_id WHERE slug = 'trial'"
        )
    )


def stored_answers(installation, person):
    rows = installation.query(
        "SELECT t.position, CAST(a.value AS text) FROM surveys_answer a "
        "JOIN surveys_participantpage t ON t.id = a.page_id "
        f"JOIN surveys_participant p ON p.id = t.participant_id WHERE token = '{person.token}'"
    )
    return {position: json.loads(value) for position, value in rows}


def assert_nothing_is_lost(installation, people):
    for person in people:
        stored = stored_answers(installation, person)
        assert person.acknowledged
        assert stored.keys() >= person.acknowledged.keys()
        for position, posted in person.acknowledged.items():
            assert stored[position].get("choice") == posted.get("choice")
        state = installation.query(f"SELECT state FROM surveys_participant WHERE token = '{person.token}'")
        assert state == [("completed",)]


def kill_the_server_mid_survey(installation, port, server, start_again):
    """Returns the new server."""
    with answering(port, "trial", 8, pause=0.02) as people:
        wait_for(lambda: all(len(person.acknowledged) >= 2 for person in people), "the first answers")
        server.stop()
        assert any(person.screen.forms for person in people)
        server = start_again()
    assert_nothing_is_lost(installation, people)
    return server
