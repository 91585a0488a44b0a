from pathlib import Path

from ruamel.yaml import YAML

from surveys.participant.simulation import simulate_participant
from surveys.spec import parse_spec


def test_the_prolific_example_is_valid_and_its_own_questions_can_be_passed(make_study):
    data = YAML(typ="safe").load(Path(__file__).parents[3] / "examples/prolific.yaml")
    assert len(parse_spec(data).recruitment.exits) == 5

    study = make_study([block for block in data["blocks"] if "models" not in block], recruitment=data["recruitment"])
    assert simulate_participant(study, {}).state == "completed"
