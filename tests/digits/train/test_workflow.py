import numpy as np
import pytest
from PIL import Image
from printed import printed, write_folders, write_idx
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

import noron
from noron.digits.train import synthesis
from noron.digits.train.datasets import read_labelled

DIGITS = "0123456789"
QUICK = noron.ClassicSettings(hidden=20, epochs=60)


def test_every_form_of_the_same_samples_gives_the_same_scores(tmp_path):
    pictures, labels = printed(DIGITS, 3)
    model = noron.train_digits(printed(DIGITS, 1, seed=1), classic=noron.ClassicSettings(epochs=20)).recogniser
    forms = [
        (pictures, np.array(labels, float)),
        write_folders(tmp_path / "folders", pictures, labels),
        write_idx(tmp_path / "plain", "train", pictures, labels),
        write_idx(tmp_path / "zipped", "t10k", pictures, labels, ".gz"),
        tmp_path / "plain" / "train-labels-idx1-ubyte",
        tmp_path / "zipped" / "t10k-images-idx3-ubyte.gz",
    ]
    (tmp_path / "folders" / "3" / "._3.png").write_bytes(b"a resource fork")
    (tmp_path / "folders" / "3" / "Thumbs.db").touch()

    first, *others = (noron.evaluate_digits(form, model=model) for form in forms)

    assert all((scores.confusion, scores.skipped) == (first.confusion, []) for scores in others)


def test_the_scores_agree_with_scikit_learn_and_scipy():
    model = noron.train_digits(printed(DIGITS, 1), classic=noron.ClassicSettings(epochs=100)).recogniser
    data = printed(DIGITS, 6, seed=1)
    judgement, truth = noron.read_digits(data[0], single=True, model=model), np.array(data[1], int)
    right = judgement.best == truth

    scores = noron.evaluate_digits(data, model=model)

    assert 0 < scores.accuracy == right.mean() < 1
    assert scores.confusion == confusion_matrix(truth, judgement.best).tolist()
    assert scores.accuracy_interval == pytest.approx(binomtest(right.sum(), 60).proportion_ci())
    assert scores.marked == pytest.approx(1 - judgement.sure.mean())
    assert scores.wrong_among_sure == pytest.approx(1 - right[judgement.sure].mean())
    assert [mistake.sample for mistake in scores.mistakes] == [f"image {row}" for row in np.flatnonzero(~right)]


def test_random_labels_score_as_chance_even_if_every_picture_is_there_twice():
    random = np.random.default_rng(0)
    pictures = np.kron(random.random((90, 10, 10)) < 0.3, np.ones((5, 5)))
    data = [*pictures] * 2, [*random.integers(2, size=90)] * 2

    trained = noron.train_digits(data, classic=QUICK)

    assert trained.scores.accuracy < 0.75
    assert noron.evaluate_digits(data, model=trained.recogniser).accuracy > 0.95


def test_a_folder_with_a_test_set_learns_from_the_rest_alone(tmp_path):
    write_idx(tmp_path, "train", *printed("01", 6))
    write_idx(tmp_path, "t10k", printed("01", 2)[0], list("1010"), ".gz")

    trained = noron.train_digits(tmp_path, classic=QUICK)

    assert (trained.samples, trained.scores.samples, trained.scores.accuracy) == (12, 4, 0)
    assert noron.evaluate_digits(tmp_path, model=trained.recogniser) == trained.scores


def test_adapting_learns_a_strange_seven_and_keeps_the_other_digits():
    def sevens(count, seed):
        return printed("Y", count, seed)[0], ["7"] * count

    shares = []

    trained = noron.train_digits(sevens(6, seed=0), progress=shares.append)

    assert noron.evaluate_digits(sevens(20, seed=1)).accuracy < 0.5
    assert noron.evaluate_digits(sevens(20, seed=1), model=trained.recogniser).accuracy > 0.9
    before, after = (noron.evaluate_digits(printed(DIGITS, 5), model=model) for model in (None, trained.recogniser))
    assert after.accuracy >= before.accuracy - 0.04
    assert trained.scores.accuracy > trained.scores_before.accuracy
    assert np.diff(shares).min() > -1e-9
    assert shares[-1] == 1


def test_other_symbols_are_learned_from_nothing_and_one_of_each_gives_no_score(tmp_path):
    trained = noron.train_digits(write_folders(tmp_path, *printed("+xA", 1)))

    assert (trained.recogniser.symbols, trained.scores) == (["+", "A", "x"], None)
    assert "There is no score" in str(trained)


def test_drawings_teach_the_classic_recogniser_to_read_a_row_of_them_and_each_run_has_its_curve():
    drawings, labels = synthesis.drawings(60, np.random.default_rng(0))
    curves = {"trial": [], "final": []}

    trained = noron.train_digits(
        (drawings, labels), classic=noron.ClassicSettings(epochs=80), curve=lambda run, error: curves[run].append(error)
    )

    outputs = [noron.read_digits(drawing, model=trained.recogniser, single=True).bits()[0] for drawing in drawings]
    codes = [[int(bit) for bit in f"{int(label):04b}"] for label in labels]
    assert [len(curve) for curve in curves.values()] == [80, 80]
    assert curves["final"][-1] == pytest.approx(np.sqrt(np.mean(np.subtract(outputs, codes) ** 2)), rel=1e-3)
    row = [np.add(stroke, (11 * place, 0)) for place in range(4) for stroke in drawings[place]]
    assert len(noron.read_digits(row, model=trained.recogniser).digits) == 4


def test_a_large_photo_is_kept_small(tmp_path):
    (tmp_path / "4").mkdir()
    Image.fromarray(printed("4", 1)[0][0]).resize((1500, 1500)).save(tmp_path / "4" / "photo.JPG")

    assert max(read_labelled(tmp_path).inks[0].shape) <= 512
    assert noron.evaluate_digits(tmp_path).accuracy == 1


def test_samples_in_memory_are_any_pair_of_images_and_labels():
    pictures, labels = printed("47", 1)
    assert noron.evaluate_digits([pictures, labels], progress=None).accuracy == 1
    for other in None, (pictures,), (pictures, iter(labels)):
        with pytest.raises(noron.NoronError, match="a pair"):
            noron.evaluate_digits(other)
