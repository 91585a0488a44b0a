"""What the six protocols do on made-up predictions: the items, each slot's pages and forms, and the scores.

pinned_protocols.json holds a digest of each as release 0.1.0 made it.
"""

import hashlib
import json
import random

import numpy as np

METHODS = ["acd", "cd", "ig", "occlusion"]
BLOCKS = {
    "choose_model": {"models": ["m", "weak"], "methods": METHODS, "items": 3},
    "choose_model/between": {
        "models": ["m", "weak"],
        "methods": METHODS,
        "items": 6,
        "items_each": 4,
        "design": "between",
        "practice": 1,
    },
    "rank_trust": {"models": ["m", "weak"], "methods": METHODS, "items": 3, "practice": 1},
    "agreement": {"models": ["m"], "methods": ["acd", "ig", "none"], "items": 24, "practice": 2},
    "distinction": {"models": ["m"], "methods": ["acd", "ig", "none"], "items": 12, "practice": 2},
    "simulate": {"models": ["m"], "methods": ["acd", "ig", "none"], "items": 12, "examples": 8, "candidates": 4},
    "simulate/within": {"models": ["m"], "methods": ["acd", "none"], "items": 8, "examples": 4, "design": "within"},
    "assisted_decision": {"models": ["m"], "methods": ["no_model", "none", "ig"], "items": 20, "practice": 2},
}


def predictions(kind, seed, accuracy):
    rng = random.Random(seed)
    truth = [example % 10 for example in range(600)]
    rankings = [rng.sample(range(10), 10) for _ in truth]
    for true, ranking in zip(truth, rankings, strict=True):
        ranking.remove(true)
        ranking.insert(0 if rng.random() < accuracy else rng.randrange(1, 10), true)
    probabilities = [rng.random() for _ in truth]
    return kind([f"class {n}" for n in range(10)], np.array(truth), np.array(rankings), np.array(probabilities))


def record(name, parse_spec, sequence_for, seeded, pool_type, predictions_type, answered_type):
    models = {"m": {"dataset": "d", "train": "lstm"}, "weak": {"weaken": "m", "permute": 0.1}}
    study = {"slug": "s", "title": "t", "seed": 7, "datasets": {"d": {"path": "d.csv"}}, "models": models}
    spec = parse_spec(study | {"blocks": [{"ask": name.partition("/")[0]} | BLOCKS[name]]})
    block = spec.blocks[0]
    made = {"m": predictions(predictions_type, 1, 0.8), "weak": predictions(predictions_type, 2, 0.6)}
    items = block.choose_items(pool_type(list(range(600)), made), seeded(7, "items", 0))
    found = {"items": [[i.examples, i.stratum, i.facts, i.practice] for i in items], "pages": [], "scores": []}
    for slot in range(12):
        answers = []
        for position, (_, page) in enumerate(sequence_for(spec, [items], slot)):
            found["pages"].append([page.kind, page.stimuli, page.item, page.method, page.facts])
            if page.takes_answer:
                fields = block.form(page, None).fields
                choices = {key: [[str(v), str(label)] for v, label in f.choices if v] for key, f in fields.items()}
                given = {
                    key: each[(slot + position + n) % len(each)][0] for n, (key, each) in enumerate(choices.items())
                }
                form = block.form(page, given)
                assert form.is_valid()
                found["pages"].append([choices, form.cleaned_data])
                answers += [answered_type(page, form.cleaned_data, 3, position)] * (page.kind == "question")
        # Over- and under-reliance were redefined on purpose.
        measures = [each for each in block.measures(answers) if not each.name.endswith("_reliance")]
        found["scores"] += [[each.source.position, each.method, each.value, each.name, each.side] for each in measures]
    return {
        key: hashlib.sha256(json.dumps(each, sort_keys=True).encode()).hexdigest()[:16] for key, each in found.items()
    }
