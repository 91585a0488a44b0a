import json

import pytest

from explain.errors import ExplainError
from explain.evaluation import EVALUATIONS, Available, checked_options, run
from explain.methods import METHODS
from tests.explain.models.samples import reviews, squares, trained

AVAILABLE = Available(METHODS, ["Loans", "Credit cards"])


@pytest.mark.parametrize("name", EVALUATIONS)
def test_checked_options_are_json_that_passes_the_check_again(name):
    defaults = checked_options(name, {}, AVAILABLE)
    assert checked_options(name, json.loads(json.dumps(defaults)), AVAILABLE) == defaults


def test_typed_options_may_have_spaces_capitals_and_repeats():
    options = checked_options("robustness", {"attacks": " FGSM, deepfool,fgsm,", "examples": " 7 "}, AVAILABLE)
    assert (options["attacks"], options["examples"]) == (["fgsm", "deepfool"], 7)


@pytest.mark.parametrize("typed", ["20 40", "20,40", " 20, 40 ", "20;40", [20, 40]])
def test_numbers_may_have_spaces_or_commas_between_them(typed):
    assert checked_options("filter_removal", {"counts": typed}, AVAILABLE)["counts"] == [20, 40]


def test_a_mistyped_source_is_named_with_the_classes():
    assert checked_options("column_removal", {"source": "credit cards"}, AVAILABLE)["source"] == "Credit cards"
    with pytest.raises(ExplainError, match="cannot take 'Lons' for source: choose from Loans, Credit cards"):
        checked_options("column_removal", {"source": "Lons"}, AVAILABLE)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("speed", {}, "no evaluation 'speed'"),
        ("deletion", {"count": 3}, "no option 'count'. It has: examples, methods"),
        ("deletion", {"examples": 0}, "cannot take 0 for examples"),
        ("deletion", {"examples": "2.5"}, "should be a valid integer"),
        ("deletion", {"methods": "shapp"}, "for methods: choose from acd"),
        ("top_phrases", {"lengths": list(range(1, 99))}, "from 1 to 50 values"),
        ("robustness", {}, "is for image data"),
        ("filter_removal", {}, "needs a textcnn"),
    ],
)
def test_a_request_that_cannot_be_met_names_its_cause(name, options, message):
    with pytest.raises(ExplainError, match=message):
        run(name, trained("lstm"), reviews(), **options)


def test_a_model_for_other_data_is_refused():
    with pytest.raises(ExplainError, match="no class for 'NW'"):
        run("deletion", trained("lstm"), squares())
