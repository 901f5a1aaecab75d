from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest

from noron.digits.forms.evidence import choose
from noron.digits.forms.network import SYMBOLS
from noron.digits.forms.texts import likely_texts

MARKS = [{f"{mark / 10:.1f}": 0.999} for mark in range(42, 98, 3)]


def frames(*said):
    chances = np.zeros((len(said), len(SYMBOLS)), np.float32)
    for frame, each in enumerate(said):
        for symbol, chance in (each if isinstance(each, dict) else {each: 1}).items():
            chances[frame, SYMBOLS.index(symbol)] = chance
    return chances


@pytest.mark.parametrize("seed", range(5))
def test_a_text_s_chance_is_the_sum_of_its_paths(seed):
    random, expected = np.random.default_rng(seed), Counter()
    said = [dict(zip(random.choice([*"_17"], 2, replace=False), random.dirichlet([2, 2]), strict=True)) for _ in "abc"]
    for path in product(*(each.items() for each in said)):
        text = "".join(symbol for symbol, _ in groupby(symbol for symbol, _ in path)).replace("_", "")
        expected[text] += np.prod([chance for _, chance in path])

    assert likely_texts(frames(*said)) == pytest.approx(dict(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("said", "text"),
    [("1_1", "11"), ("11", "1"), ("7,5", "7.5"), ("2½", "2.5"), ("½", "0.5"), ("12.", "12"), ("10a1", "a"), (".", "")],
)
def test_texts_take_the_form_in_which_they_are_compared(said, text):
    assert likely_texts(frames(*said)) == {text: 1}


@pytest.mark.parametrize("others", [2, 5, len(MARKS)])
@pytest.mark.parametrize("lost", [1, 2])
def test_among_marks_with_decimals_85_is_never_sure(others, lost):
    choice = choose([{"85": 1.0}] * lost + MARKS[:others])[0]

    assert choice.text == "8.5" or not choice.sure


def test_a_long_column_restores_a_lost_point():
    assert choose([{"85": 0.99, "8.5": 0.01}, *MARKS])[0][::2] == ("8.5", True)


def test_among_marks_out_of_100_or_20_no_point_is_put_in():
    assert choose([{"85": 0.99, "8.5": 0.01}, *({str(mark): 1.0} for mark in range(40, 99, 7))])[0][::2] == ("85", True)
    assert not choose([{"12": 1.0}, *MARKS])[0].sure


def test_whole_numbers_that_hint_at_points_are_not_made_sure_tenths():
    column = [{str(mark): 0.55, f"{mark / 10}": 0.45} for mark in range(21, 60, 3)] + [{"7": 1.0}, {"4": 1.0}]

    assert not any(choice.sure for choice in choose(column)[:-2])


def test_a_column_that_lost_most_points_gives_no_sure_whole_number():
    column = [{str(mark): 0.6, f"{mark / 10}": 0.4} for mark in range(21, 99, 3)]

    assert not any(choice.sure and "." not in choice.text for choice in choose(column))


def test_a_column_of_halves_settles_a_last_digit_but_does_not_overrule_it():
    halves = [{f"{mark / 2:.1f}": 0.999} for mark in range(6, 20)]

    assert choose([{"7.3": 0.5, "7.5": 0.5}, *halves])[0][::2] == ("7.5", True)
    assert choose([{"7.3": 0.9999}, *halves])[0][::2] == ("7.3", True)
    assert not choose([{"7.3": 0.5, "7.5": 0.5}, *MARKS])[0].sure


def test_blurred_ids_are_not_sure_words():
    assert not any(choice.sure for choice in choose([{"a": 0.6, f"{2024100 + row}": 0.05} for row in range(25)]))


def test_a_column_does_not_hide_a_correction():
    assert not choose([{"?8.5": 0.6, "8.5": 0.4}, *MARKS])[0].sure


def test_a_column_neither_hides_a_lone_mark_nor_settles_a_digit():
    assert choose([{"7": 0.99, "": 0.01}, *[{"": 1.0}] * 40])[0][::2] == ("7", True)
    assert not choose([{"1.5": 0.6, "7.5": 0.4}, *MARKS])[0].sure


@pytest.mark.parametrize("text", ["?", "?7", "7..5", "8/"])
def test_a_correction_or_nonsense_is_never_sure(text):
    assert not choose([{text: 1.0}, *MARKS])[0].sure
