import re
from dataclasses import replace

import numpy as np
import pytest

from explain import render
from explain.errors import ExplainError
from explain.modalities.text.words import split_words
from tests.explain.render.samples import TWENTY_WORDS, chain, text

BLUE, WHITE, RED = "#2166ba", "#ffffff", "#c22a30"
WIDE_WORDS = " ".join(["Wonderful"] * 20)


def painted(figure):
    return re.findall(r'<b style="background:(#\w+)(?:;color:(#\w+))?', figure.html)


def test_the_largest_score_of_either_sign_gets_the_full_colour():
    assert [colour for colour, _ in painted(render.draw(text("a b c", [3, 0, -3])))] == [BLUE, WHITE, RED]
    assert all(colour in render.legend_gradient() for colour in (RED, WHITE, BLUE))


def test_neither_the_method_nor_the_magnitudes_nor_the_prediction_change_the_figure():
    small = text("a b c", [1, -2, 0], [(0, 2, 4)], method="acd")
    large = replace(text("a b c", [8, -16, 0], [(0, 2, 32)], method="mine"), prediction="negative")
    assert render.draw(small).html == render.draw(large).html
    assert render.difference(small, large) == 0


def test_text_has_enough_contrast_on_every_colour():
    def luminance(colour):
        values = [value / 255 for value in bytes.fromhex(colour[1:])]
        red, green, blue = (v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in values)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    cells = painted(render.draw(text(["w"] * 2001, np.linspace(-1, 1, 2001))))
    assert len(cells) == 2001
    for background, white_ink in cells:
        light = luminance(background) + 0.05
        assert (1.05 / light if white_ink else light / 0.05) >= 4.5


def test_each_phrase_is_one_row_above_its_highest_part(show):
    page = show(render.draw(text("a b c d e f", phrases=[(0, 2, 1), (0, 3, 1), (4, 6, 1), (0, 2, 1), (0, 6, 1)])))
    tops = page.eval_on_selector_all(
        ".xt-flow > *", "all => all.map(s => [...s.querySelectorAll('i')].map(i => i.getBoundingClientRect().top))"
    )
    heights = sorted({top for column in tops for top in column}, reverse=True)
    rows = [[heights.index(top) + 1 for top in sorted(column, reverse=True)] for column in tops]
    assert rows == [[1, 2, 3], [1, 2, 3], [2, 3], [3], [1, 3], [1, 3]]


@pytest.mark.parametrize("width", [620, 640])
@pytest.mark.parametrize("words", [TWENTY_WORDS, WIDE_WORDS[:119] + " a" * 8, "it is " * 10])
def test_twenty_words_with_the_deepest_hierarchy_fit_the_box(show, words, width):
    figure = render.draw(text(words, phrases=chain(20)))
    page = show(figure, width)
    assert page.locator(".xt").bounding_box()["height"] == figure.height <= 235
    assert page.locator(".xt-flow > *").first.locator("i").count() == 19
    assert page.locator("b").first.evaluate("b => parseFloat(getComputedStyle(b).fontSize)") >= 13


def test_a_long_text_wraps_on_a_phone_and_keeps_a_few_rows(show):
    page = show(render.draw(text([*TWENTY_WORDS.split() * 10, "w" * 200], phrases=chain(201))), 320)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator(".xt-flow > *").first.locator("i").count() == 6


@pytest.mark.parametrize("view", [render.draw, render.detail])
def test_words_and_class_names_stay_text(show, view):
    page = show(view(text(["<img src=x>", "&amp;"], phrases=chain(2), names=("<img src=y>", '"><img>'))))
    assert page.locator("img").count() == 0
    assert page.locator("b").first.inner_text().startswith("<img src=x>")


def test_a_screen_reader_hears_the_sentence_and_then_its_colours(show):
    heard = show(render.draw(text("not a bore", [-1, 0, -2], [(0, 3, 4)]))).locator(".xt").aria_snapshot()
    assert heard.splitlines() == [
        "- paragraph: not a bore",
        '- paragraph: "Words: “not” pale red; “bore” red."',
        '- paragraph: "Phrases: “not a bore” dark blue."',
        '- text: "Red: negative Blue: positive"',
    ]


