import base64
import io
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from explain import render
from explain.modalities.image.levels import chosen_levels
from explain.render import Style
from tests.explain.data.helpers import encoded
from tests.explain.render.samples import box, growing_levels, image, text

BLUE, RED = (33, 102, 186), (194, 42, 48)
PHOTO = np.asarray(Image.fromarray(np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)).resize((224, 224)))


def pixels(figure):
    return np.asarray(Image.open(io.BytesIO(figure.png)).convert("RGB"))


def overlay(explanation, **style):
    """One value for each pixel of a square picture's map."""
    step = 448 // len(explanation.image)
    return pixels(render.draw(explanation, Style(**style)))[step // 2 : 448 : step, 464 + step // 2 :: step].astype(int)


def paper_panels(explanation):
    files = re.findall(r"base64,([^)]*)", render.draw(explanation, Style("paper")).html)
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(file))).convert("RGB")) for file in files]


def chunks(png):
    position, kinds = 8, set()
    while position < len(png):
        kinds.add(png[position + 4 : position + 8].decode())
        position += 12 + int.from_bytes(png[position : position + 4])
    return kinds


def test_all_methods_share_a_canvas_that_fits_the_box():
    flat, deep, coarse = (render.draw(each) for each in (image(), image(levels=growing_levels(8)), image(unit=7)))
    assert {(figure.width, figure.height) for figure in (flat, deep, coarse)} == {(432, 235)}
    assert flat.reading == ("overlay", "for_against")
    assert deep.reading == ("overlay", "group_outlines", "for_against")
    assert "Blue: for 0" in flat.alt


def test_a_key_that_the_font_cannot_set_is_html():
    assert render.draw(image(names=("Жёлтый",))).html is None
    with render.translated({"for %(name)s": "支持<%(name)s>"}):
        assert "支持&lt;0&gt;" in render.draw(image()).html


def test_the_first_class_s_scores_are_drawn_where_they_belong():
    scores = np.zeros((5, 3, 3))
    scores[0, 0, 1], scores[0, 2, 2], scores[1, 1, 1] = 1, -1, 9
    red, _, blue = np.moveaxis(overlay(image(scores=scores, unit=12)), 2, 0)
    assert (np.sign(blue - red) == np.kron(scores[0], np.ones((12, 12)))[:28, :28]).all()


def test_the_photograph_keeps_every_colour_and_shows_through_the_strongest_score():
    solid = image(PHOTO, np.ones((1, 16, 16)), unit=14)
    for explanation in solid, replace(solid, attribution=None):
        np.testing.assert_array_equal(pixels(render.draw(explanation))[:448:2, :448:2], PHOTO)
    green, grey = overlay(solid)[:-1, :-1, 1], np.asarray(Image.fromarray(PHOTO).convert("L"))[:-1, :-1]
    assert np.corrcoef(green.ravel(), grey.ravel())[0, 1] > 0.99
    assert np.ptp(green) > 50
    assert (overlay(solid, opacity=1)[:-1, :-1] == BLUE).all()
    assert render.draw(solid).flags == ("solid",)


def test_one_extreme_pixel_does_not_leave_a_map_blank():
    scores = np.random.default_rng(0).normal(size=(1, 112, 112))
    scores[0, 5, 5] = 1000
    by_percentile, by_largest = (render.draw(image(PHOTO, scores, unit=2), Style(percentile=p)) for p in (None, 100))
    assert by_percentile.saturation == pytest.approx(0.34, abs=0.01)  # The mean of |z| over its 98th percentile.
    assert (by_percentile.flags, by_largest.flags) == ((), ("blank",))


def test_a_photograph_s_pixel_is_drawn_large_enough_to_see():
    scores = np.zeros((1, 224, 224))
    scores[0, 50, 60], scores[0, 50, 62] = -1, 0.5
    red, _, blue = np.moveaxis(overlay(image(PHOTO, scores)), 2, 0)
    assert np.sign(blue - red)[48:53, 58:65].tolist() == [[0] * 7, *[[0, -1, -1, -1, 1, 1, 0]] * 3, [0] * 7]


def test_neither_sign_is_favoured_where_dots_overlap():
    scores = np.random.default_rng(0).normal(size=(1, 224, 224)).round(1)
    drawn, opposite = (overlay(image(PHOTO, sign * scores)) for sign in (1, -1))
    assert (np.sign(drawn[..., 2] - drawn[..., 0]) == np.sign(opposite[..., 0] - opposite[..., 2]))[:-1, :-1].all()


def test_unsigned_scores_are_yellow():
    explanation = image(scores=np.ones((1, 28, 28)))
    explanation = replace(explanation, attribution=replace(explanation.attribution, signed=False))
    assert (overlay(explanation, opacity=1) == (250, 186, 0)).all()
    assert render.draw(explanation).reading == ("overlay", "strength")


def test_an_overlay_colours_the_grown_groups_of_a_hierarchy():
    red, _, blue = np.moveaxis(overlay(image(levels=growing_levels(5))), 2, 0)
    assert (np.sign(blue - red) == 1 * box(1, 1, 5) - box(9, 9, 5)).all()


