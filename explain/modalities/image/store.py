"""Many images in one run of bytes, decoded one at a time, so that a large collection takes little memory."""

import io
import mmap
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import IO, Any, Self, overload

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from explain.modalities.image.files import encoded


@dataclass(frozen=True, eq=False)
class ImageStore(Sequence[Image.Image]):
    data: bytes | mmap.mmap
    spans: NDArray[np.int64]
    """(images, 2): where each image starts and stops in `data`."""
    size: tuple[int, int] | None = None
    """Width and height if the bytes are raw grey pixels; None if each image is a PNG or JPEG file."""

    @classmethod
    def from_pixels(cls, pixels: NDArray[np.uint8]) -> Self:
        """From grey images of one size, (images, H, W)."""
        count, height, width = pixels.shape
        return cls(pixels.tobytes(), _spans([height * width] * count), (width, height))

    @classmethod
    def from_files(cls, files: Iterable[bytes]) -> Self:
        """From the contents of PNG and JPEG files that are already normalised."""
        with tempfile.TemporaryFile() as spool:
            spans = _spans([spool.write(file) for file in files])
            spool.flush()
            return cls(_mapped(spool) if len(spans) else b"", spans)

    @classmethod
    def of(cls, images: Sequence[Image.Image]) -> "ImageStore":
        return (
            images
            if isinstance(images, ImageStore)
            else cls.from_files(encoded(image, compress_level=1) for image in images)
        )

    @classmethod
    def read(cls, file: IO[bytes], layout: dict[str, Any]) -> Self:
        """Map the images' bytes at the file's position, and move past it."""
        spans = _spans(layout["lengths"]) + file.tell()
        file.seek(sum(layout["lengths"]), io.SEEK_CUR)
        return cls(_mapped(file), spans, layout["size"] and tuple(layout["size"]))

    def layout(self) -> dict[str, Any]:
        return {"lengths": np.diff(self.spans).ravel().tolist(), "size": self.size}

    def take(self, indices: Sequence[int] | slice) -> Self:
        return replace(self, spans=self.spans[indices if isinstance(indices, slice) else np.array(indices, int)])

    def stored_bytes(self, index: int) -> bytes:
        start, stop = self.spans[index].tolist()
        return self.data[start:stop]

    def __len__(self) -> int:
        return len(self.spans)

    @overload
    def __getitem__(self, index: int) -> Image.Image: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Image.Image | Self:
        if isinstance(index, slice):
            return self.take(index)
        if self.size:
            return Image.frombytes("L", self.size, self.stored_bytes(index))
        return Image.open(io.BytesIO(self.stored_bytes(index)), formats=("PNG", "JPEG"))


def _spans(lengths: Sequence[int]) -> NDArray[np.int64]:
    edges = np.cumsum([0, *lengths], dtype=np.int64)
    return np.stack([edges[:-1], edges[1:]], axis=1)


def _mapped(file: IO[bytes]) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
