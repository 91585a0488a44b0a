"""Sends a page's pictures at one length. A better model's pictures compress better, so sizes would give it away."""

import hashlib
import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache

from surveys import files

PADDING_CHUNK = b"paDd"  # The lower-case letters mark a private chunk, which PNG readers pass over.
END_CHUNK_BYTES = 12


def padded_picture(name: str, names_on_page: Sequence[str]) -> bytes:
    """The stored PNG file, lengthened to match the longest on its page."""
    png = files.read(name)
    missing = max(map(_length, filter(None, names_on_page))) - len(png)
    # The filling looks random, so that a proxy that compresses cannot take it out again.
    chunk = PADDING_CHUNK + hashlib.shake_128(png).digest(missing)
    chunk = struct.pack(">I", missing) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:-END_CHUNK_BYTES] + chunk + png[-END_CHUNK_BYTES:]


@lru_cache(maxsize=4096)
def _length(name: str) -> int:
    return files.local_path(name).stat().st_size