def test_the_control_shows_plain_words_and_no_class():
    figure = render.draw(replace(text("a b"), attribution=None))
    assert (painted(figure), figure.saturation, figure.reading) == ([], 0, ())
    assert "positive" not in figure.html


@pytest.mark.parametrize(
    "written", ['a "beer" (or two), isn\'t it?!', "one  two\n\nthree\tfour", "好电影。", "say שלום עולם now"]
)
def test_every_letter_stands_where_it_does_in_the_plain_text(show, written):
    words = split_words(written)
    explained = replace(text(words, phrases=chain(len(words))), text=written)
    lefts = """p => {
        const nodes = document.createTreeWalker(p, NodeFilter.SHOW_TEXT), range = new Range(), found = [];
        while (nodes.nextNode()) [...nodes.currentNode.data].forEach((letter, i) => {
            range.setStart(nodes.currentNode, i), range.setEnd(nodes.currentNode, i + 1);
            if (letter.trim()) found.push(range.getBoundingClientRect().left);
        });
        return found;
    }"""
    places = []
    for figure in (
        render.marked_text(written),
        render.draw(replace(explained, attribution=None)),
        render.draw(explained),
    ):
        flow = show(figure).locator(".xt-flow")
        flow.evaluate("p => p.classList.remove('xt-even') || (p.style.fontSize = '16px')")
        assert flow.text_content() == written
        places.append(flow.evaluate(lefts))
    np.testing.assert_allclose(places[1:], [places[0]] * 2, atol=1.5)


def test_a_figure_lists_only_what_it_shows():
    assert render.draw(text("a b")).reading == ("word_colours", "two_classes")
    deep = render.draw(text("a b", phrases=chain(2), contrast=False))
    assert deep.reading == ("word_colours", "phrase_rows", "for_against")


def test_unsigned_scores_take_no_class_s_colour_and_are_not_subtracted():
    explanation = text("a b", [0, -5])  # With their shift, the two rows are [5, 0] and [5, 5].
    figure = render.draw(replace(explanation, attribution=replace(explanation.attribution, signed=False)))
    assert [colour for colour, _ in painted(figure)] == ["#faba00", WHITE]
    assert figure.reading == ("word_colours", "strength")
    assert not re.search(f"positive|negative|{BLUE}|{RED}", figure.html)


def test_blank_solid_and_contradicting_figures_are_flagged():
    against = text("a b c", [1, 2, -1], [(0, 2, 3), (0, 3, -1)])
    assert render.draw(against).flags == ("contradiction",)
    assert render.draw(replace(against, prediction="negative")).flags == ()
    assert render.draw(text("a b", [0, 0])).flags == ("blank",)
    assert render.draw(text(["w"] * 200, np.eye(200)[0])).flags == ()
    assert render.draw(text("a b c d e", [1, 0.9, 1, 1, 0.95])).flags == ("solid",)


def test_the_researcher_sees_scores_and_logits():
    html = render.detail(text("a b", [0.5, -1.75], [(0, 2, 3.25)])).html
    assert all(shown in html for shown in ("0.50", "−1.75", "3.25", "positive 2.50", "acd"))


def test_saturation_and_difference_follow_the_colours():
    assert render.draw(text("a b", [2, -1])).saturation == 0.75
    assert render.draw(text("a b", [0, 0])).saturation == 0
    assert render.difference(text("a b", [2, 0]), text("a b", [-2, 0])) == 1
    assert render.difference(text("a b", [2, 2]), text("a b", [2, 0])) == pytest.approx(1 / 3)
    assert render.difference(text("a b", [2, 2]), text("a b", [2, 2], [(0, 2, 2)])) == pytest.approx(1 / 3)
    assert render.difference(text("a b"), text("a c")) == 1


def test_scores_that_are_not_numbers_are_refused():
    with pytest.raises(ExplainError, match="not finite"):
        render.draw(text("a b", [1, np.nan]))
