"""Symbols that a user has taught are read alone and among digits, from strokes and from pictures."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import noron
from noron.digits.train import scores
from synthetic_pages import STROKES

RING = 11 * np.column_stack([np.cos(turns := np.linspace(0, 2 * np.pi, 12)), np.sin(turns)])
SIGNS = {  # In the digits' box, which is 60 wide and 100 high.
    "+": [[(5, 50), (55, 50)], [(30, 25), (30, 75)]],
    "−": [[(5, 50), (55, 50)]],
    "×": [[(10, 30), (50, 70)], [(50, 30), (10, 70)]],
    "÷": [[(5, 50), (55, 50)], [(30, 28)], [(30, 72)]],
    "=": [[(5, 38), (55, 38)], [(5, 62), (55, 62)]],
    ":": [[(30, 30)], [(30, 72)]],
    "%": [[(55, 10), (5, 90)], np.add(RING, (12, 22)), np.add(RING, (48, 78))],
}
FORMS = SIGNS | {str(digit): strokes for digit, strokes in enumerate(STROKES)} | {".": [[(30, 98)]]}
TEXTS = [*SIGNS, "8÷2", "7−3=4", "1+1", "1−1", "6×9", "12:30", "45%", "−5", "2.5+4", "8÷2\n3−1", "0123456789"]


def written(text, random):
    return [
        np.add(stroke, (85 * column, 170 * row)) + random.normal(0, 1.5, (len(stroke), 2)) * (len(stroke) < 4)
        for row, line in enumerate(text.split())
        for column, sign in enumerate(line)
        for stroke in FORMS[sign]
    ]


def pictured(strokes, margin=90):
    points = np.concatenate(strokes)
    size = np.ptp(points, axis=0).astype(int) + 2 * margin
    pen = ImageDraw.Draw(page := Image.new("L", size.tolist(), 235))
    for stroke in strokes:
        path = stroke - points.min(axis=0) + margin
        pen.line(path.ravel().tolist(), 40, 6, "curve")
        pen.circle(path[0].tolist(), 3 if len(path) > 1 else 4, 40)
    return page.filter(ImageFilter.GaussianBlur(0.8))


def samples(labels, form=list):
    random = np.random.default_rng(0)
    return [form(written(label, random)) for label in labels], list(labels)


@pytest.fixture(scope="module", params=[list, pictured], ids=["taught by drawings", "taught by pictures"])
def taught(request):
    return noron.train_digits(samples([*SIGNS] * 4, request.param))


@pytest.mark.parametrize("form", [list, pictured], ids=["drawn", "pictured"])
def test_taught_signs_are_read_alone_and_among_digits(taught, form):
    assert [noron.read_digits(page, model=taught.recogniser).text for page in samples(TEXTS, form)[0]] == TEXTS


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("margin", [6, 40, 400])
def test_a_lone_sign_is_read_with_any_paper_round_it(taught, margin, single):
    pages, signs = samples(SIGNS, lambda strokes: pictured(strokes, margin))
    assert [noron.read_digits(page, single=single, model=taught.recogniser).text for page in pages] == signs


@pytest.mark.parametrize("form", [list, pictured], ids=["drawn", "pictured"])
def test_the_bars_of_digits_and_an_underline_are_no_minus(taught, form):
    five = [STROKES[5][0][1:], [(20, 0), (62, -2)]]
    seven = [np.add(stroke, (90, 0)) for stroke in (*STROKES[7], [(20, 52), (60, 52)])]
    strokes = [*map(np.array, five), *seven, np.add(STROKES[2][0], (180, 0)), np.array([(-10, 150), (260, 150)])]
    assert noron.read_digits(form(strokes), model=taught.recogniser).text == "572"


def test_a_sign_that_was_not_taught_is_no_minus():
    model = noron.train_digits(samples("+−")).recogniser
    assert noron.read_digits(samples(["8÷2"])[0][0], model=model).text == "8?2"


def test_a_saved_model_of_signs_alone_reads_a_row_of_them(tmp_path):
    noron.train_digits(samples("+−×÷"), fresh=True).save(model := tmp_path / "signs.noron")
    assert [noron.read_digits(row, model=model).text for row in samples(["−", "÷−+", "−−"])[0]] == ["−", "÷−+", "−−"]


def test_the_score_counts_what_the_reader_gives(taught):
    assert taught.scores.accuracy == 1
    pages = samples(["−", "−−"])[0]
    scored = noron.evaluate_digits((pages, ["−", "−"]), model=taught.recogniser)
    assert (scored.accuracy, scored.recall) == (0.5, {"−": 0.5})
    assert scored.mistakes == [scores.Mistake("image 1", "−", "−−", sure=True)]
