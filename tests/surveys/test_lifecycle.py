import json
from hashlib import sha256

import pytest
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError

from surveys import lifecycle
from surveys.errors import StudyError
from surveys.models import Study
from surveys.participant.simulation import simulate_participant
from surveys.spec import parse_spec
from tests.fieldwork import RATING
from tests.visitor import Visitor


def changed(study, **changes):
    return parse_spec(study.spec.as_data() | changes)


def test_an_opened_study_cannot_be_edited(study):
    with pytest.raises(StudyError, match="only its recruitment settings can change"):
        lifecycle.edit_study(study, changed(study, consent="Something else"))
    assert Study.objects.get().spec.consent == ""


def test_recruitment_can_change_without_changing_the_hash(study):
    frozen = study.frozen_hash
    lifecycle.edit_study(study, changed(study, recruitment={"max_participants": 9}))
    lifecycle.stop_study(study, Study.State.PAUSED)
    lifecycle.open_study(study)

    assert study.spec.recruitment.max_participants == 9
    assert study.frozen_hash == frozen == lifecycle.content_hash(study)


def test_a_study_stored_before_a_field_was_added_keeps_its_hash_through_a_change_of_recruitment(make_study):
    study = make_study([RATING], open=False)
    older = json.loads(study.spec_json)
    del older["debrief"], older["blocks"][0]["shuffle"]
    Study.objects.update(spec_json=json.dumps(older))
    lifecycle.open_study(study)
    lifecycle.edit_study(study, changed(study, recruitment={"max_participants": 9}))

    stored = [json.dumps([older | {"recruitment": None}, []]), study.items_json, []]
    assert study.frozen_hash == lifecycle.content_hash(study) == sha256(json.dumps(stored).encode()).hexdigest()
    assert study.spec.recruitment.max_participants == 9


def test_the_hash_covers_the_consent_text_and_the_stimuli(make_study):
    study = make_study()
    study.stimuli.filter(pk=study.stimuli.first().pk).update(prediction="other")
    assert lifecycle.content_hash(study) != study.frozen_hash

    lifecycle.delete_study(study)
    assert make_study(consent="Other words").frozen_hash != study.frozen_hash


def test_editing_a_draft_discards_its_stimuli_and_pilot_runs(make_study):
    study = make_study(open=False)
    simulate_participant(study, {})
    lifecycle.edit_study(study, changed(study, seed=2))

    assert (study.build_state, study.stimuli.count(), study.participants.count(), study.items) == ("none", 0, 0, [])
    with pytest.raises(StudyError, match="before its stimuli are built"):
        lifecycle.open_study(study)


def test_a_study_with_participants_cannot_be_deleted(study):
    Visitor("/s/trial/").post()
    with pytest.raises(StudyError, match="has participants"):
        lifecycle.delete_study(study)
    with pytest.raises(ProtectedError):
        study.delete()


def test_the_database_refuses_an_open_study_that_is_not_built(make_study):
    make_study(build=False)
    with pytest.raises(IntegrityError), transaction.atomic():
        Study.objects.update(state="open")


def test_a_copy_is_a_draft_with_the_same_files(study):
    copy = lifecycle.copy_study(study, "again", None)

    assert (copy.state, copy.spec.blocks) == ("draft", study.spec.blocks)
    assert lifecycle.uploads_of(copy) == lifecycle.uploads_of(study)
    with pytest.raises(StudyError, match="'Again' is taken"):
        lifecycle.copy_study(study, "Again", None)


def test_finding_a_study_says_what_there_is(make_study):
    with pytest.raises(StudyError, match="There is no study yet"):
        lifecycle.find_study(None)
    study = make_study(build=False)
    assert lifecycle.find_study(None) == study
    make_study(build=False, slug="second")
    with pytest.raises(StudyError, match="Name one of: second, trial"):
        lifecycle.find_study(None)
    with pytest.raises(StudyError, match="no study 'third'"):
        lifecycle.find_study("third")
