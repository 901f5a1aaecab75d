import json
from dataclasses import replace

import numpy as np
import pytest
from misreadings import is_misread
from PIL import Image, ImageDraw, ImageFilter

import noron
from synthetic_pages import STROKES, STYLES, drawn_hand, make_page

DIGITS = list("0123456789")


def picture(digit, size=28, margin=4):
    """A drawn digit, light on dark, stretched to fill all but the margin."""
    image = Image.fromarray((drawn_hand(digit, np.random.default_rng(digit)) * 255).astype(np.uint8))
    return np.pad(image.crop(image.getbbox()).resize((size - 2 * margin,) * 2), margin)


def written(text):
    marks = {",": [[(32, 92), (22, 122)]], ".": [[(30, 98)]], "-": [[(12, 50), (50, 50)]], " ": []}
    strokes, x, y = [], 0, 0
    for sign in text:
        if sign == "\n":
            x, y = 0, y + 180
            continue
        strokes += [np.add(stroke, (x, y)) for stroke in (marks[sign] if sign in marks else STROKES[int(sign)])]
        x += {" ": 140, ",": 60, ".": 60}.get(sign, 85)
    return strokes


@pytest.mark.parametrize("kind", STYLES)
def test_each_kind_of_synthetic_page_is_read(kind):
    pages = [make_page(STYLES[kind], drawn_hand, seed) for seed in range(3)]
    answers = [(noron.read_digits(image).text, text) for image, text in pages]
    assert not any(is_misread(found, text) for found, text in answers), answers
    assert kind == "overlapping" or sum(found == text for found, text in answers) >= 2, answers


def test_boxes_are_in_the_pixels_of_a_large_photo():
    photo = np.full((3000, 4000), 210, np.uint8)
    photo[900:1500, 2000:2600] -= picture(3, 600, 0) // 2
    for single in False, True:
        (digit,) = noron.read_digits(photo, single=single).digits
        assert digit.digit == 3
        assert digit.box == pytest.approx((2000, 900, 2600, 1500), abs=15)


@pytest.mark.parametrize("kind", ["shadow", "table", "squared", "light on dark"])
def test_a_single_digit_is_found_on_any_paper(kind):
    image, text = make_page(replace(STYLES[kind], digits=(1, 1)), drawn_hand, 1)
    assert noron.read_digits(image, single=True).text == text


@pytest.mark.parametrize("single", [True, False])
@pytest.mark.parametrize(
    "form",
    [
        picture,
        lambda digit: ~picture(digit),
        lambda digit: picture(digit, 16, 0) > 90,
        lambda digit: picture(digit, 200, 0) < 90,
        lambda digit: np.asarray(Image.fromarray(picture(digit, 32, 0)).filter(ImageFilter.MaxFilter(3))),
        lambda digit: np.asarray(Image.fromarray(picture(digit, 16, 1)).filter(ImageFilter.GaussianBlur(0.7))),
        lambda digit: 200 - picture(digit) / 2 + np.arange(28) + np.random.default_rng(0).normal(0, 4, (28, 28)),
    ],
    ids=["clean", "negative", "binary", "large", "thick", "blurred", "noisy"],
)
def test_a_lone_digit_survives_its_form(form, single):
    digits = [0, 2, 3, 4, 5, 6, 7, 8, 9]  # A straight 1, stretched to a square, is only a block.
    readings = noron.read_digits([form(digit) for digit in digits], single=single)
    assert [found.digit for reading in readings for found in reading.digits] == digits


def test_haze_round_a_faint_digit_does_not_change_what_the_network_sees():
    cell = 255 - np.pad(picture(7, 20, 0), ((4, 40), (4, 40))) // 2
    haze = np.random.default_rng(0).integers(6, size=cell.shape, dtype=np.uint8) * (cell == 255)
    clear, hazy = noron.read_digits(np.array([cell, cell - haze]), single=True)
    assert hazy.text == "7"
    assert np.allclose(hazy.views(), clear.views())


