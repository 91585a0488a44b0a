from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.output import save_files
from analysis.wording import counted
from surveys.lifecycle import find_study
from surveys.management.base import StudyCommand
from surveys.results.export import export_files
from surveys.results.study_answers import StudyAnswers


class Command(StudyCommand):
    help = "Write a study's anonymous answers, with a codebook and an R script."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", nargs="?", help="may be left out when there is one study")
        parser.add_argument("--out", type=Path, metavar="DIR", required=True)
        parser.add_argument("--simulated", action="store_true", help="export the simulated participants")

    def handle(self, *args: Any, **options: Any) -> None:
        answers = StudyAnswers(find_study(options["slug"]), options["simulated"])
        if not answers.entries:
            answers.require_results()
        save_files(files := export_files(answers), options["out"], "export")
        self.stdout.write(
            f"Exported {counted(len(answers.entries), 'participant')} ({answers.counted:,} counted) "
            f"to {options['out']}: {', '.join(files)}"
        )
