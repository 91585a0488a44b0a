"""MNIST's IDX files: one of images and one of labels, for each part."""

import math
import re
import struct
from pathlib import Path
from zipfile import is_zipfile

import numpy as np
from numpy.typing import NDArray

from explain.errors import ExplainError
from explain.modalities.image.store import ImageStore
from explain.readers.archives import Archive
from explain.readers.files import expand
from explain.readers.formats import Format, KnownBy, ReadOptions
from explain.readers.found import Found
from explain.readers.parts import part_named
from explain.readers.sources import Source

SIGNATURE = b"\0\0\x08"
MAX_IMAGES = 1_000_000
_IMAGES_NAME = re.compile(r"images([-._])idx3(?=[^/]*$)", re.IGNORECASE)


def is_images_file(name: str) -> bool:
    return bool(_IMAGES_NAME.search(name))


def labels_file(images_name: str, names: list[str] | tuple[str, ...]) -> str:
    """Which of the names holds the labels. Either file may be gzipped."""
    expected = _IMAGES_NAME.sub(r"labels\1idx1", images_name)
    for name in names:
        if _file_key(name) == _file_key(expected):
            return name
    raise ExplainError(f"{images_name} needs its labels, {expected}. Give a folder or ZIP that holds both.")


def labels_beside(path: Path) -> list[Path]:
    """The file of labels, if the path is a file of images."""
    if not (is_images_file(path.name) and path.is_file() and not is_zipfile(path)):
        return []
    return [path.with_name(labels_file(path.name, sorted(sibling.name for sibling in path.parent.iterdir())))]


def holds_idx(source: Source) -> bool:
    return bool(source.archive and any(map(is_images_file, source.archive.names)))


def _read(found: Found, source: Source, options: ReadOptions) -> None:
    archive = source.archive
    assert archive
    # Download tools leave the gzipped files beside the unpacked ones.
    image_files = {_file_key(name): name for name in archive.names if is_images_file(name)}.values()
    parts = [part_named(name.rpartition("/")[2]) for name in image_files]
    if len(parts) > 1 and (None in parts or len(set(parts)) < len(parts)):
        raise ExplainError(f"{archive.name} holds several sets of IDX files: {', '.join(image_files)}. Keep one.")
    stacks: list[NDArray[np.uint8]] = []
    for name, part in zip(image_files, parts, strict=True):
        images, labels = _array(archive, name, 3), _array(archive, labels_file(name, archive.names), 1)
        if len(images) != len(labels):
            raise ExplainError(f"{name} has {len(images):,} images but {len(labels):,} labels.")
        if stacks and images.shape[1:] != stacks[0].shape[1:]:
            raise ExplainError(f"The IDX files in {archive.name} hold images of different sizes.")
        stacks.append(images)
        for number, (image, label) in enumerate(zip(images, labels.tolist(), strict=True), 1):
            found.add(image.tobytes(), str(label), f"{part} image {number}" if part else f"image {number}", part)
    found.inputs = ImageStore.from_pixels(np.concatenate(stacks))


IDX_FILES = Format(
    "IDX files", KnownBy.FILE_NAMES, lambda source, given: holds_idx(source) and not given.pattern, _read
)


def _file_key(name: str) -> str:
    return name.lower().removesuffix(".gz").replace(".idx", "-idx")


def _array(archive: Archive, name: str, dimensions: int) -> NDArray[np.uint8]:
    data, start = expand(archive.read(name), name), 4 + 4 * dimensions
    if not data.startswith(SIGNATURE + bytes([dimensions])) or len(data) < start:
        raise ExplainError(f"{name} is not an IDX file of unsigned bytes in {dimensions} dimensions.")
    shape = struct.unpack(f">{dimensions}I", data[4:start])
    if not 0 < math.prod(shape) == len(data) - start:
        raise ExplainError(f"{name} is damaged: it announces {math.prod(shape):,} bytes and has {len(data) - start:,}.")
    if shape[0] > MAX_IMAGES:
        raise ExplainError(f"{name} holds more than the limit of {MAX_IMAGES:,} images.")
    return np.frombuffer(data, np.uint8, offset=start).reshape(shape)
