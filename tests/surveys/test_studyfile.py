import pytest

from surveys.errors import StudyError
from surveys.presets import PRESETS
from surveys.spec import parse_spec
from surveys.studyfile import collect_files, parse_study_file, read_study_file, write_study_file
from tests.studies import PAPER_BLOCKS, SOURCES, study_data

DEMO = (PRESETS / "demo.yaml").read_text()


@pytest.mark.parametrize("preset", sorted(PRESETS.glob("demo*.yaml")), ids=lambda path: path.stem)
def test_a_dumped_study_reads_back_the_same(preset):
    spec = read_study_file(preset)
    assert parse_study_file(write_study_file(spec).encode(), "dump") == spec


def test_awkward_text_survives_a_dump():
    spec = parse_spec(study_data(title="No", consent="# Yes\n\n  - über: 1\n* {a}\n", debrief="null"))
    assert parse_study_file(write_study_file(spec).encode(), "dump") == spec


@pytest.mark.parametrize(
    "saved", [DEMO.encode("utf-8-sig"), DEMO.encode("utf-16"), DEMO.replace("\n", "\r\n").encode()]
)
def test_a_file_saved_on_windows_reads_the_same(saved):
    assert parse_study_file(saved, "demo") == read_study_file(PRESETS / "demo.yaml")


def test_unquoted_labels_are_text():
    spec = parse_study_file(DEMO.replace('{"0": negative, "1": positive}', "{0: No, 1: Yes}").encode(), "demo")
    assert spec.datasets["sentences"].classes == {"0": "No", "1": "Yes"}


SPELLINGS = [
    "04718265",
    "3E481926",
    "3.10",
    "0x1F",
    "1_000",
    "True",
    "no",
    "null",
    "2027-02-30",
    "2027-01-02",
    "=",
    "+1",
]


@pytest.mark.parametrize("typed", SPELLINGS)
def test_unquoted_text_is_kept_as_typed_in_every_text_field_and_through_a_dump(typed):
    content = f"""
        slug: s
        title: {typed}
        datasets: {{d: {{path: d.csv, where: {{{typed}: {typed}}}, classes: {{{typed}: {typed}}}}}}}
        blocks:
          - ask: questionnaire
            questions: [{{name: q, type: choice, text: {typed}, options: [other, {typed}]}}]
    """
    spec = parse_study_file(content.encode(), "mine.yaml")
    question, dataset = spec.blocks[0].questions[0], spec.datasets["d"]
    assert (spec.title, question.text, question.options[1]) == (typed, typed, typed)
    assert dataset.where == dataset.classes == {typed: typed}
    assert {type(text) for text in (spec.title, question.options[1], *dataset.where, *dataset.where.values())} == {str}
    assert parse_study_file(write_study_file(spec).encode(), "dump") == spec


def test_unquoted_levels_and_conditions_are_text():
    content = b"""
        slug: s
        title: t
        items: {cases: {path: cases.csv, input: {text: 1}, truth: True, options: [True, False]}}
        factors: {help: {between: [yes, no, 1, 01, True]}}
        blocks:
          - {ask: page, text: 007, when: {help: [01, True]}}
          - ask: trials
            name: 2
            items: cases
            where: {fold: 1.10}
            steps: [{show: [input], questions: [{name: final, type: decision, text: 3.0}]}]
    """
    data = parse_study_file(content, "mine.yaml").as_data(defaults=False)
    assert data["factors"] == {"help": {"between": ["yes", "no", "1", "01", "True"]}}
    assert (data["blocks"][0]["when"], data["items"]["cases"]["options"]) == (
        {"help": ["01", "True"]},
        ["True", "False"],
    )
    assert "'1.10'" in str(data["blocks"][1]["where"])


def test_fields_that_take_numbers_truth_values_or_null_get_them():
    content = b"""
        {slug: 007, title: t, seed: 0x10, consent: , recruitment: {max_participants: null, exits: [{code: 04718265}]},
         methods: {m: {python: a.b, options: {n: 3, y: 1e-3, on: true, word: "3", day: 2027-01-02}}}}
    """
    spec = parse_study_file(content, "mine.yaml")
    assert (spec.slug, spec.seed, spec.consent, spec.recruitment.max_participants) == ("007", 16, "", None)
    assert spec.recruitment.exits[0].code == "04718265"
    assert repr(spec.methods["m"].options) == "{'n': 3, 'y': 0.001, 'on': True, 'word': '3', 'day': '2027-01-02'}"


