from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from analysis.output import save_files
from surveys.errors import StudyError
from surveys.lifecycle import find_study
from surveys.management.base import StudyCommand
from surveys.recruitment.accounts import accounts_of, accounts_table, bonus_list, doubt_about
from surveys.recruitment.prolific.comparison import compare, payment_lists
from surveys.recruitment.prolific.submissions import read_export, store_submissions


class Command(StudyCommand):
    help = "Write who is owed what. With Prolific's export, also compare the two records and list whom to approve."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--prolific", type=Path, metavar="FILE", help="the study's demographic export")
        parser.add_argument("--out", type=Path, metavar="DIR", required=True)

    def handle(self, *args: Any, **options: Any) -> None:

        study = find_study(options["slug"])
        if not (accounts := accounts_of(study)):
            raise StudyError(
                f"The study {study.slug!r} has no recruitment ids: nobody came with one, or they are purged."
            )
        lists = {"ids.csv": accounts_table(accounts), "bonuses.txt": bonus_list(accounts).encode()}
        self.stdout.write(f"Completed: {sum(account.completed for account in accounts):,} of {len(accounts):,}")
        if options["prolific"]:
            submissions, notes = read_export(options["prolific"])
            store_submissions(study, submissions)
            for note in notes:
                self.stdout.write(note)
        if matches := compare(study):
            lists |= payment_lists(matches)
            for finding, count in sorted(Counter(match.finding for match in matches).items()):
                self.stdout.write(f"{finding[0].upper()}{finding[1:]}: {count:,}")
            for match in (match for match in matches if match.advice):
                recruitment_id, _, outcome, status, *_ = match.cells
                self.stdout.write(
                    f"  {recruitment_id}: {outcome or 'not here'}; {status or 'not there'}. {match.advice}"
                )
        save_files(lists, options["out"], "payments")
        self.stdout.write(f"Wrote {', '.join(lists)} to {options['out']}")
        if lists["bonuses.txt"]:
            if doubt := doubt_about(study):
                self.stdout.write(doubt)
            paid = f"record_bonuses {study.slug} {options['out'] / 'bonuses.txt'}"
            self.stdout.write(f"Once you have paid the bonuses, run: {paid}")
