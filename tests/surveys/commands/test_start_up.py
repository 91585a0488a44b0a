from tests.services.installation import Installation

LOAD_EVERY_COMMAND = """
import sys
from django.core.management import get_commands, load_command_class
for name, app in get_commands().items():
    load_command_class(app, name).create_parser("xaistudy", name).format_help()
print(*{"torch", "matplotlib"} & sys.modules.keys())
"""
LOAD_THE_PARTICIPANTS_PAGES = """
import sys, surveys.participant.urls
from django.template.loader import get_template
get_template("surveys/participant/screen.html")
print(*{"glmm", "matplotlib", "scipy", "torch"} & sys.modules.keys())
"""


def test_no_command_loads_torch_or_a_plotting_library_before_it_runs(tmp_path):
    assert Installation(tmp_path / "home").python(LOAD_EVERY_COMMAND).split() == []


def test_the_participants_pages_load_no_statistics(tmp_path):
    assert Installation(tmp_path / "home").python(LOAD_THE_PARTICIPANTS_PAGES).split() == []
