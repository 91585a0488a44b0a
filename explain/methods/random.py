import zlib
from typing import TYPE_CHECKING

import numpy as np

from explain.methods._base import Seeded
from explain.results import Attribution

if TYPE_CHECKING:
    from explain.probe import Probe

_PATCHES = 8
"""An image's scores vary over this many patches a side, since real maps have regions and white noise has none."""


class RandomScores(Seeded):
    """A control that knows nothing of the model. As in real explanations, a few units stand out from many weak ones."""

    version = 1

    def explain(self, probe: "Probe") -> Attribution:
        shape = tuple(min(side, _PATCHES) for side in probe.units.shape) if probe.is_image else probe.units.shape
        checksum = zlib.crc32(probe.x.astype(np.float32).tobytes())
        rngs = (np.random.default_rng([self.seed, checksum, target]) for target in probe.targets)
        scores = np.stack([rng.laplace(size=shape) for rng in rngs])
        if probe.is_text:
            return probe.result(scores)
        # Most methods leave a digit's background and a typical feature blank, so colour there would stand out.
        distances = np.sqrt(probe.units.total((probe.x**2).reshape(-1, len(probe.units.owners)).sum(0)))
        return probe.result((probe.enlarged(scores) if probe.is_image else scores).reshape(len(scores), -1) * distances)
