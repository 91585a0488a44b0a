"""Preprocessing of pictures that somebody else wrote: a factory's function, or a transformers image processor."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from explain.errors import ExplainError
from explain.modalities.base import Prepared
from explain.modalities.image.preparing import unit_for


@dataclass(frozen=True)
class Transform:
    """Any function from a picture to a (C, H, W) tensor. The picture to show is recovered from that tensor."""

    function: Callable[[Image.Image], Any]
    mode: str = "RGB"
    modality: ClassVar[str] = "image"

    def __call__(self, raw: Image.Image) -> Prepared:
        x = self._apply(raw)
        pixels = x.movedim(0, -1).numpy()
        if (inverse := self._inverse) is None:
            pixels = (pixels - pixels.min()) * 255 / (np.ptp(pixels) or 1)
        else:
            pixels = pixels @ inverse[:-1] + inverse[-1]
        image = pixels.round().clip(0, 255).astype(np.uint8)
        return Prepared(x, image=image[..., 0] if len(x) == 1 else image, unit=unit_for(image))

    def _apply(self, image: Image.Image) -> Tensor:
        x = torch.as_tensor(self.function(image.convert(self.mode))).float().cpu()
        if x.dim() != 3 or len(x) not in (1, 3):
            raise ExplainError(f"The transform must give a (C, H, W) tensor with 1 or 3 channels, not {list(x.shape)}.")
        return x

    @cached_property
    def _inverse(self) -> NDArray[np.float64] | None:
        """The affine map from the tensor's channels back to colours, fitted to what becomes of plain pictures.

        None for a transform that has no such map, as when it standardises each picture by its own statistics.
        """
        plain = [Image.new("RGB", (256, 256), colour) for colour in ("black", "white", "red", "lime", "blue")]
        seen = np.array([self._apply(picture).flatten(1).median(1).values.tolist() for picture in plain])
        grey = self.mode == "L" or seen.shape[1] == 1
        colours = np.array([picture.convert("L" if grey else "RGB").getpixel((0, 0)) for picture in plain])
        colours = np.broadcast_to(colours.reshape(len(plain), -1), seen.shape)
        terms = np.column_stack([np.nan_to_num(seen), np.ones(len(plain))])
        inverse = np.linalg.lstsq(terms, colours, rcond=1e-5)[0]
        return inverse if np.allclose(terms @ inverse, colours, atol=2) else None
