"""Random factorial designs are balanced. The counts are taken from the pages that participants get."""

import math
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from surveys.building.notes import design_notes
from surveys.design import count_shares, interleave
from surveys.items.item import RIGHT, WRONG, Item
from surveys.sequence import balance_key, condition_of, sequence_for
from surveys.spec import parse_spec
from tests.own_items import FINAL, LOANS

SIZES = st.lists(st.integers(2, 3), max_size=2)
PREFER = {"name": "liked", "type": "prefer", "text": "Which?", "options": ["prose", "weights"]}


def design(between, within, right, wrong, each=None, seed=0, question=FINAL):
    factors = {f"b{n}": {"between": [f"l{k}" for k in range(size)]} for n, size in enumerate(between)}
    factors |= {f"w{n}": {"within": [f"l{k}" for k in range(size)]} for n, size in enumerate(within)}
    show = ["input", *({"text": name, "when": {name: "l0"}} for name in factors)]
    block = {"ask": "trials", "items": "loans", "items_each": each, "steps": [{"show": show, "questions": [question]}]}
    study = {"slug": "s", "title": "t", "seed": seed, "items": {"loans": LOANS}, "factors": factors, "blocks": [block]}
    parts = {name: [name] for name in ("input", "prose", "weights")}
    items = [
        Item([n], WRONG if n < wrong else RIGHT, id=str(n), options=["a", "b"], parts=parts)
        for n in range(right + wrong)
    ]
    return parse_spec(study), [interleave([items[wrong:], items[:wrong]])]


def trials(spec, items, slot):
    return [page for _, page in sequence_for(spec, items, slot) if page.item]


def spread(counts, kinds):
    return max(counts.values(), default=0) - (min(counts.values()) if len(counts) == kinds else 0)


@settings(max_examples=25)
@given(SIZES, SIZES, st.integers(1, 7), st.integers(0, 5), st.data())
def test_cells_items_and_levels_meet_equally_often(between, within, right, wrong, data):
    each = data.draw(st.integers(1, right + wrong))
    spec, items = design(between, within, right, wrong, each, data.draw(st.integers(0, 99)))
    cells, combinations = math.prod(between), math.prod(within)
    slots = cells * combinations * count_shares(right + wrong, each)
    met, arms = Counter(), Counter()
    for slot in range(slots):
        pages = trials(spec, items, slot)
        assert len({page.item for page in pages}) == len(pages) == each
        met.update((page.item, *page.facts["levels"].values()) for page in pages)
        for kind in ([True], [False], [True, False]):
            own = Counter(tuple(page.facts["levels"].values()) for page in pages if (int(page.item) < wrong) in kind)
            assert spread(own, combinations) <= 1
        arms[condition_of(spec, slot)] += 1
        assert spread(arms, cells) <= 1
    assert len(met) == (right + wrong) * cells * combinations
    assert len(set(met.values())) == 1


def test_each_factor_is_balanced_on_its_own_where_its_cells_cannot_be():
    spec, items = design([], [2, 2], right=6, wrong=2)
    for slot in range(4):
        errors = [page.facts["levels"] for page in trials(spec, items, slot) if int(page.item) < 2]
        assert all({levels[factor] for levels in errors} == {"l0", "l1"} for factor in ("w0", "w1"))
    assert "2 wrong and 6 right predictions cannot be divided evenly among the 4" in next(design_notes(spec, items))


def test_a_design_that_divides_evenly_gets_no_note_and_one_that_does_not_says_so():
    assert not list(design_notes(*design([2], [2, 2], right=12, wrong=4)))
    assert "7 trials cannot be divided evenly among the 2" in next(design_notes(*design([], [2], right=5, wrong=2)))


@settings(max_examples=15)
@given(SIZES, st.integers(1, 3))
def test_sides_are_balanced_for_each_person_item_and_level(within, rounds):
    combinations = math.prod(within)
    spec, items = design([], within, right=2 * rounds * combinations, wrong=0, question=PREFER)
    everyone = Counter()
    for slot in range(2 * combinations):
        pages = trials(spec, items, slot)
        own = Counter((page.facts["sides"][0], *page.facts["levels"].values()) for page in pages)
        assert set(own.values()) == {rounds}
        everyone.update((page.item, page.facts["sides"][0], *page.facts["levels"].values()) for page in pages)
    assert set(everyone.values()) == {1}


def test_slots_with_one_key_get_the_same_items_levels_and_sides():
    spec, items = design([3], [2], right=4, wrong=2, each=3, question=PREFER)
    by_key = {}
    for slot in range(60):
        given = sorted(
            (page.item, str(page.facts["levels"]), page.facts["sides"]) for page in trials(spec, items, slot)
        )
        assert by_key.setdefault(str(balance_key(spec, items, slot)), given) == given
    assert len(by_key) == 3 * 2 * 2 * 2


def test_a_factor_is_crossed_with_a_protocols_own_arms():
    block = {"ask": "agreement", "models": ["m"], "methods": ["cd", "ig"], "design": "between"}
    study = {"slug": "s", "title": "t", "datasets": {"d": {"path": "d.csv"}}, "blocks": [block]}
    spec = parse_spec(
        study | {"models": {"m": {"dataset": "d", "train": "lstm"}}, "factors": {"f": {"between": ["a", "b"]}}}
    )
    assert set(Counter(condition_of(spec, slot) for slot in range(12)).values()) == {3}
