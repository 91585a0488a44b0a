"""Says what each figure of release 0.1.0 has that needs explaining. The figures themselves stay as they are."""

import json
from typing import Any

from django.db import migrations


def fill_in(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("surveys", "Study").objects.all():
        own = json.loads(study.spec_json)["methods"]
        for stimulus in study.stimuli.select_related("figure"):
            method = own.get(stimulus.method, {}).get("built_in") or stimulus.method
            if method == "none" or not stimulus.figure.summary.get("explanation"):
                continue
            hierarchical = method in ("acd", "agglomerative_occlusion")
            if stimulus.html:
                named = stimulus.target is None and "blue" in study.legends.get(stimulus.model, {})
                stimulus.reading = ["legend", "word_colours", "two_classes" if named else "for_against"]
                stimulus.reading += ["phrase_rows"] * hierarchical
            else:
                stimulus.reading = ["class_grid", "for_against", *["group_row"] * hierarchical]
            stimulus.save(update_fields=["reading"])


class Migration(migrations.Migration):
    dependencies = [("surveys", "0005_imported_stimuli")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
