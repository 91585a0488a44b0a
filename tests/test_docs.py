"""The manual's examples run, its links lead somewhere, and its reference leaves nothing out."""

import importlib.util
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class
from ruamel.yaml import YAML

from explain.evaluation import EVALUATIONS
from explain.methods import NAMES
from surveys.spec import StudySpec
from surveys.spec.analysis import AnalysisSpec
from surveys.spec.recruitment import Exclusions, Exit, Recruitment
from surveys.spec.sources import DatasetSpec, MethodSpec, ModelSpec
from surveys.studyfile import read_study_file
from surveys.trials import BLOCK_TYPES
from surveys.trials.question import Question
from tests.services.installation import Installation, write_study
from tests.services.people import answering
from tests.services.stack import Stack

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / "docs" / f"{page}.md").read_text("utf-8")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.S)


def commands(text):
    """The arguments of each of our commands in a page's shell blocks."""
    shell = "".join(re.findall(r"```sh\n(.*?)```", text, re.S))
    lines = re.findall(r"(?:manage\.py|xaistudy) ([^'&\n]*)", shell)
    return [shlex.split(line, comments=True) for line in lines]


def parser_of(command):
    parser = load_command_class(get_commands()[command], command).create_parser("xaistudy", command)
    parser.allow_abbrev = False
    return parser


@pytest.fixture
def folder(tmp_path, small_data, monkeypatch):
    shutil.copy(small_data / "sentences.csv", tmp_path / "reviews.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_checkpoint_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for code in examples("tutorial", "python"):
        Path(re.match(r"# (\S+)", code)[1]).write_text(code)
    Path("digits.yaml").write_text(examples("tutorial", "yaml")[0])
    subprocess.run([sys.executable, "stand_in.py"], check=True)
    installation = Installation(tmp_path / "var")
    with Stack() as stack:
        for arguments in commands(text_of("tutorial")):
            if arguments == ["serve"]:
                server = installation.serve(stack)
            else:
                printed = installation.command(*arguments)
        assert "Participant link" in printed
        with answering(server.port, "digits", 1):
            pass

    [analysis] = json.loads(Path("report/results.json").read_text())["analyses"]
    assert (analysis["n_participants"], analysis["n_items"]) == (40, 6)
    assert max(analysis["methods"], key=lambda each: each["mean"])["method"] == "acd"


def test_the_spreadsheet_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/messages.csv", tmp_path)
    (tmp_path / "scams.yaml").write_text(examples("tutorial-spreadsheet", "yaml")[0])
    installation = Installation(tmp_path / "var")
    for arguments in commands(text_of("tutorial-spreadsheet")):
        installation.command(*arguments)

    measures = {each["measure"]: each for each in json.loads(Path("report/results.json").read_text())["measures"]}
    best = max(measures["accuracy"]["cells"], key=lambda cell: cell["mean"])
    assert (best["levels"], best["n_participants"]) == ({"explanation": "rationale"}, 20)
    assert "rair" in measures
    assert len(Path("tables/trials.csv").read_text().splitlines()) == 1 + 60 * 16


def test_the_python_examples(folder):
    names = {}
    for code in *examples("python-api", "python"), examples("models", "python")[-1]:
        exec(code, names)
    assert "film" in (folder / "figure.html").read_text("utf-8")
    assert "(deletion-1.png)" in (folder / "deletion.md").read_text("utf-8")
    assert (folder / "deletion-1.png").read_bytes().startswith(b"\x89PNG")
    assert names["explanation"].attribution.levels


def test_the_new_question_type_is_short_and_works_from_the_survey_to_the_report(folder):
    files = examples("new-question-type", "python")
    assert sum(code.count("\n") for code in files) < 100
    for code in files:
        path = folder / re.search(r"clarity/\S+", code)[0]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code)
    study = YAML(typ="safe").load(examples("new-question-type", "yaml")[0]) | {
        "slug": "reviews",
        "title": "Reviews",
        "datasets": {"reviews": {"path": "reviews.csv"}},
        "models": {"lstm": {"dataset": "reviews", "train": "lstm"}},
    }
    installation = Installation(folder / "var", XAISTUDY_PLUGINS="clarity", PYTHONPATH=str(folder))
    installation.command("load_study", write_study(folder, study), "--open")
    with Stack() as stack, answering(installation.serve(stack).port, "reviews", 2):
        pass

    [analysis] = json.loads(installation.results("reviews"))["analyses"]
    assert (analysis["task"], analysis["n_participants"], analysis["n_items"]) == ("clarity", 2, 8)


def test_the_paper_example_has_the_papers_45_questions():
    blocks = read_study_file(ROOT / "examples/paper.yaml").blocks
    assert sum(block.items * len(block.methods) for block in blocks if block.ask == "choose_model") == 36
    assert sum(block.items for block in blocks if block.ask == "rank_trust") == 9


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_every_reference_to_a_script_or_example_exists(page):
    text = page.read_text("utf-8")
    for command, *arguments in commands(text):
        parser_of(command).parse_args(arguments)
    for module in re.findall(r"python -m ((?:benchmarks|tests)[\w.]*)", text):
        assert importlib.util.find_spec(module), module
    for path in re.findall(r"\b(?:examples|tests)/(?!data/)[\w/.*-]*\w", text):
        assert list(ROOT.glob(path)), path


def test_the_reference_gives_only_options_that_exist():
    rows = re.findall(r"`([a-z_]+) ([^`]*)`", text_of("commands"))
    named = [(command, option) for command, usage in rows for option in re.findall(r"--[a-z-]+", usage)]
    assert ("load_study", "--open") in named
    for command, option in named:
        assert option in parser_of(command).format_usage(), (command, option)


def test_the_reference_names_every_key_command_method_and_evaluation():
    parts = [StudySpec, DatasetSpec, ModelSpec, MethodSpec, Question, Recruitment, Exit, Exclusions, AnalysisSpec]
    expected = {
        "study-file": [key for part in (*parts, *BLOCK_TYPES.values()) for key in part.model_fields],
        "commands": [name for name, app in get_commands().items() if app == "surveys"],
        "methods": NAMES,
        "evaluation": EVALUATIONS,
    }
    assert not [name for page, names in expected.items() for name in names if f"`{name}" not in text_of(page)]
