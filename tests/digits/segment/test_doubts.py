"""Pages that invite a confident wrong number. Each must be read right, or show a ``?``."""

from dataclasses import replace

import numpy as np
import pytest
from misreadings import is_misread
from PIL import Image, ImageChops, ImageDraw, ImageFilter

import noron
from synthetic_pages import STROKES, STYLES, drawn_hand, make_page


def page_of(digits, *, step=95):
    """Two digits, 100 high, the first with its corner at (100, 100), and a pen to add to them."""
    pen = ImageDraw.Draw(page := Image.new("L", (400, 300), 255))
    for place, digit in enumerate(digits):
        for stroke in STROKES[int(digit)]:
            pen.line(np.add(stroke, (100 + step * place, 100)).ravel().tolist(), 0, 7, "curve")
    return page, pen


def silent_mistakes(style, seeds):
    answers = [
        (noron.read_digits(image).text, text) for image, text in (make_page(style, drawn_hand, s) for s in seeds)
    ]
    return [(found, text) for found, text in answers if is_misread(found, text)]


def test_a_point_that_nearly_touches_a_digit_is_read():
    page, pen = page_of("25")
    pen.circle((171, 198), 7, 0)
    assert noron.read_digits(page).text == "2.5"


def test_a_point_that_touches_a_digit_is_not_lost():
    page, pen = page_of("25")
    pen.circle((167, 198), 8, 0)
    assert noron.read_digits(page).text in ("2.5", "2?5")


@pytest.mark.parametrize("digits", ["25", "35", "85"])
def test_a_comma_that_touches_a_digit_is_not_lost(digits):
    page, pen = page_of(digits)
    pen.line([(161, 183), (163, 200), (158, 220)], 0, 8, "curve")
    assert noron.read_digits(page).text in (",".join(digits), "?".join(digits))


def test_no_mark_is_found_in_a_digits_own_foot():
    texts = [f"{digit}{digit}" for digit in range(10)]
    assert [noron.read_digits(page_of(text)[0]).text for text in texts] == texts


def test_the_broken_end_of_a_stroke_is_no_point():
    page, pen = page_of("45")
    pen.rectangle((130, 179, 160, 189), 255)
    assert noron.read_digits(page).text in ("45", "4?5")


def test_tightly_written_decimals_are_right_or_marked():
    assert not silent_mistakes(STYLES["tight decimals"], range(30))


def test_overlapping_digits_are_right_or_marked():
    assert not silent_mistakes(STYLES["overlapping"], range(30))


@pytest.mark.parametrize("digits", ["72", "16", "23"])
def test_a_point_that_runs_into_the_next_digit_is_not_lost(digits):
    page, pen = page_of(digits, step=72)
    pen.circle((168, 194), 8, 0)
    assert noron.read_digits(page).text in (".".join(digits), "?".join(digits))


def test_a_speck_among_others_is_no_sure_point():
    page, pen = page_of("25")
    pen.circle((178, 196), 4, 0)
    assert noron.read_digits(page).text == "2.5"
    for centre in (150, 60), (240, 250), (200, 50):
        pen.circle(centre, 4, 0)
    assert noron.read_digits(page).text == "2?5"


@pytest.mark.parametrize("width", [40, 60])
def test_a_narrow_shadow_hides_no_digit(width):
    ImageDraw.Draw(light := Image.new("L", (400, 300), 230)).line([(115, 300), (135, 40)], 130, width)
    pale_pen = page_of("38")[0].point(lambda level: max(level, 110)).filter(ImageFilter.GaussianBlur(1.5))
    page = ImageChops.multiply(pale_pen, light.filter(ImageFilter.GaussianBlur(2)))
    assert noron.read_digits(page).text == "38"


def test_a_pale_felt_pen_that_darkens_where_it_crosses_itself_is_no_shadow():
    page = Image.new("L", (400, 300), 255)
    for place, digit in enumerate((4, 8)):
        for stroke in STROKES[digit]:
            pen = ImageDraw.Draw(layer := Image.new("L", page.size, 255))
            pen.line(np.add(np.multiply(stroke, 1.8), (50 + 170 * place, 60)).ravel().tolist(), 150, 18, "curve")
            page = ImageChops.multiply(page, layer)
    assert noron.read_digits(page).text == "48"


@pytest.mark.parametrize(("kind", "seed"), [("blank", 950067), ("blank squared", 951012), ("blank squared", 951047)])
def test_a_shadows_edge_or_a_scrap_of_a_rule_is_no_sure_one(kind, seed):
    assert not silent_mistakes(STYLES[kind], [seed])


def test_the_table_beside_blank_squared_paper_gives_no_sure_digit():
    assert not silent_mistakes(replace(STYLES["blank squared"], table=True), [952046, 952048])
