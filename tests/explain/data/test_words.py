import pytest
from hypothesis import given
from hypothesis import strategies as st

from explain.modalities.text.words import split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('Mr. Lee\'s "well-made" soup,though...isn’t!', 'Mr.|Lee\'s|"|well-made|"|soup|,|though|...|isn’t|!'),
        ("$1,000.50 in the U.S. (really)", "$|1,000.50|in|the|U.S.|(|really|)"),
        ("It 's `` runnin' '' , ca n't stop .", "It|'s|``|runnin'|''|,|ca|n't|stop|."),
        ("does n't , it 's", "does|n't|,|it|'s"),
        ("Great place, loved it !", "Great|place|,|loved|it|!"),
        ("यह हिन्दी है", "यह|हिन्दी|है"),
        ("这家餐厅很好吃。", "这|家|餐厅|很好|吃|。"),
        ("อาหารอร่อยมาก", "อาหาร|อร่อย|มาก"),
        ("so lovely😍👍🏽 really👨‍👩‍👧ok", "so|lovely|😍|👍🏽|really|👨‍👩‍👧|ok"),
        ("a joy😍 , truly .", "a|joy|😍|,|truly|."),
        ("جميل، لكن؟", "جميل|،|لكن|؟"),
        ("अच्छी है।", "अच्छी|है|।"),
        ("„Café-Crème“ für 5€, кто-то", "„|Café-Crème|“|für|5|€|,|кто-то"),
    ],
)
def test_words_and_punctuation_are_split(text, words):
    assert split_words(text) == words.split("|")


def test_the_rules_of_the_first_release_are_kept_for_its_models():
    assert split_words("好吃。 lovely😍", unicode_words=False) == ["好", "吃", "。", "lovely😍"]


@given(st.text())
def test_nothing_but_white_space_is_lost(text):
    assert "".join("".join(split_words(text)).split()) == "".join(text.split())
