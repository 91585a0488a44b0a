import ast
import sys
from importlib.util import find_spec
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility, find_commands

from surveys import management


def overview(program: str) -> str:
    """Our commands first, each with what it does, and then the few of Django's that an operator needs."""
    ours = sorted(find_commands(management.__path__[0]))
    lines = [f"Usage: {program} COMMAND [options]. COMMAND --help lists the options.", ""]
    lines += [f"  {name:<{max(map(len, ours))}}  {_summary(name)}" for name in ours]
    lines += ["", "For accounts there are Django's createsuperuser and changepassword."]
    return "\n".join([*lines, f"`{program} help --commands` lists every command, Django's included."])


def _summary(command: str) -> str:
    """The first sentence of a command's help, read from its source because importing every command takes seconds."""
    module = find_spec(f"surveys.management.commands.{command}")
    for node in ast.walk(ast.parse(Path(getattr(module, "origin", "")).read_bytes())):
        match node:
            case ast.Assign([ast.Name("help")], ast.Constant(str(text))):
                return text.partition(". ")[0].removesuffix(".")
    return ""


def main() -> None:
    try:
        settings.INSTALLED_APPS  # noqa: B018 - loads the settings, whose errors Django would show as a traceback
    except ImproperlyConfigured as error:
        sys.exit(f"A setting is wrong: {error}")
    utility = ManagementUtility()
    # Django would load the models, and with them the study file's schema, just to list the commands.
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(overview(utility.prog_name))
    else:
        utility.execute()