def test_a_stack_reads_as_its_images_do_one_by_one():
    images = [picture(7), ~picture(2), np.full((28, 28), 255, np.uint8), np.roll(picture(5), 3, axis=1)]
    stack = noron.read_digits(np.array(images * 150), single=True)
    assert stack.best.tolist() == [7, 2, -1, 5] * 150
    assert [reading.text for reading in stack] == ["7", "2", "", "5"] * 150
    for index, image in enumerate(images):
        alone = noron.read_digits(image, single=True)
        assert [digit.box for digit in stack[index - 4].digits] == [digit.box for digit in alone.digits]
        assert np.allclose(stack[index].views(), alone.views())


@pytest.mark.parametrize("text", [*DIGITS, "10", "11", "7,5", "3.25", "-40", "12 345\n6,7 890"])
def test_pen_strokes_are_read(text):
    assert noron.read_digits(written(text)).text == text


def test_the_tail_of_a_drawn_digit_is_no_comma_and_digits_that_touch_are_apart():
    nine = [[*STROKES[9][0][:-1], (52, 80), (40, 96), (10, 100), (-30, 100)]]
    strokes = [*STROKES[8], *np.add(nine, (100, 0)), *np.add(STROKES[0], (155, 0))]
    assert noron.read_digits(strokes).text == "890"


def test_the_bars_of_drawn_sevens_are_no_specks_to_cast_doubt_on_a_comma():
    bars = [[(22 + x, 50), (52 + x, 50)] for x in (0, 145)]
    assert noron.read_digits(written("7,7") + bars).text == "7,7"


def test_a_drawings_boxes_are_in_its_own_units():
    _, seven = noron.read_digits([10 * stroke + 500 for stroke in written("07")]).digits
    assert seven.box == pytest.approx((1350, 500, 1950, 1500), abs=60)


@pytest.mark.parametrize("shape", ["ellipse", "rectangle"])
def test_a_frame_drawn_round_a_mark_is_no_digit(shape):
    page = Image.fromarray(~np.pad(np.hstack([picture(8, 80, 12), picture(5, 80, 12)]), 150))
    getattr(ImageDraw.Draw(page), shape)((110, 110, 350, 270), outline=0, width=5)
    assert noron.read_digits(page).text == "85"


def test_a_small_sheet_on_a_dark_table_is_not_taken_for_light_ink():
    sheet = np.pad(~np.hstack([picture(3, 60, 8), picture(6, 60, 8)]), 40, constant_values=255)
    assert noron.read_digits(np.pad(sheet, 300, constant_values=30)).text == "36"


def test_a_digit_broken_across_its_middle_stays_one_digit():
    image = np.pad(picture(3, 100, 10), 150)
    image[210:217] = 0
    assert noron.read_digits(image).text == "3"


@pytest.mark.parametrize(
    "strokes",
    [
        [[(0, 0), (70, 100)], [(70, 0), (0, 100)]],
        [[(0, 0), (25, 100), (50, 30), (75, 100), (100, 0)]],
        [np.random.default_rng(0).uniform(0, 100, (25, 2))],
    ],
    ids=["X", "W", "scribble"],
)
def test_a_letter_or_a_scribble_is_no_number(strokes):
    assert noron.read_digits(strokes).text == "?"


@pytest.mark.parametrize(
    "page",
    [
        [],
        np.zeros((1, 1)),
        np.full((300, 400), 255),
        np.random.default_rng(0).integers(256, size=(600, 800)),
        np.random.default_rng(0).random((600, 800)) > 0.03,
    ],
    ids=["no strokes", "one pixel", "white", "noise", "pepper"],
)
def test_a_blank_page_or_noise_has_no_digits(page):
    assert noron.read_digits(page).to_dict() == {"text": "", "digits": []}


def test_the_real_photos_are_read(real_tables):
    folder = real_tables.parent / "digits" / "photos"
    photos = json.loads((folder / "labels.json").read_text())
    texts = [noron.read_digits(folder / photo["file"]).text for photo in photos]
    truths = ["\n".join(map(" ".join, photo["lines"])) for photo in photos]
    inexact = [text for text, truth in zip(texts, truths, strict=True) if text != truth]
    assert not any(map(is_misread, texts, truths))
    assert len(inexact) <= 2
