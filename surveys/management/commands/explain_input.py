import re
import sys
import warnings
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from explain.errors import ExplainError
from explain.methods import NAMES
from explain.modalities.image.files import open_image
from explain.modalities.table import TableModality
from surveys.building.code import import_function
from surveys.errors import StudyError
from surveys.management.base import StudyCommand
from surveys.management.single_input import find_classifier, write_explanations


class Command(StudyCommand):
    help = "Explain one text, image or row with one model: a page, PNGs for an image, and the numbers as JSON."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        given = parser.add_mutually_exclusive_group(required=True)
        given.add_argument("--text")
        given.add_argument("--row", nargs="+", metavar="FEATURE=VALUE")
        given.add_argument("--image", type=Path)
        parser.add_argument(
            "--model",
            required=True,
            help="a study's model, a name on Hugging Face, a saved model's file or folder, or a factory's dotted path",
        )
        parser.add_argument("--study", help="the study that has the model, when there are several")
        parser.add_argument(
            "--methods",
            nargs="+",
            default=["acd", "cd", "ig", "occlusion"],
            help=f"any of {', '.join(NAMES)}, or a function's dotted path",
        )
        parser.add_argument("--target", help="the class to explain, by name or number (default: the top classes)")
        parser.add_argument("--unit", type=int, help="the side of an image's blocks, in pixels")
        parser.add_argument(
            "--out", type=Path, default=Path("explanations"), help="the folder to write over (%(default)s)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        from explain.examples import explain_example

        sys.path.append(str(Path.cwd()))  # Where a factory's or a method's module is likely to be.
        names = [name for given in options["methods"] for name in re.findall(r"[^,\s]+", given)]
        methods = {name: import_function(name)[0] if "." in name else name for name in names}
        if unknown := [name for name in names if "." not in name and name not in NAMES]:
            raise StudyError(f"There is no method {unknown[0]!r}. Choose from: {', '.join(NAMES)}.")
        raw: Any = open_image(options["image"]) if options["image"] else options["text"]
        if options["row"]:
            raw = TableModality().read("\n".join(options["row"]))
        classifier = find_classifier(options["model"], options["study"])
        settings: dict[str, Any] = {} if options["unit"] is None else {"unit": options["unit"]}
        if (target := options["target"]) is not None:
            by_number = target.isdecimal() and target not in classifier.classes
            settings["target"] = int(target) if by_number else int(classifier.outputs_for([target])[0])
        explanations, failures = {}, []
        with warnings.catch_warnings(record=True) as remarks:
            for name, method in methods.items():
                try:
                    explanations[name] = explain_example(classifier, raw, method, **settings)
                except ExplainError as error:
                    failures.append(str(error))
        for remark in dict.fromkeys(str(each.message) for each in remarks):
            self.stdout.write(f"Note: {remark}")
        if explanations:
            self.stdout.write(f"Prediction: {next(iter(explanations.values())).prediction}")
            self.stdout.write(f"Wrote {write_explanations(explanations, options['out'])} ({', '.join(explanations)})")
        if failures:
            raise StudyError("\n".join(dict.fromkeys(failures)))
