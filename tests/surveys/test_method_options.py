"""A study's methods are checked before any work is spent on them."""

import json
import sys

import pytest

from explain.methods import METHODS
from surveys import lifecycle
from surveys.building import code
from surveys.building.progress import start_build
from surveys.building.running import build_here
from surveys.errors import StudyError
from surveys.models import RegisteredCode, Study
from surveys.spec import parse_spec
from tests.studies import IMAGE_MODELS, TEXT_MODELS, study_data


def blocks(models, *methods):
    return [{"ask": "choose_model", "models": models, "methods": list(methods), "items": 1}]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"built_in": "ig", "options": {"stepz": 9}}, "ig has no option 'stepz'. It has: unit, reference, steps"),
        ({"built_in": "ig", "options": {"steps": 2.5}}, "cannot take 2.5 for steps"),
        ({"built_in": "acd", "options": {"variant": "best"}}, "cannot take 'best' for variant"),
        ({"python": "my.method", "options": {"unit": 0, "anything": 1}}, "cannot take 0 for unit"),
    ],
)
def test_a_wrong_option_is_refused_when_the_study_is_read(method, message):
    with pytest.raises(StudyError, match=f"methods.mine.options: .*{message}"):
        parse_spec(study_data(methods={"mine": method}))


def test_a_study_that_was_stored_with_a_wrong_option_still_opens():
    data = study_data(methods={"mine": {"built_in": "ig", "options": {"stepz": 9}}})
    assert Study(spec_json=json.dumps(data)).spec.methods["mine"].options == {"stepz": 9}


def test_a_new_version_of_one_method_makes_only_its_figures_again(make_study, monkeypatch):
    study = make_study(blocks(TEXT_MODELS, "cd", "occlusion"), open=False)
    monkeypatch.setattr(METHODS["cd"], "version", 99)
    copy = lifecycle.create_study(study.spec.model_copy(update={"slug": "copy"}), lifecycle.uploads_of(study), None)
    start_build(copy)
    build_here(copy)
    assert {job.label.split()[-1] for job in copy.jobs.filter(kind="figure")} == {"cd"}


def test_a_method_for_other_data_is_refused_before_any_training(make_study):
    with pytest.raises(StudyError, match="the method gradcam cannot explain text data"):
        make_study(blocks(TEXT_MODELS, "cd", "gradcam"), seed=77)
    assert [job.kind for job in Study.objects.get().jobs.all()] == ["dataset"]


def test_an_own_methods_wrong_shape_ends_the_build_at_its_first_example(make_study, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "misshapen.py").write_text("def method(model, x, target): return model(x[None])")
    code.register("misshapen.method", RegisteredCode.Kind.METHOD, tmp_path)
    with pytest.raises(StudyError, match=r"returned scores of shape \(1, 10\)"):
        make_study(blocks(IMAGE_MODELS, "acd", "mine"), methods={"mine": {"python": "misshapen.method"}})
    assert Study.objects.get().jobs.filter(kind="figure").count() == len(IMAGE_MODELS)
