"""The computed items of each block, from the held-out examples."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from explain.modalities import MODALITIES
from surveys.building.loading import load_dataset, load_predictions
from surveys.design import seeded
from surveys.errors import StudyError
from surveys.items.computed import choose_examples, item_of
from surveys.models import Artifact
from surveys.spec import StudySpec
from surveys.spec.sources import DatasetSpec
from surveys.trials import Item, Pool
from surveys.trials.selection import select_computed


def choose_items(
    spec: StudySpec, datasets: Mapping[str, Artifact], predictions: Mapping[str, Artifact]
) -> list[list[Item]]:
    """No example serves two blocks: recognising a figure from one could give away the answer in another."""
    items: list[list[Item]] = [[] for _ in spec.blocks]
    free: dict[str, list[int]] = {}

    @contextmanager
    def pool_for(models: Sequence[str], user: str) -> Iterator[Pool]:
        name = spec.dataset_of(models[0])
        if name not in free:
            free[name] = usable_examples(spec.datasets[name], datasets[name])
        try:
            yield Pool(free[name], {model: load_predictions(predictions[model]) for model in models})
        except StudyError as error:
            lengths = _unsuitable_lengths(spec.datasets[name], datasets[name])
            raise StudyError(f"{user.format(name)}: {error}{lengths}") from None

    for place, block in spec.explanation_blocks.items():
        with pool_for(block.models, f"Block {place + 1} ({block.ask} on {{}})") as pool:
            items[place] = block.choose_items(pool, seeded(spec.seed, "items", place))
        pool.use_up(items[place])
    for name, computed in spec.computed_sets.items():
        with pool_for(computed.models, f"The item set {name} (on {{}})") as pool:
            examples = choose_examples(computed, pool, seeded(spec.seed, "items", name))
        pool.use_up(chosen := [item_of(computed, pool, example) for example in examples])
        for place, selected in select_computed(spec.trials_on(name), chosen, spec.seed).items():
            items[place] = selected
    return items


def usable_examples(spec: DatasetSpec, artifact: Artifact) -> list[int]:
    dataset, avoided = load_dataset(artifact.key), set(spec.avoid)
    examples = [example for example, name in enumerate(dataset.held_out.names) if name not in avoided]
    unsuitable = MODALITIES[dataset.modality].unsuitable(dataset.held_out.inputs, spec.min_words, spec.max_words)
    return [example for example in examples if example not in unsuitable]


def _unsuitable_lengths(spec: DatasetSpec, artifact: Artifact) -> str:
    total = len(load_dataset(artifact.key).held_out)
    if not (unused := total - len(usable_examples(spec.model_copy(update={"avoid": ()}), artifact))):
        return ""
    return (
        f" {unused:,} of the {total:,} held-out texts are left out because they do not have {spec.min_words} to "
        f"{spec.max_words} words; the dataset's min_words and max_words set that."
    )
