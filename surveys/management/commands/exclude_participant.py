from argparse import ArgumentParser
from typing import Any

from surveys.lifecycle import find_study
from surveys.management.base import StudyCommand
from surveys.recruitment.exclusions import exclude, reinstate
from surveys.recruitment.lookup import find_participant


class Command(StudyCommand):
    help = "Leave a participant out of the results and give their slot out again. Nothing is deleted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("participant", help="their code, such as P0012, or their recruitment id")
        action = parser.add_mutually_exclusive_group(required=True)
        action.add_argument("--reason", help="appears in the report and the exports")
        action.add_argument("--undo", action="store_true", help="count them again")

    def handle(self, *args: Any, **options: Any) -> None:

        participant = find_participant(find_study(options["slug"]), options["participant"])
        if options["undo"]:
            reinstate(participant)
        else:
            exclude(participant, options["reason"])
        self.stdout.write(f"{participant} is {'no longer ' * options['undo']}excluded.")
