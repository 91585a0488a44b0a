from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from surveys.backups.writing import back_up
from surveys.errors import StudyError
from surveys.management.base import StudyCommand


class Command(StudyCommand):
    help = "Write the database, the stored files and the home into one ZIP file. Participants can carry on meanwhile."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="write over the file if it exists")

    def handle(self, *args: Any, **options: Any) -> None:

        path = options["file"]
        if path.is_dir():
            raise StudyError(f"{path} is a folder. Name a file, such as {path / 'backup.zip'}.")
        if path.exists() and not options["replace"]:
            raise StudyError(f"{path} exists. Choose another name, or add --replace.")
        contents = back_up(path)
        self.stdout.write(f"Wrote {path}: {contents}.")
        contents.require_whole()
