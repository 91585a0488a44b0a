"""Adds a backup in today's format, with its results: python -m tests.stored.make_backup NAME

It takes the study of the newest backup, and builds it afresh, so that every stored file is also of today's format.
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.services.installation import Installation
from tests.services.people import Person, answering
from tests.services.stack import Stack

HERE = Path(__file__).parent.resolve()


def make_backup(name, folder):
    earlier, today = Installation(folder / "earlier"), Installation(folder / "today")
    earlier.command("restore", max(HERE.glob("*.zip"), key=lambda path: path.stem))
    earlier.command("dump_study", "kept", "--out", folder)
    today.command("load_study", folder / "kept.yaml", "--open")
    with Stack() as stack:
        port = today.serve(stack).port
        with answering(port, "kept", 6):
            pass
        under_way = Person(port, "kept", seed=6)
        while not (under_way.acknowledged and under_way.pictures()):
            under_way.step()
    (HERE / f"{name}.json").write_text(json.dumps(json.loads(today.results("kept"))) + "\n")
    today.command("backup", HERE / f"{name}.zip")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        make_backup(sys.argv[1], Path(temporary))
