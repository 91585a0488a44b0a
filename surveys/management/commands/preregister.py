from argparse import ArgumentParser
from typing import Any

from surveys.lifecycle import find_study
from surveys.management.base import StudyCommand
from surveys.results.preregistration import preregistration
from surveys.results.sample_size import planned_power


class Command(StudyCommand):
    help = "Print a study's hypotheses, design, sample size, exclusions and analysis plan as Markdown."
    prints_a_file = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", nargs="?", help="may be left out when there is one study")

    def handle(self, *args: Any, **options: Any) -> None:
        study = find_study(options["slug"])
        self.stdout.write(preregistration(study, planned_power(study)))
