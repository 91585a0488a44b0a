"""A user's function as a method."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from explain.errors import ExplainError
from explain.methods._base import Method
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe


class OwnMethod(Method):
    version = 1
    per_pixel = True

    function: Callable[..., Any]
    """Takes the model, one input and a class, and returns scores."""
    arguments: dict[str, Any] = {}
    """The function's keyword arguments, which only it can check."""

    @classmethod
    def of(cls, function: Callable[..., Any], options: Mapping[str, Any]) -> Self:
        arguments = dict(options)
        unit = {"unit": arguments.pop("unit")} if "unit" in arguments else {}
        return cls.checked("The method", {"function": function, "arguments": arguments, **unit})

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def explain(self, probe: "Probe") -> Attribution:
        results = (probe.call(self.function, target, self.arguments) for target in probe.targets)
        return probe.result(np.stack([self._per_unit(probe, result) for result in results]))

    def _per_unit(self, probe: "Probe", result: Any) -> np.ndarray:
        try:
            scores = np.asarray(result, float)
        except (TypeError, ValueError):
            raise ExplainError(f"The method {self.name} must return an array, not a {type(result).__name__}.") from None
        if result is None or not np.isfinite(scores).all():
            what = "nothing" if result is None else "NaN or infinite scores"
            raise ExplainError(f"The method {self.name} returned {what}.")
        shape, units = probe.shape, probe.units
        positions = shape[-2:]  # The tokens, or an image without its channels.
        for array in (scores, scores[0]) if scores.shape[:1] == (1,) else (scores,):  # A batch axis may come first.
            if array.shape in (shape, positions, (1, *positions)):
                return units.total(array.reshape(-1, len(units.owners)).sum(0))
            if probe.is_text and array.ndim == 2 and len(array) == shape[0]:
                return units.total(array.sum(1))
            if array.shape == units.shape:
                return array.ravel()
        if probe.is_image and _is_map(coarse := scores.squeeze(), *positions):
            return probe.enlarged(coarse[None]).ravel()
        allowed = " or ".join(map(str, dict.fromkeys([shape, positions, units.shape])))
        allowed += ", or a coarser map with the image's proportions" * probe.is_image
        raise ExplainError(f"The method {self.name} returned scores of shape {scores.shape}. They must be {allowed}.")


def _is_map(scores: np.ndarray, height: int, width: int) -> bool:
    """Whether this could be a map such as Grad-CAM's, whose sides are the image's divided by one stride."""
    if scores.ndim != 2:
        return False
    rows, columns = scores.shape
    return rows <= height and columns <= width and abs(rows * width - columns * height) < max(height, width)
