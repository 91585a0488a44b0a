from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from surveys import design
from surveys.sequence import sequence_for
from surveys.spec import parse_spec
from surveys.trials import Item
from tests.studies import PAPER_METHODS, TEXT_MODELS, study_data


def questions(ask, slots, items=3, **options):
    """Each slot's questions in a study of one block."""
    spec = parse_spec(
        study_data([{"ask": ask, "models": TEXT_MODELS, "methods": PAPER_METHODS, "items": items} | options])
    )
    chosen = [[Item([2 * n, 2 * n + 1]) for n in range(items)]]
    return [[page for _, page in sequence_for(spec, chosen, slot) if page.kind == "question"] for slot in range(slots)]


@pytest.mark.parametrize("size", range(2, 9))
def test_a_latin_square_balances_places_and_neighbours(size):
    rows = design.balanced_latin_square(size)
    places = Counter((place, condition) for row in rows for place, condition in enumerate(row))
    neighbours = Counter(pair for row in rows for pair in pairwise(row))

    assert (len(places), len(set(places.values()))) == (size * size, 1)
    assert (len(neighbours), len(set(neighbours.values()))) == (size * (size - 1), 1)


@given(st.integers(1, 30), st.data())
def test_shares_show_every_item_equally_often(total, data):
    size = data.draw(st.integers(1, total))
    shares = [design.share_of(range(total), size, share) for share in range(design.count_shares(total, size))]
    seen = Counter(item for share in shares for item in share)

    assert all(len(set(share)) == size for share in shares)
    assert (len(seen), len(set(seen.values()))) == (total, 1)


@given(st.integers(0, 1000), st.integers(1, 6), st.integers(1, 60))
def test_arms_differ_by_at_most_one_after_any_number_of_slots(seed, count, slots):
    arms = list("abcdef"[:count])
    sizes = Counter(design.cell_of(seed, slot, arms, 1).arm for slot in range(slots))
    assert max(sizes.values()) - min(sizes[arm] for arm in arms) <= 1


def test_a_participant_keeps_their_arm_however_a_block_lists_the_methods():
    assert all(design.cell_of(3, slot, "abc", 1).arm == design.cell_of(3, slot, "cab", 2).arm for slot in range(30))


def test_everyone_gets_every_item_under_every_method_in_an_order_of_their_own():
    runs = [[(page.item, page.method) for page in pages] for pages in questions("choose_model", 10)]

    assert all(len(set(run)) == len(run) == 12 for run in runs)
    assert len({tuple(run) for run in runs}) == 10
    assert questions("choose_model", 2) == questions("choose_model", 2)


def test_the_strong_model_is_a_as_often_as_b_for_each_method():
    runs = questions("choose_model", 2)
    sides = Counter((page.method, page.facts["strong"]) for pages in runs for page in pages)

    assert sides == {(method, side): 3 for method in PAPER_METHODS for side in "AB"}
    for page in (page for pages in runs for page in pages):
        strong_places = [place for place, key in enumerate(page.stimuli) if key.startswith("lstm/")]
        assert strong_places == {"A": [0, 1], "B": [2, 3]}[page.facts["strong"]]


def test_sides_and_example_order_are_not_tied_to_an_item():
    pages = [page for pages in questions("choose_model", 400) for page in pages if page.item == "ex0+1"]

    assert sum(page.facts["strong"] == "A" for page in pages) / len(pages) == pytest.approx(0.5, abs=0.04)
    assert sum("/0/" in page.stimuli[0] for page in pages) / len(pages) == pytest.approx(0.5, abs=0.04)


def test_between_subjects_with_shares_fills_every_cell_evenly():
    runs = questions("choose_model", 16, items=4, items_each=2, design="between")

    assert all(len({page.method for page in pages}) == 1 for pages in runs)
    assert set(Counter((page.item, page.method) for pages in runs for page in pages).values()) == {2}


@pytest.mark.parametrize(("slots", "options"), [(4, {}), (8, {"items": 4, "items_each": 2})])
def test_each_method_stands_in_each_panel_equally_often_for_each_item(slots, options):
    pages = [page for pages in questions("rank_trust", slots, **options) for page in pages]
    cells = Counter((page.item, *cell) for page in pages for cell in enumerate(page.facts["methods"]))

    assert set(cells.values()) == {1}
    assert all([key.split("/")[2] for key in page.stimuli] == page.facts["methods"] for page in pages)
