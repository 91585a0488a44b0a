"""From a picture to the standardised crop that a model takes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from explain.errors import ExplainError
from explain.modalities.base import Prepared, sample_of

SMALLEST_TRAINED_SIDE, LARGEST_TRAINED_SIDE = 16, 64
LARGEST_SIDE = 1024


def unit_for(image: NDArray[np.uint8]) -> int:
    """Pixels for a digit, and about 16 blocks a side for a photograph: 14 at 224 pixels, as in the ACD paper."""
    side = max(image.shape[:2])
    return 1 if side <= 32 else 2 if side <= 64 else round(side / 16)


@dataclass(frozen=True)
class Crop:
    """Scale a picture, cut out its centre and standardise each channel."""

    height: int
    width: int
    mean: Sequence[float]
    std: Sequence[float]
    share: float = 1.0
    """How much of the shorter side the crop keeps."""
    interpolation: str = "bilinear"
    mode: str = "center"
    """As in timm: "squash" scales each side by itself, and "border" fits the longer side and pads the shorter."""
    modality: ClassVar[str] = "image"

    def __post_init__(self) -> None:
        # These settings may come from a hub's configuration or an uploaded file.
        sound = (
            all(isinstance(side, int) and 0 < side <= LARGEST_SIDE for side in (self.height, self.width))
            and len(self.mean) == len(self.std) in (1, 3)
            and min(self.std) > 0
            and self.mode in ("center", "squash", "border")
            and 0.25 <= self.share <= 1
            and str(self.interpolation).upper() in Image.Resampling.__members__
        )
        if not sound:
            raise ExplainError(f"The model's preprocessing is unsound, or over {LARGEST_SIDE} pixels a side: {self}.")

    @classmethod
    def fit(cls, inputs: Sequence[Image.Image], schema: None = None) -> Self:
        """The commonest size, brought within what the small network handles, and the channels' mean and spread."""
        shapes = Counter((image.size, image.mode) for image in sample_of(inputs))
        size = shapes.most_common(1)[0][0][0]
        scale = min(1.0, LARGEST_TRAINED_SIDE / max(size))
        width, height = (max(SMALLEST_TRAINED_SIDE, round(side * scale)) for side in size)
        channels = 1 if all(mode == "L" for _, mode in shapes) else 3
        plain = cls(height, width, [0.0] * channels, [1.0] * channels)
        pixels = np.stack([plain.cut(image) for image in sample_of(inputs)]).reshape(-1, channels) / 255
        return cls(height, width, pixels.mean(0).round(4).tolist(), pixels.std(0).round(4).clip(0.01).tolist())

    @property
    def sizes(self) -> dict[str, int]:
        return {"channels": len(self.mean), "height": self.height, "width": self.width}

    def cut(self, image: Image.Image) -> NDArray[np.uint8]:
        image = image.convert("L" if len(self.mean) == 1 else "RGB")
        resample = Image.Resampling[self.interpolation.upper()]
        if image.size != (self.width, self.height):
            # Two steps with whole-pixel offsets, as pretrained models were evaluated.
            cover = (int(self.width / self.share), int(self.height / self.share))
            if self.mode == "squash":
                image = image.resize(cover, resample)
            elif self.mode == "border":
                scale = min(cover[0] / image.width, cover[1] / image.height)
                image = image.resize([max(1, round(side * scale)) for side in image.size], resample)
                wide, high = max(0, self.width - image.width), max(0, self.height - image.height)
                border = (wide // 2, high // 2, wide - wide // 2, high - high // 2)
                image = ImageOps.expand(image, border, tuple(round(255 * value) for value in self.mean))
            elif max(image.size) > 20 * min(image.size):  # Scaling all of a thin strip up would take gigabytes.
                image = ImageOps.fit(image, cover, resample)
            else:
                image = ImageOps.cover(image, cover, resample)
            left, top = round((image.width - self.width) / 2), round((image.height - self.height) / 2)
            image = image.crop((left, top, left + self.width, top + self.height))
        return np.array(image)

    def standardise(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """From bytes shaped (..., H, W, channels) to floats shaped (..., channels, H, W)."""
        values = np.moveaxis(pixels, -1, -3).astype(np.float32, order="C")
        values /= 255
        values -= self._moments[0]
        values /= self._moments[1]
        return values

    @cached_property
    def _moments(self) -> NDArray[np.float32]:
        return np.array([self.mean, self.std], np.float32)[..., None, None]

    def __call__(self, raw: Image.Image) -> Prepared:
        image = self.cut(raw)
        return Prepared(self.standardise(np.atleast_3d(image)), image=image, unit=unit_for(image))
