import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from explain.data import read_dataset
from explain.errors import ExplainError
from explain.modalities.image.files import open_image
from tests.explain.data.helpers import encoded, noise, write

UPRIGHT = np.kron([[0, 255], [255, 255], [128, 0]], np.ones((16, 16))).astype(np.uint8)
TURN = Image.Exif()
TURN[0x0112] = 6
SIDEWAYS = Image.fromarray(np.rot90(UPRIGHT))
GREY = Image.fromarray(UPRIGHT)


def transparent(mode):
    """White parts are see-through, with black underneath."""
    return Image.fromarray(np.dstack([UPRIGHT * (UPRIGHT < 255), np.uint8(255) * (UPRIGHT < 255)])).convert(mode)


def transparent_palette():
    image = GREY.copy()
    image.putpalette([value % 255 for value in range(256) for _ in "rgb"])
    return encoded(image, transparency=255)


def deep_colour_png(pixels):
    """Pillow cannot write 16-bit colour."""
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 16, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return noise(0)[:8] + b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)


def deep_colour_tiff(**options):
    tifffile.imwrite(
        file := io.BytesIO(), np.dstack([np.rint(UPRIGHT * (4095 / 255)).astype(np.uint16)] * 3), **options
    )
    return file.getvalue()


SAVED_AS = {
    "12-bit colour TIFF": deep_colour_tiff(),
    "12-bit colour TIFF, compressed": deep_colour_tiff(compression="zlib", byteorder=">"),
    "rotated JPEG": encoded(SIDEWAYS.convert("RGB"), "JPEG", exif=TURN, quality=95),
    "rotated CMYK JPEG": encoded(SIDEWAYS.convert("CMYK"), "JPEG", exif=TURN, quality=95),
    "rotated TIFF": encoded(SIDEWAYS, "TIFF", exif=TURN),
    "rotated transparent PNG": encoded(transparent("RGBA").rotate(90, expand=True), exif=TURN),
    "16-bit PNG": encoded(Image.fromarray(UPRIGHT.astype(np.uint16) * 257)),
    "16-bit TIFF": encoded(Image.fromarray(UPRIGHT.astype(np.uint16) * 257), "TIFF"),
    "float TIFF": encoded(Image.fromarray(UPRIGHT.astype(np.float32) / 255), "TIFF"),
    "12-bit PNG": encoded(Image.fromarray(np.rint(UPRIGHT * (4095 / 255)).astype(np.uint16))),
    "12-bit colour PNG": deep_colour_png(np.dstack([np.rint(UPRIGHT * (4095 / 255))] * 3)),
    "faint float TIFF": encoded(Image.fromarray(UPRIGHT.astype(np.float32) / 25_500), "TIFF"),
    "signed float TIFF": encoded(Image.fromarray(UPRIGHT.astype(np.float32) / 100 - 1.2), "TIFF"),
    "signed integer TIFF": encoded(Image.fromarray(UPRIGHT.astype(np.int32) * 8 - 1000), "TIFF"),
    "grey with alpha": encoded(transparent("LA")),
    "transparent palette": transparent_palette(),
    "WebP": encoded(GREY, "WEBP", lossless=True),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_an_image_looks_as_in_a_viewer_both_opened_and_imported(form, tmp_path):
    imported = read_dataset(write(tmp_path, {"a/1.png": SAVED_AS[form]}), held_out=1).held_out.inputs[0]
    for image in (open_image(SAVED_AS[form]), imported):
        assert image.mode in ("L", "RGB")
        np.testing.assert_allclose(np.asarray(image.convert("L"), int), UPRIGHT, atol=3)


def test_the_deep_images_of_a_data_set_share_one_scale(tmp_path):
    scans = {f"a/{top}.png": encoded(Image.fromarray(np.array([[0, top]], np.uint16))) for top in (819, 4000)}
    dataset = read_dataset(write(tmp_path, scans), held_out=1)
    assert [np.max(image) for image in dataset.held_out.inputs] == [51, 249]
    assert "4095 as white" in dataset.notes[0]


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
@pytest.mark.parametrize("ink", [0, 255])
def test_a_drawing_on_nothing_stands_out_from_its_background(mode, ink):
    drawing = Image.fromarray(np.dstack([np.full_like(UPRIGHT, ink), UPRIGHT])).convert(mode)
    np.testing.assert_array_equal(open_image(encoded(drawing)).convert("L"), UPRIGHT if ink else 255 - UPRIGHT)


def test_a_large_photograph_is_scaled_down_and_loses_its_metadata():
    image = open_image(encoded(Image.new("RGB", (4096, 2048)), "JPEG", exif=TURN, comment="mine"))
    assert (image.size, image.info) == ((512, 1024), {})


def announcing(side):
    header = b"IHDR" + struct.pack(">II", side, side) + noise(0)[24:29]
    return noise(0)[:12] + header + struct.pack(">I", zlib.crc32(header)) + noise(0)[33:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (announcing(10_000), "64 megapixels"),
        (announcing(100_000), "64 megapixels"),
        (noise(0)[:100], "damaged"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not a JPEG"),
    ],
    ids=["huge", "enormous", "cut short", "PostScript"],
)
def test_a_bad_image_is_refused_with_the_cause(data, cause):
    with pytest.raises(ExplainError, match=f"^mine.png is .*{cause}"):
        open_image(data, "mine.png")
