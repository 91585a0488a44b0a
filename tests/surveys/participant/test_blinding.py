from io import BytesIO

import pytest
from PIL import Image

from surveys import files
from surveys.models import ParticipantPage
from tests.blinding import assert_blind, skeletons
from tests.fieldwork import consent, run_of
from tests.studies import PAPER_BLOCKS


def test_nothing_sent_names_the_method_the_model_or_the_answer(study):
    visitors = assert_blind(study)

    questions = ParticipantPage.objects.filter(kind="question", block=0)
    assert {(trial.method, trial.facts["strong"]) for trial in questions} == {
        (method, side) for method in study.spec.blocks[0].methods for side in "AB"
    }
    assert {block: len(pages) for block, pages in skeletons(study, visitors).items()} == {0: 1, 1: 1, 2: 1, 3: 1}


def test_the_search_finds_a_leak(make_study):
    study = make_study(PAPER_BLOCKS[:1], title="Is ACD any good?")
    with pytest.raises(AssertionError, match="sends 'ACD'"):
        assert_blind(study)


def test_the_pictures_of_a_page_have_one_length_and_keep_their_pixels(make_study, client):
    study = make_study(PAPER_BLOCKS[2:3])
    visitor = consent()
    visitor.to_question()
    keys = run_of(visitor).pages.get(position=2).stimuli
    stored = [files.read(str(study.stimuli.get(key=key).picture)) for key in keys]
    sent = [client.get(f"{visitor.screen.path}2/{place}.png").content for place in range(4)]

    assert len(set(map(len, stored))) > len(set(map(len, sent))) == 1
    for original, padded in zip(stored, sent, strict=True):
        Image.open(BytesIO(padded)).verify()
        assert Image.open(BytesIO(padded)).tobytes() == Image.open(BytesIO(original)).tobytes()


def test_all_image_figures_have_one_size(study):
    assert len(set(study.stimuli.exclude(picture="").values_list("width", "height"))) == 1
