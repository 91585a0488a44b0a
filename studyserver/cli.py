import ast
import sys
from importlib.util import find_spec
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility, get_commands


class Utility(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        """Our commands first, each with what it does, and then the few of Django's that an operator needs."""
        if commands_only:
            return super().main_help_text(commands_only)
        ours = sorted(name for name, app in get_commands().items() if app == "surveys")
        lines = [f"Usage: {self.prog_name} COMMAND [options]. COMMAND --help lists the options.", ""]
        lines += [f"  {name:<{max(map(len, ours))}}  {_summary(name)}" for name in ours]
        lines += ["", "For accounts there are Django's createsuperuser and changepassword."]
        return "\n".join([*lines, f"`{self.prog_name} help --commands` lists every command, Django's included."])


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
    Utility().execute()
