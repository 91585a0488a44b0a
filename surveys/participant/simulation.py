"""Pilot runs by scripted participants. They are stored as simulated, take no seat and never enter real results."""

import secrets
from collections.abc import Mapping

from django.db import transaction

from surveys.design import seeded
from surveys.models import Answer, Participant, Study
from surveys.participant.answering import progress_after, verdict
from surveys.recruitment.admission import enrol


@transaction.atomic
def simulate_participant(study: Study, skill: Mapping[str, float], seed: int = 0) -> Participant:
    """`skill` says how much each method helps, from 0 (guessing, the default) to 1."""
    participant = enrol(study, secrets.token_hex(16), Participant.Kind.SIMULATED)
    rng = seeded(study.spec.seed, "simulated", seed, participant.number)
    trials, answers = list(participant.trials.order_by("position")), []
    while participant.state == Participant.State.ACTIVE:
        trial, answer = trials[participant.position], None
        if trial.block is not None and (page := trial.page).takes_answer:
            block = study.spec.blocks[trial.block]
            form = block.form(page, block.simulate(page, skill, rng))
            if not form.is_valid():
                raise AssertionError(f"{block.ask} refuses its own simulated answer: {form.errors.as_text()}")
            seconds = round(block.seconds_per_page * rng.lognormvariate(0, 0.4), 3)
            answer = Answer(trial=trial, value=form.cleaned_data, seconds=seconds, hidden_seconds=0)
            answers.append(answer)
        changes = progress_after(participant, trial, answer)
        if "state" in changes:
            changes |= verdict(participant, changes, answers)
        vars(participant).update(changes)
    Answer.objects.bulk_create(answers)
    participant.save()
    return participant
