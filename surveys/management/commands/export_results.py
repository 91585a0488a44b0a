from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.output import save_files
from analysis.wording import counted
from surveys.database import prepare_database
from surveys.lifecycle import find_study
from surveys.management.base import StudyCommand
from surveys.results.export import export_files
from surveys.results.roster import roster
from surveys.results.sources import kind_of, plain_errors, require_results


class Command(StudyCommand):
    help = "Write a study's anonymous answers, with a codebook and an R script."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", nargs="?", help="may be left out when there is one study")
        parser.add_argument("--out", type=Path, metavar="DIR", required=True)
        parser.add_argument("--simulated", action="store_true", help="export the simulated participants")

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_database()
        study, kind = find_study(options["slug"]), kind_of(options["simulated"])
        if not (entries := roster(study, kind)):
            require_results(study, kind, entries)
        with plain_errors():
            files = export_files(study, kind, entries)
        save_files(files, options["out"])
        self.stdout.write(
            f"Exported {counted(len(entries), 'participant')} ({sum(entry.counts for entry in entries):,} counted) "
            f"to {options['out']}: {', '.join(files)}"
        )
