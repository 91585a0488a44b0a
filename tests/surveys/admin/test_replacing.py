"""Replacing an example changes that one alone."""

import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from surveys.building import review
from surveys.building.choosing import choose_items
from surveys.building.loading import load_predictions
from surveys.building.plan import Plan
from surveys.errors import StudyError
from surveys.models import Study
from surveys.spec import parse_spec
from tests.exploring import url, work
from tests.fieldwork import CHOICES
from tests.studies import TEXT_MODELS

STEPS = [{"show": ["input", "prediction"], "questions": [{"name": "final", "type": "decision", "text": "Which?"}]}]
ITEM_SET = {"items": {"set": {"model": "lstm", "methods": ["cd"], "count": 4}}}
TRIALS = {"ask": "trials", "name": "decide", "items": "set", "steps": STEPS}


def replace(client, study, example, **fields):
    address = url(study, "replace", "sentences", example)
    page = client.post(address, {"revision": study.revision} | fields, follow=True).text
    work()
    study.refresh_from_db()
    return page


def examples_of(items):
    return [example for block in items for item in block for example in item.examples]


def chooser(study, **changes):
    """Gives the items for a list of avoided examples, without drawing them."""
    built, names = Plan(study).built, review.example_names(study, "sentences")

    def choose(avoided):
        data = study.spec.as_data() | changes
        data["datasets"]["sentences"]["avoid"] = [names[example] for example in avoided]
        return choose_items(parse_spec(data), built["dataset"], built["predictions"])

    return choose


def test_in_every_protocol_one_like_example_changes_also_when_a_new_one_is_replaced_again(make_study):
    study = make_study([CHOICES], open=False)
    one = {"models": TEXT_MODELS[:1], "methods": ["cd", "ig"], "items": 4, "practice": 2}
    blocks = [one | {"ask": ask, "models": TEXT_MODELS} for ask in ("choose_model", "rank_trust")]
    blocks += [one | {"ask": ask} for ask in ("agreement", "assisted_decision", "simulate")]
    choose = chooser(study, blocks=[*blocks, one | {"ask": "distinction", "candidates": 2}, TRIALS], **ITEM_SET)
    predictions = load_predictions(study.artifact("predictions", "lstm"))
    avoided, before = [], choose([])
    for place in [*range(len(before))] * 2:
        avoided.append(old := before[place][-1].examples[0])
        after = choose(avoided)
        [(gone, new)] = [
            pair for pair in zip(examples_of(before), examples_of(after), strict=True) if pair[0] != pair[1]
        ]
        assert gone == old
        assert new not in [*avoided, *examples_of(before)]
        assert predictions.right[new] == predictions.right[old]
        item, was = after[place][-1], before[place][-1]
        assert (item.practice, item.stratum, list(item.replacing)) == (was.practice, was.stratum, [str(new)])
        assert item.facts.get("true_class", item.truth) in (None, predictions.classes[predictions.truth[new]])
        before = after


def test_review_marks_the_new_example_and_no_other(admin_client, make_study):
    study = make_study([CHOICES, CHOICES | {"ask": "rank_trust"}], open=False)
    before, names = examples_of(study.items), review.example_names(study, "sentences")
    replace(admin_client, study, before[0])

    new, *others = examples_of(study.items)
    assert (study.build_state, others) == ("ready", before[1:])
    assert set(study.stimuli.values_list("example", flat=True)) == {new, *others}
    page = admin_client.get(url(study, "review") + "?new=1").text
    assert "Block 1 has 1 new example" in page
    assert page.count("takes the place of") == page.count("<h2>Item") == 1
    assert f"{names[new]} takes the place of {names[before[0]]}." in page


def test_an_item_of_a_computed_set_is_replaced_from_its_trials(admin_client, make_study):
    study = make_study([CHOICES, TRIALS], open=False, **ITEM_SET)
    old = study.items[1][0].examples[0]
    assert url(study, "replace", "sentences", old) in admin_client.get(url(study, "review") + "?block=2").text
    replace(admin_client, study, old)
    assert admin_client.get(url(study, "review") + "?block=2").text.count("takes the place of") == 1


def test_a_study_stays_built_when_no_like_example_is_left(admin_client, make_study):
    study = make_study([CHOICES], open=False)
    strong, weak = (load_predictions(study.artifact("predictions", name)).right for name in TEXT_MODELS)
    used, names = examples_of(study.items), review.example_names(study, "sentences")
    spare = [example for example in range(len(names)) if weak[example] > strong[example] and example not in used]
    with pytest.raises(StudyError, match="no example like"):
        chooser(study)([*spare, used[1]])

    datasets = study.spec.as_data()["datasets"]
    datasets["sentences"]["avoid"] = [names[example] for example in spare]
    study = make_study([CHOICES], open=False, slug="short", datasets=datasets)
    assert f"no example like {names[used[1]]} is left" in replace(admin_client, study, used[1])
    assert (study.build_state, examples_of(study.items)) == ("ready", used)


def test_uploaded_results_bring_a_warning_first_and_then_the_build_waits_for_new_ones(admin_client, make_study):
    make_study([CHOICES], slug="trains-the-models")
    block = {"ask": "rank_trust", "models": TEXT_MODELS, "methods": ["cd", "mine"], "items": 1}
    study = make_study([block], build=False, methods={"mine": {}})
    admin_client.post(url(study, "start_build"))
    work()
    download = zipfile.ZipFile(io.BytesIO(b"".join(admin_client.get(url(study, "examples")))))
    example = json.loads(download.read("examples.jsonl"))
    scores = f"figure,output,scores\n{example['figure']},1,{'1 ' * len(example['words'])}\n"
    admin_client.post(url(study, "upload_results", "mine"), {"file": SimpleUploadedFile("s.csv", scores.encode())})
    work()
    study = Study.objects.get(pk=study.pk)
    [old] = examples_of(study.items)

    assert "Your uploaded results for mine" in replace(admin_client, study, old)
    assert (study.build_state, examples_of(study.items)) == ("ready", [old])
    replace(admin_client, study, old, confirmed="yes")
    assert (study.build_state, old in examples_of(study.items)) == ("waiting", False)
