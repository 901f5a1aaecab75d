import pytest
from PIL import Image, ImageDraw, ImageFont
from printed_tables import MARKS, ruled

import noron


def page_of(*lines):
    page = Image.new("L", (900, 200 + 100 * len(lines)), 240)
    for row, line in enumerate(lines):
        ImageDraw.Draw(page).text((60, 100 + 100 * row), line, 20, ImageFont.load_default(56))
    return page


@pytest.mark.parametrize("words", ["BOOKS of the School", "log is all good", "Zoo", "Biology"])
def test_words_give_no_sure_digit_and_the_number_below_them_is_read(words):
    reading = noron.read_digits(page_of(words, "2356"))
    assert [digit.digit for digit in reading.digits if digit.sure] == [2, 3, 5, 6]


def test_a_number_after_its_label_is_read():
    assert [digit.digit for digit in noron.read_digits(page_of("Biology  85")).digits if digit.sure] == [8, 5]


def test_a_form_is_read_a_line_to_a_row():
    reading = noron.read_digits(ruled(MARKS))
    assert reading.text.splitlines()[:2] == ["20571 _ 7.5 8", "20583 _ 9.0 _"]
    assert len(reading.views()) == len(reading.probabilities()) == len(reading.digits) == 32
    assert "noron digits table" in reading.notes[0]


def test_a_blank_form_gives_no_number():
    assert noron.read_digits(ruled([["Name", "Oral", "Test"], *([row[1], "", ""] for row in MARKS[1:])])).text == ""


def test_letters_like_digits_are_not_sure_among_other_words():
    reading = noron.read_digits(page_of("we go to the zoo by bus", "and O is a ring", "2356"))
    assert [digit.digit for digit in reading.digits if digit.sure] == [2, 3, 5, 6]
