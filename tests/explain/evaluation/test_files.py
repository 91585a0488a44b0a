import io
import json

from PIL import Image

from explain.evaluation.results import Evaluation, EvaluationTable, Plot, evaluation_files


def test_an_evaluations_files_keep_users_text_as_text():
    odd = "=<b>|$\\x$\x1b"
    rows = EvaluationTable("Title", ["Phrase", "Score"], [[odd, -0.04], ["other", None]])
    plots = Plot("bars", odd, "Score", [odd, "b"], {"a": [1, None]}), Plot("lines", odd, "y", [0, 1], {odd: [1, 2]})
    files = evaluation_files(Evaluation("trial", "Trial", 0, {}, (rows,), plots).to_json())

    assert [Image.open(io.BytesIO(files[f"trial-{number}.png"])).format for number in (1, 2)] == ["PNG", "PNG"]
    assert r"| =\<b\>\|$\\x$  | 0.0 |" + "\n| other | – |" in files["trial.md"].decode()
    assert f"'{odd},-0.04" in files["trial-1.csv"].decode()
    assert evaluation_files(json.loads(files["trial.json"])) == files


def test_a_result_that_was_stored_with_pictures_alone_still_gives_its_files():
    stored = {"name": "old", "title": "Old", "tables": [], "plots": [{"title": "A plot", "png": "UE5H"}]}
    assert evaluation_files(stored)["old-1.png"] == b"PNG"
