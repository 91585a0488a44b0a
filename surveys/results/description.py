"""The study as a paper's methods section describes it, from what was frozen."""

from collections import Counter
from collections.abc import Sequence

from analysis.wording import counted
from surveys.models import Participant, Study
from surveys.recruitment.flags import FLAGS
from surveys.results.roster import COUNTED, Entry
from surveys.results.variants import describe_variants
from surveys.trials import ExplanationBlock


def describe_study(study: Study, kind: Participant.Kind, entries: Sequence[Entry]) -> str:
    spec = study.spec
    blocks = spec.explanation_blocks
    models = dict.fromkeys(name for block in blocks.values() for name in block.models)
    software = ", ".join(f"{name} {version}" for name, version in study.versions.items())
    rules = ", ".join(words for flag, words in FLAGS.items() if getattr(spec.exclusions, flag))
    frozen = (
        f"The study was frozen on {study.opened_at:%Y-%m-%d} with the SHA-256 hash {study.frozen_hash}."
        if study.opened_at
        else "The study is a draft and has not been frozen."
    )
    return " ".join(
        [
            _participants(kind, entries),
            *([f"Rules declared in advance excluded participants for: {rules}."] if rules else []),
            *(_model(study, name) for name in models),
            *(_block(block, spec.dataset_of(block.models[0])) for block in blocks.values()),
            *describe_variants(study),
            "Participants were not told which method or model they saw.",
            f"Their sequences were randomised and counterbalanced from seed {spec.seed}.",
            f"Stimuli were built with {software}.",
            frozen,
        ]
    )


def _participants(kind: Participant.Kind, entries: Sequence[Entry]) -> str:
    noun = "simulated participant" if kind == Participant.Kind.SIMULATED else "participant"
    outcomes = Counter(entry.outcome for entry in entries)
    analysed = outcomes.pop(COUNTED, 0)
    others = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    sentence = (
        f"Of {counted(len(entries), noun)} who started, {analysed:,} completed the study and entered the analysis"
    )
    return f"{sentence} (the others: {others})." if others else f"{sentence}."


def _model(study: Study, name: str) -> str:
    spec = study.spec.models[name]
    model, predictions = study.artifact("model", name), study.artifact("predictions", name)
    seed = study.spec.seed if spec.seed is None else spec.seed
    if spec.weaken and model:
        share, seed = model.summary["permuted_share"], model.summary.get("seed", seed)
        origin = f"a copy of {spec.weaken} with {100 * share:.3g}% of its weights permuted, seed {seed}"
    elif spec.train:
        origin = f"architecture {spec.train}, trained with seed {seed}"
    else:
        origin = spec.hub or spec.architecture or "supplied by the authors"
    if not predictions:
        return f"The study used the model {name} ({origin})."
    accuracy, examples = predictions.summary["accuracy"], predictions.summary["examples"]
    return (
        f"The model {name} ({origin}) was right on {accuracy:.1%} of {examples:,} held-out examples of "
        f"{study.spec.dataset_of(name)}."
    )


def _block(block: ExplanationBlock, dataset: str) -> str:
    share = f", of which each participant saw {block.items_seen}" if block.items_seen < block.items else ""
    practice = f", after {counted(block.practice, 'practice question')}" if block.practice else ""
    *first, last = block.methods
    methods = f"{', '.join(first)} and {last}" if first else last
    return (
        f"The task “{block.label}” on {dataset} used {methods} ({block.design} participants) "
        f"with {counted(block.items, 'item')}{share}{practice}."
    )
