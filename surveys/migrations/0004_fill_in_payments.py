"""Fills in what release 0.1.0 did not store. It scores answers as that release did, and uses none of today's code."""

import json
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django.db import migrations
from django.db.models import Q

IS_RIGHT: dict[str, Any] = {
    "choose_model": lambda facts, value: value["choice"] == facts["strong"],
    "agreement": lambda facts, value: (int(value["rating"]) >= 3) == bool(facts["right"]),
    "distinction": lambda facts, value: value["choice"] == facts["truth"],
    "assisted_decision": lambda facts, value: value["choice"] == facts["truth"],
}


def fill_in(apps: Any, schema_editor: Any) -> None:
    apps.get_model("surveys", "Artifact").objects.update(versions={"xaistudy": "0.1.0"})
    for study in apps.get_model("surveys", "Study").objects.all():
        spec = json.loads(study.spec_json)
        trials = apps.get_model("surveys", "Trial").objects.filter(participant__study=study, kind="question")
        mend_ids(study, spec["recruitment"])
        store_bonuses(study, spec, trials)
        store_skipped_tries(study, spec, trials)
        people, source = study.participants.filter(kind="real"), spec["recruitment"]["source"]
        if study.state == "closed" and source != "open" and people.exists() and not study.recruitment_ids.exists():
            study.ids_purged = True
            study.save(update_fields=["ids_purged"])


def mend_ids(study: Any, recruitment: dict[str, Any]) -> None:
    """The Open page showed links with their query twice, so the second copy was stored as part of an id."""
    second_query = "?PROLIFIC_PID=" if recruitment["source"] == "prolific" else f"?{recruitment['id_parameter']}="
    for known in study.recruitment_ids.filter(Q(value__contains="?") | Q(submission__contains="?")):
        known.submission = known.submission.partition(second_query)[0]
        if not study.recruitment_ids.filter(value=(value := known.value.partition(second_query)[0])).exists():
            known.value = value
        known.save()


def store_bonuses(study: Any, spec: dict[str, Any], trials: Any) -> None:
    """The answers of someone who has withdrawn are gone, so they get only the part that everyone gets."""
    flat, each = (Decimal(str(spec["recruitment"][key])) for key in ("bonus", "bonus_per_right_answer"))
    right = Counter[int]()
    for place, block in enumerate(spec["blocks"]):
        if each and (is_right := IS_RIGHT.get(block["ask"])):
            answers = trials.filter(block=place, answer__isnull=False)
            for person, facts, value in answers.values_list("participant", "facts", "answer__value").iterator():
                right[person] += is_right(facts, value)
    ids, seen = dict(study.recruitment_ids.values_list("participant", "value")), set()
    completed = study.participants.filter(Q(state="completed") | Q(withdrew_from="completed"), kind="real")
    for pk in completed.order_by("number").values_list("pk", flat=True) if flat or each else ():
        # An id in other letter case got a second run, and the payment lists held only the first.
        if (person := str(ids.get(pk, f"\0{pk}")).lower()) not in seen:
            seen.add(person)
            cents = (100 * (flat + each * right[pk])).to_integral_value(ROUND_HALF_UP)
            study.participants.filter(pk=pk).update(bonus_cents=int(cents))


def store_skipped_tries(study: Any, spec: dict[str, Any], trials: Any) -> None:
    checks = {place: block for place, block in enumerate(spec["blocks"]) if block["ask"] == "comprehension_check"}
    unanswered = trials.filter(block__in=checks, answer=None).exclude(participant__withdrew_from="failed_comprehension")
    skipped: dict[int, list[int]] = {}
    for trial in unanswered.select_related("participant").order_by("position"):
        if trial.position < trial.participant.position and trial.facts["tries_left"] < checks[trial.block]["tries"]:
            skipped.setdefault(trial.participant_id, []).append(trial.position)
    for pk, positions in skipped.items():
        study.participants.filter(pk=pk).update(skipped=positions)


class Migration(migrations.Migration):
    dependencies = [("surveys", "0003_payments")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
