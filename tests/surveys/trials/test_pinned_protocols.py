import json
from pathlib import Path

import pytest

from surveys.design import seeded
from surveys.sequence import sequence_for
from surveys.spec import parse_spec
from surveys.trials import Pool, Predictions
from surveys.trials.base import Answered
from tests.surveys.trials.protocol_record import BLOCKS, record

PINNED = json.loads(Path(__file__).with_name("pinned_protocols.json").read_text())


@pytest.mark.parametrize("name", BLOCKS)
def test_a_protocol_gives_the_items_pages_and_scores_of_the_first_release(name):
    assert record(name, parse_spec, sequence_for, seeded, Pool, Predictions, Answered) == PINNED[name]
