from argparse import ArgumentParser
from typing import Any

from surveys.building.progress import require_built
from surveys.errors import StudyError
from surveys.lifecycle import find_study
from surveys.management.base import StudyCommand
from surveys.participant.simulation import simulate_participant

MAX_COUNT = 100_000


class Command(StudyCommand):
    help = "Pilot a study with simulated participants. They guess, unless --skill plants an effect."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--count", type=int, default=20)
        parser.add_argument(
            "--skill",
            action="append",
            default=[],
            metavar="NAME=SHARE",
            help="how much a method or level helps, from 0 to 1, such as acd=0.4 or tutorial:yes=0.2; may be repeated",
        )
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, *args: Any, **options: Any) -> None:

        if not 1 <= options["count"] <= MAX_COUNT:
            raise StudyError(f"--count must be from 1 to {MAX_COUNT:,}.")
        study = find_study(options["slug"])
        require_built(study)
        factors = study.spec.factors.items()
        names = [*study.spec.condition_names, *(f"{name}:{level}" for name, each in factors for level in each.levels)]
        skill = dict(_parse_skill(text, names) for text in options["skill"])
        for _ in range(options["count"]):
            simulate_participant(study, skill, options["seed"])
        self.stdout.write(
            f"Stored {options['count']} simulated participants. See them with: analyze_results {study.slug} --simulated"
        )


def _parse_skill(text: str, methods: list[str]) -> tuple[str, float]:
    method, _, share = text.rpartition("=")
    try:
        if method in methods and 0 <= float(share) <= 1:
            return method, float(share)
    except ValueError:
        pass
    raise StudyError(f"--skill {text}: give one of {', '.join(methods)}, then = and a number from 0 to 1.")
