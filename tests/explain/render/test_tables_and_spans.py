import re

import pytest
from axe_playwright_python.sync_playwright import Axe

from explain import render
from explain.errors import ExplainError
from explain.render import Feature, Figure, Span

TAG = '"><img src=x>'
FEATURES = [Feature("Age", "39 years"), Feature(TAG, TAG, TAG), Feature("W" * 80, "W" * 80, "A long description. " * 9)]


def test_bars_start_at_one_axis_and_are_as_long_as_their_weights(show):
    figure = render.feature_bars(FEATURES, [1, -4, 2], ("approve", "reject"))
    page = show(figure)
    age, tag, long = (bar.bounding_box() for bar in page.locator(".xt-bar i").all())
    assert [tag["width"] / age["width"], long["width"] / age["width"]] == pytest.approx([4, 2], rel=0.01)
    assert [tag["x"] + tag["width"], long["x"]] == pytest.approx([age["x"]] * 2, abs=0.1)
    assert page.locator("tr").first.inner_text().split() == "Age 39 years blue bar, 25% of the longest".split()  # noqa: SIM905
    assert page.locator(".xt-key").text_content() == "Red: rejectBlue: approve"
    assert figure.reading == ("bars", "two_classes")


def test_bars_for_names_alone_have_no_column_of_values():
    assert render.feature_bars([Feature("a"), Feature("b")], [1, 0]).html.count("<td") == 2
    assert render.feature_table(FEATURES).reading == ()


def test_overlapping_spans_add_up_and_spans_without_weight_are_yellow():
    figure = render.marked_text("0123456789", [Span(0, 4, 1), Span(2, 6, 1), Span(4, 6, -3), Span(8, 9)])
    assert re.findall(r'<b style="background:(#\w+)[^>]*>(\d+)', figure.html) == [
        ("#8bb9e4", "01"),
        ("#2166ba", "23"),
        ("#c22a30", "45"),
        ("#ffe270", "8"),
    ]
    assert figure.reading == ("word_colours", "for_against", "marks")
    assert render.marked_text("plain").reading == ()


def test_the_drawers_keep_text_as_text_fit_a_phone_and_pass_axe(show):
    figures = [
        render.feature_table(FEATURES),
        render.feature_bars(FEATURES, [1, -4, 2], [TAG]),
        render.marked_text(f"{TAG} {'W' * 80} and more", [Span(1, 5, -1), Span(9, 30), Span(31, 99, 0.7)], [TAG]),
    ]
    page = show(Figure("<h1>Figures</h1>" + "".join(figure.html for figure in figures), None, 0, 0), 320)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert Axe().run(page).response["violations"] == []


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: render.marked_text("abc", [Span(1, 4)]), "outside a text of 3 characters"),
        (lambda: render.marked_text("abc", [Span(1, 2, float("nan"))]), "not finite"),
        (lambda: render.feature_bars(FEATURES, [1, 2]), "2 bars for 3 features"),
    ],
)
def test_what_cannot_be_drawn_is_refused(draw, message):
    with pytest.raises(ExplainError, match=message):
        draw()
