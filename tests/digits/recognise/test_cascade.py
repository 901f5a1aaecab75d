import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import noron
from digit_collections import CONTINENTAL_TEST_WRITERS, read_archive, read_pendigits, read_semeion
from noron.digits.recogniser import SHIPPED, load_recogniser
from noron.digits.strokes import draw
from noron.digits.train import synthesis
from noron.digits.train.cascade import fit_cascade
from noron.digits.train.idx import read_idx
from noron.errors import NoronError

SHAPES = {
    "cross": [[(0, 0), (9, 9)], [(9, 0), (0, 9)]],
    "roof": [[(0, 9), (5, 0), (9, 9)]],
    "square": [[(0, 0), (9, 0), (9, 9), (0, 9), (0, 0)]],
}


def printed(characters, size=40):
    """Pillow's own typeface, which the model has never seen."""
    inks = []
    for character in characters:
        picture = Image.new("L", (2 * size, 2 * size))
        ImageDraw.Draw(picture).text((size / 4, 0), character, 255, ImageFont.load_default(size))
        inks.append(np.asarray(picture, np.float32) / 255)
    return inks


def shaky(names, seed):
    random = np.random.default_rng(seed)
    return [draw([line + random.normal(0, 0.4, np.shape(line)) for line in SHAPES[name]]) for name in names]


def answers(recogniser, inks):
    judged = recogniser.judge(inks)
    return [recogniser.symbols[best] if sure else "?" for best, sure in zip(judged.best, judged.sure, strict=True)]


@pytest.mark.parametrize("size", [18, 40, 300])
def test_printed_digits_are_read_at_any_size(size):
    assert "".join(answers(load_recogniser(), printed("0123456789", size))) == "0123456789"


def test_letters_and_pairs_are_not_taken_for_digits():
    assert set(answers(load_recogniser(), printed([*"AEFHKMNRWXhkmx+#", "25", "80"]))) == {"?"}


def test_blank_paper_is_no_symbol():
    judged = load_recogniser().judge([np.zeros((9, 9)), np.zeros((0, 0)), draw([])])
    assert not judged.probabilities.any()
    assert not judged.sure.any()
    assert load_recogniser().judge([]).probabilities.shape == (0, 10)


def test_an_answer_does_not_depend_on_the_rest_of_the_batch():
    inks = np.array(synthesis.digits(600, np.random.default_rng(5))[0])
    together, apart = load_recogniser().judge(inks), load_recogniser().judge(list(inks[500:]))
    assert together.probabilities[500:] == pytest.approx(apart.probabilities, abs=1e-5)


@pytest.mark.parametrize(("ink", "message"), [(np.ones(4), "2-D"), (np.full((4, 4), np.nan), "NaN")])
def test_what_is_no_ink_is_refused(ink, message):
    with pytest.raises(NoronError, match=message):
        load_recogniser().judge([ink])


def test_the_shipped_model_is_small_and_has_its_card():
    assert SHIPPED.stat().st_size < 5_000_000
    assert "CC BY" in SHIPPED.with_name("MODEL_CARD.md").read_text("utf-8")


def test_new_symbols_are_learned_from_nothing_and_survive_saving(tmp_path):
    names, shares = [*SHAPES] * 3, []
    fit_cascade(shaky(names, 0), names, progress=shares.append).save(tmp_path / "shapes.noron")
    assert answers(load_recogniser(tmp_path / "shapes.noron"), shaky(names, 1)) == names
    assert shares[-1] == 1


def test_adapting_adds_a_symbol_and_keeps_the_digits_and_the_original():
    shipped = load_recogniser()
    before = shipped.quick.parameters()
    adapted = fit_cascade(shaky(["cross"] * 4, 0), ["cross"] * 4, start=shipped)
    assert answers(adapted, shaky(["cross"] * 5, 1) + printed("0123456789")) == ["cross"] * 5 + [*"0123456789"]
    assert np.array_equal(shipped.quick.parameters(), before)


@pytest.mark.parametrize(
    ("labels", "message"), [("a", "2 samples and 1 labels"), ("aa", "two symbols"), ("ab", "Sample 2 is blank")]
)
def test_samples_that_cannot_teach_are_refused(labels, message):
    with pytest.raises(NoronError, match=message):
        fit_cascade([np.eye(9), np.zeros((9, 9))], labels)


def test_the_shipped_model_reads_collections_that_it_never_saw(real_tables):
    data, judge = real_tables.with_name("digits"), load_recogniser().judge
    images = read_idx(data / "mnist/t10k-images-idx3-ubyte.gz") / np.float32(255)
    strokes, stroke_labels = read_pendigits(data / "pendigits/pendigits-orig.tes.gz")
    scans, scan_labels = read_semeion(data / "semeion/semeion.data.gz")
    assert np.mean(judge(images).best == read_idx(data / "mnist/t10k-labels-idx1-ubyte.gz")) >= 0.996
    assert np.mean(judge([draw(digit) for digit in strokes]).best == stroke_labels) >= 0.99
    assert np.mean(judge(scans).best == scan_labels) >= 0.97


def test_the_shipped_model_reads_continental_writers_that_it_never_saw(real_tables):
    cells, labels, writers = read_archive(real_tables.with_name("digits") / "continental/continental-train.npz")
    aside = np.isin(writers, CONTINENTAL_TEST_WRITERS)
    readings = noron.read_digits(cells[aside], single=True)
    assert np.mean(readings.best == labels[aside]) >= 0.993
    assert np.mean(readings.sure) >= 0.97