def test_the_file_reveals_neither_method_nor_magnitudes():
    scores = np.random.default_rng(1).normal(size=(5, 16, 16))
    for style in Style("paper"), Style():
        figure = render.draw(image(PHOTO, scores, unit=14), style)
        assert figure == render.draw(image(PHOTO, 4 * scores, unit=14, method="mine"), style)
    assert chunks(figure.png) == {"IHDR", "IDAT", "IEND"}


def test_the_paper_s_five_maps_share_a_scale_that_its_groups_do_not_bleach():
    scores = np.zeros((5, 28, 28))
    scores[0, 3, 4], scores[0, 13, 24], scores[1, 5, 5] = 0.002, -0.002, 0.001
    _, *maps, groups = paper_panels(image(scores=scores, levels=[[(box(5, 5, 4), 1000.0)]]))
    assert [(panel == BLUE).all(axis=2).sum() for panel in maps] == [7 * 7, 0, 0, 0, 0]
    assert np.argwhere((maps[0] == RED).all(axis=2)).min(axis=0).tolist() == [13 * 7, 24 * 7]
    assert (groups == BLUE).all(axis=2).any()


@pytest.mark.parametrize(("width", "rows"), [(640, 2), (320, 4)])
def test_the_paper_s_panels_wrap_on_a_phone_and_keep_their_size(show, width, rows):
    names = ("<img src=x>", "Жёлтый\nW" * 90, "c", "d", "e")
    figure = render.draw(image(levels=growing_levels(8), names=names), Style("paper"))
    page = show(figure, width)
    boxes = [panel.bounding_box() for panel in page.get_by_role("img").all()]
    assert [(each["width"], each["height"]) for each in boxes] == [(98, 98)] * 12
    assert len({each["y"] for each in boxes}) == rows
    assert page.locator(".xt").bounding_box()["height"] <= 240 * rows / 2 + 10 * (rows > 2)
    assert page.locator(".xt-panels p").first.evaluate("p => getComputedStyle(p).fontSize") == "12px"
    assert figure.reading == ("class_grid", "group_row", "for_against")


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (300, 120, 3)])
def test_an_image_of_any_shape_is_drawn(shape):
    explanation = image(np.full(shape, 90, np.uint8), unit=14)
    assert (pixels(render.draw(explanation)) == 90).all(axis=2).any()


def test_levels_that_grow_are_preferred_and_the_last_is_kept():
    dots = [box(row, 0, 1) for row in range(0, 20, 2)]
    growth = [[(dot, 1.0) for dot in dots[:count]] for count in (2, 4, 6, 8, 10)]
    merges = [[(np.any(dots[:count], axis=0), 1.0), *((dot, 1.0) for dot in dots[count:])] for count in range(2, 11)]
    levels = image(levels=growth + merges).attribution.levels
    assert [levels.index(level) for level in chosen_levels(levels, 6)] == [0, 1, 2, 3, 4, 13]
    assert [levels.index(level) for level in chosen_levels(levels, 4)] == [0, 2, 4, 13]


def test_difference_compares_what_is_seen_whatever_the_unit():
    coarse = np.random.default_rng(2).normal(size=(5, 14, 14))
    fine = np.kron(coarse, np.ones((2, 2)))
    assert render.difference(image(scores=coarse, unit=2), image(scores=fine)) == 0
    assert render.difference(image(scores=fine), image(scores=-fine)) == 1
    assert (
        0
        < render.difference(image(scores=fine), image(scores=fine, levels=growing_levels()), (Style("paper"),) * 2)
        < 1
    )


def test_a_finished_picture_stands_beside_the_input_without_its_metadata():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Title", "my method")
    upload = encoded(Image.new("RGB", (50, 50), RED), pnginfo=notes)
    figure = render.picture_figure(upload, image(PHOTO))
    assert chunks(figure.png) == {"IHDR", "IDAT", "IEND"}
    assert (figure.width, figure.height, figure.html, figure.flags) == (432, 235, None, ("blank",))
    np.testing.assert_array_equal(pixels(figure)[:448:2, :448:2], PHOTO)
    assert (pixels(figure)[:448, 464:] == RED).all()
    assert ">a fine film<" in render.picture_figure(upload, text("a fine film")).html


def test_the_researcher_sees_magnitudes_and_extra_rows_for_groups():
    scores, names = np.ones((2, 28, 28)), ("$\\oops$", "b")
    flat, scaled = (render.detail(image(scores=scores * factor, names=names)) for factor in (1, 4))
    deep = render.detail(image(scores=scores, levels=growing_levels(2), names=names))
    assert flat.png != scaled.png
    assert deep.height > 2 * flat.height
    assert pixels(deep).shape == (2 * deep.height, 2 * deep.width, 3)


def test_reading_and_drawing_need_neither_torch_nor_matplotlib():
    code = "import sys, explain.modalities, explain.render; print({'torch', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