def test_one_bad_question_is_the_only_complaint():
    content = b"{slug: s, title: t, blocks: [{ask: questionnaire, questions: [{name: q, type: text, txet: Why}]}]}"
    with pytest.raises(StudyError, match="txet: there is no such key") as error:
        parse_study_file(content, "mine.yaml")
    assert "at least" not in str(error.value)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed: 7", "sead: 7", "sead: there is no such key"),
        ("seed: 7", "seed: 7\nseed: 8", "duplicate key"),
        ("seed: 7", "seed: [7", "line 5"),
        ("seed: 7", "seed: !!int seven", "seed: Input should be a valid integer"),
        ("seed: 7", "seed:\xa07", "Line 4 has a tab or a no-break space"),
        ("seed: 7", "seed: true", "seed: Input should be a valid integer"),
        ("seed: 7", "seed: {[[1]]: 2}", "a list or mapping stands where a key belongs"),
        ("slug: demo\n", "", "slug: this key is required"),
        ("slug: demo", "slug: my study", "slug: use only letters, digits"),
        ("train: lstm", "train: gru", "models.lstm.train: there is no architecture 'gru'"),
        ("weaken: cnn,", "weaken: cnm,", "models.cnn-weak.weaken: there is no unweakened model 'cnm'"),
        (", accuracy_drop: 0.06", "", "models.lstm-weak: weaken goes with exactly one of"),
        ("accuracy_drop: 0.06", "accuracy_drop: 6", "models.lstm-weak.accuracy_drop: Input should be less than 1"),
        ("rank_trust, models: [cnn,", "rank, models: [cnn,", "blocks.6: ask must be one of"),
        ("[acd, cd, ig,", "[acd, cd, lemon,", "blocks.2.methods: there is no method 'lemon'"),
        ("[acd, cd, ig,", "[acd, cd, cd,", "blocks.2: 'cd' is listed twice"),
        ("[lstm, lstm-weak]", "[lstm, cnn]", "blocks.2.models: the models must classify the same dataset"),
        ("[lstm, lstm-weak]", "[lstm]", "blocks.2.models: give at least 2"),
        ("items: 3}", "items: 3, itmes: 2}", "blocks.2.itmes: there is no such key"),
        ("reference: acd", "reference: lrp", "analysis.reference: there is no method in use 'lrp'"),
        ("seed: 7", "seed: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
    ],
)
def test_a_mistake_is_named_by_file_and_key(old, new, message):
    with pytest.raises(StudyError, match=r"^mine\.yaml") as error:
        parse_study_file(DEMO.replace(old, new, 1).encode(), "mine.yaml")
    assert message in str(error.value)


def laughs():
    return "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"slug: " + b"[" * 100_000, "nested more than 20 levels"),
        (laughs().encode(), "more than 100,000 values"),
        (b"#" * 1_000_001, "at most 1,000,000 bytes"),
        (b"", "not a study file"),
        ("title: Café".encode("cp1252"), "UTF-8"),
    ],
    ids=["deep", "aliases", "large", "empty", "not unicode"],
)
def test_a_file_past_the_limits_is_refused(content, message):
    with pytest.raises(StudyError, match=message):
        parse_study_file(content, "mine.yaml")


def test_a_missing_data_file_is_named(tmp_path):
    with pytest.raises(StudyError, match=r"do not exist: .*sentences\.csv"):
        collect_files(parse_spec(study_data()), tmp_path)


def test_a_missing_package_is_named(tmp_path):
    datasets = {"sentences": SOURCES["datasets"]["sentences"] | {"package": "no_such_package"}}
    with pytest.raises(StudyError, match="no_such_package is not installed"):
        collect_files(parse_spec(study_data(PAPER_BLOCKS[:1], datasets=datasets)), tmp_path)
