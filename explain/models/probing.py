"""Tries a factory's model on a few inputs, to refuse one whose predictions or explanations would be wrong."""

from collections.abc import Sequence

import torch
from torch import Tensor

from explain.errors import ExplainError
from explain.models.logits import Logits

_SIGMOIDS = ("sigmoid", "log_sigmoid", "special_expit")


def check_one_label(module: Logits, x: Tensor) -> None:
    """Bare logits do not show how a model was trained, but a last sigmoid or a transformer's configuration does."""
    outputs = module.scores(x[None]).shape[1]
    configs = [getattr(part, "config", None) for part in module.modules()]
    is_declared = any(
        getattr(config, "problem_type", None) == "multi_label_classification"
        and getattr(config, "num_labels", None) == outputs
        for config in configs
    )
    if outputs > 1 and (module.ending in _SIGMOIDS or is_declared):
        sign = (
            f"It ends in a sigmoid over {outputs} outputs, as a multi-label model does"
            if module.ending in _SIGMOIDS
            else "Its configuration says that it is a multi-label model"
        )
        raise ExplainError(
            f"{sign}. A study needs one class for each example: return the output of one label, with its two class "
            "names."
        )


def gives_probabilities(module: Logits, inputs: Sequence[Tensor], declared: str | None) -> bool:
    """Whether the outputs are probabilities, although no softmax or sigmoid was seen, as in TorchScript."""
    scores = torch.cat([module.scores(x[None]) for x in inputs]).float()
    in_range = bool(((scores >= 0) & (scores <= 1)).all())
    add_up = scores.shape[1] > 1 and torch.allclose(scores.sum(1), torch.ones(len(scores)), atol=1e-2)
    if module.ending or declared == "logits":
        return False
    if declared and not (in_range and (add_up or scores.shape[1] == 1)):
        raise ExplainError("Its outputs are not probabilities of classes, which lie between 0 and 1 and add up to 1.")
    if in_range and not add_up and not declared:
        raise ExplainError(
            "Its outputs all lie between 0 and 1, so they could be logits or probabilities. "
            "Add 'output': 'logits' or 'output': 'probabilities' to the dict that it returns."
        )
    return in_range


def check_batches(module: Logits, x: Tensor) -> None:
    """Explanations send many inputs at once, so an input's logits must not depend on the others."""
    alone, together = (
        module(x[None]).float(),
        module(torch.stack([x.roll(1, -1), x.flip(0, -1) if x.ndim > 1 else x, x])),
    )
    if not alone.isfinite().all():
        raise ExplainError("Its output is not a finite number. Check its weights for NaN.")
    slack = 0.1 if together.element_size() < 4 else 1e-3
    if alone.shape[1] != together.shape[1] or not torch.allclose(together[2:].float(), alone, rtol=slack, atol=slack):
        raise ExplainError(
            "It gives an input other logits in a batch than alone. Look for an LSTM without batch_first=True, "
            "or for dropout that stays on in eval mode."
        )


def check_own_weights(module: Logits, x: Tensor) -> None:
    """A copy whose `forward` still calls the original would ignore both stored and weakened weights."""
    weights = {weight: weight.data for weight in module.parameters() if weight.is_floating_point()}
    before = module(x[None])
    try:
        for weight, values in weights.items():
            weight.data = torch.full_like(values, torch.nan)
        is_unmoved = torch.equal(module(x[None]), before)
    except (RuntimeError, ValueError, IndexError):
        is_unmoved = False
    finally:
        for weight, values in weights.items():
            weight.data = values
    if weights and is_unmoved:
        raise ExplainError(
            "A copy of it does not use its own weights, as after `model.forward = torch.compile(model.forward)`. "
            "Return the model without replacing its forward."
        )
