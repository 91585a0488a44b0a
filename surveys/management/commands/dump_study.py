from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from surveys.building.precomputed import write_examples
from surveys.lifecycle import find_study, uploads_of
from surveys.management.base import StudyCommand
from surveys.studyfile import write_study_file, write_study_folder


class Command(StudyCommand):
    help = "Print a study's file."
    prints_a_file = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--out", type=Path, help="instead, write it to this folder with the files that it names")
        instead.add_argument("--examples", type=Path, help="instead, write a ZIP of the examples for your own method")

    def handle(self, *args: Any, **options: Any) -> None:

        study = find_study(options["slug"])
        if options["out"]:
            self.stdout.write(f"Wrote {write_study_folder(study.spec, uploads_of(study), options['out'])}")
        elif options["examples"]:
            write_examples(study, options["examples"])
            self.stdout.write(f"Wrote {options['examples']}. Its README.txt says what to compute.")
        else:
            self.stdout.write(write_study_file(study.spec))
