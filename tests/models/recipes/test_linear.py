"""The linear baseline is scikit-learn's optimum, and the default model is no worse. All data is synthetic."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import noron
from noron.models.columns import inputs
from noron.models.columns.kinds import choose_inputs
from noron.models.recipes.linear import design, fit, fit_linear, solver
from noron.models.recipes.members import Schedule
from noron.networks.architecture import Head


def spectra(rows, bands, seed=0):
    """Overlapping faint peaks on a strong baseline, and the height of one of them."""
    rng, wave = np.random.default_rng(seed), np.linspace(0, 1, bands)
    heights, peaks = rng.random((rows, 3)), np.exp(-(((wave - np.array([[0.3], [0.45], [0.6]])) / 0.12) ** 2))
    baseline = rng.lognormal(1, 0.3, (rows, 1)) + rng.normal(0, 0.3, (rows, 1)) * wave
    X = baseline + 0.03 * heights @ peaks + rng.normal(0, 2e-4, (rows, bands))
    return X, heights[:, 1] + rng.normal(0, 0.03, rows)


class Problem:
    """Numbers and categories, both as noron's positions and spelled out for scikit-learn."""

    def __init__(self, numbers, values=()):
        self.rng, rows = np.random.default_rng(0), len(numbers)
        codes = {f"k{size}": [f"v{each}" for each in self.rng.permutation(rows) % size] for size in values}
        frame = pl.DataFrame(numbers, nan_to_null=True).with_columns(pl.Series(*each) for each in codes.items())
        table = noron.read_table(frame.fill_nan(None), kinds=dict.fromkeys(codes, "category"))
        self.inputs = choose_inputs(table, table.names, pl.Series([True] * rows), np.arange(rows))[0]
        self.positions = inputs.positions(self.inputs, inputs.read(self.inputs, table))
        means, spreads = np.array([(each.mean, each.spread) for each in self.inputs[: numbers.shape[1]]]).T
        one_hot = [np.array(each)[:, None] == np.unique(each) for each in codes.values()]
        self.X = np.hstack([np.nan_to_num((numbers - means) / spreads), np.isnan(numbers), *one_hot])
        self.folds = np.array_split(self.rng.permutation(rows), 4)

    def scores(self, outputs):
        return self.X @ self.rng.normal(0, 0.7, (self.X.shape[1], outputs))

    def labels(self, classes):
        return (self.scores(classes) + self.rng.gumbel(size=(len(self.X), classes))).argmax(axis=1)

    def fit(self, heads, truth):
        truth = np.array(truth, np.float32).T
        networks = fit_linear(self.inputs, heads, self.positions, truth, self.folds, lambda share: None)
        return networks[0].predict(self.positions[self.folds[0]])

    def oracle(self, model, truth):
        learned = np.setdiff1d(np.flatnonzero(~np.isnan(truth)), self.folds[0])
        model.fit(self.X[learned], truth[learned])
        return getattr(model, "predict_proba", model.predict)(self.X[self.folds[0]])


def classes(count):
    return Head(count, "softmax", "cross_entropy")


def with_blanks(rows, columns):
    rng = np.random.default_rng(1)
    return np.where(rng.random((rows, columns)) < 0.05, np.nan, rng.lognormal(size=(rows, columns)))


@pytest.fixture
def penalties(monkeypatch):
    """The penalties that the first fold was given, for each group of targets and stage."""
    chosen, path = [], solver.LinearSolver.path

    def watched(self, penalty):
        weights, penalties = path(self, penalty)
        chosen.append(penalties[0])
        return weights, penalties

    monkeypatch.setattr(solver.LinearSolver, "path", watched)
    return chosen


def misfit(ours, theirs):
    return np.sqrt(np.mean((ours - theirs) ** 2))


@pytest.mark.parametrize(("rows", "bands"), [(200, 40), (60, 300)])
def test_ridge_on_collinear_and_wide_tables_is_scikit_learns(penalties, rows, bands):
    X, y = spectra(rows, bands)
    problem = Problem(X)
    ours = problem.fit((Head(1),), [y])[:, 0]
    assert misfit(ours, problem.oracle(Ridge(penalties[-1][0], solver="svd"), y)) < 0.003
    assert misfit(ours, y[problem.folds[0]]) < 0.045


@pytest.mark.parametrize("count", [2, 4])
def test_logistic_regression_on_collinear_columns_is_scikit_learns(penalties, count):
    X, y = spectra(500, 20)
    problem, labels = Problem(X), (count * (y + np.random.default_rng(1).normal(0, 0.1, 500)).clip(0, 0.99)).astype(int)
    ours = problem.fit((classes(count),), [labels])
    oracle = LogisticRegression(C=1 / penalties[-1][0], solver="newton-cholesky", tol=1e-9)
    assert misfit(ours, problem.oracle(oracle, labels)) < 0.01
    assert log_loss(labels[problem.folds[0]], ours) < 0.6 * np.log(count)


@pytest.mark.parametrize("count", [2, 5, 14])
def test_logistic_regression_on_blanks_and_categories_is_scikit_learns(penalties, count):
    problem = Problem(with_blanks(1500, 3), values=(2, 6, 15, 70))
    labels = problem.labels(count)
    ours = problem.fit((classes(count),), [labels])
    oracle = LogisticRegression(C=1 / penalties[-1][0], tol=1e-7, max_iter=2000)
    assert misfit(ours, problem.oracle(oracle, labels)) < 0.01


@pytest.mark.parametrize("count", [2, 11])
def test_each_target_has_its_own_rows_and_penalty(penalties, count):
    problem = Problem(with_blanks(900, 3), values=(4, 60))
    signal = problem.scores(count).T / 4 * (np.arange(count) > 0)[:, None]  # The first is pure noise.
    truth = np.vstack([signal + problem.rng.normal(0, 0.3, signal.shape), problem.labels(3)])
    truth[problem.rng.random(truth.shape) < 0.3] = np.nan
    ours = problem.fit((*[Head(1)] * count, classes(3)), truth)
    (of_classes,), of_quantities = penalties
    assert of_quantities[0] > 10 * of_quantities[1]
    for own, values, penalty in zip(ours.T, truth, of_quantities, strict=False):
        assert misfit(own, problem.oracle(Ridge(penalty), values)) < 0.02
    oracle = LogisticRegression(C=1 / of_classes, tol=1e-7, max_iter=2000)
    assert misfit(ours[:, count:], problem.oracle(oracle, truth[-1])) < 0.01


def test_a_long_table_reaches_the_optimum_of_all_its_rows(penalties, monkeypatch):
    monkeypatch.setattr(fit, "_ROWS_AT_FIRST", 500)
    monkeypatch.setattr(fit, "_FEWEST_AT_FIRST", 500)
    monkeypatch.setattr(design, "MOST_CELLS_KEPT", 0)
    problem = Problem(with_blanks(6000, 3), values=(3, 300))
    y = problem.scores(1)[:, 0] / 2 + problem.rng.normal(0, 0.3, 6000)
    ours = problem.fit((Head(1),), [y])[:, 0]
    assert len(penalties) == 2
    assert misfit(ours, problem.oracle(Ridge(penalties[-1][0]), y)) < 0.01


def test_a_large_category_tells_many_classes_apart_through_a_few_numbers():
    problem = Problem(with_blanks(4000, 1), values=(800,))
    labels = problem.X[:, 2:].argmax(axis=1) % 100
    assert (problem.fit((classes(100),), [labels]).argmax(axis=1) == labels[problem.folds[0]]).mean() > 0.8


def test_a_wide_table_of_noise_predicts_nothing():
    problem = Problem(np.random.default_rng(2).normal(size=(80, 200)))
    y = problem.rng.normal(size=80)
    ours = problem.fit((Head(1),), [y])[:, 0]
    assert misfit(ours, y[problem.folds[0]]) > 0.9 * y[problem.folds[0]].std()


@pytest.fixture(scope="module")
def fat_model():
    X, y = spectra(160, 40)
    return noron.train(pl.DataFrame(X).with_columns(y=y), "y")


@pytest.mark.filterwarnings("ignore::noron.errors.DriftWarning")
@pytest.mark.parametrize("shift", [0, 4, 15])
def test_the_model_matches_ridge_on_spectra_even_beyond_the_training_range(fat_model, shift):
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-8, 2, 21))).fit(*spectra(160, 40))
    X, y = spectra(500, 40, seed=1)
    ours = fat_model.predict(pl.DataFrame(X + shift))["y_predicted"].to_numpy()
    assert misfit(ours, y) < 1.1 * misfit(ridge.predict(X + shift), y)


def test_the_linear_model_can_have_all_the_say_and_is_saved_like_any_other(fat_model, tmp_path):
    assert fat_model.scores[0].network.rmse == pytest.approx(fat_model.scores[0].linear.rmse)
    assert "A linear model, since the networks did not improve on it" in str(fat_model)
    fat_model.save(tmp_path / "fat.noron")
    rows = pl.DataFrame(spectra(20, 40, seed=1)[0])
    assert noron.load(tmp_path / "fat.noron").predict(rows).equals(fat_model.predict(rows))


def test_a_slip_in_an_ordinary_column_is_held_at_its_end():
    X = np.random.default_rng(0).uniform(0, 10, (200, 3))
    model = noron.train(pl.DataFrame(X).with_columns(y=X.sum(axis=1)), "y")
    at_end, slip = model.predict(pl.DataFrame([[10.0, 85.0], [5.0, 5.0], [5.0, 5.0]], orient="col"))["y_predicted"]
    assert slip == pytest.approx(at_end, abs=0.5)


def test_a_linear_target_and_a_curved_one_each_get_their_own_blend():
    def rows(seed):
        X, y = spectra(400, 12, seed)
        bend = np.random.default_rng(seed + 9).normal(size=400)
        return pl.DataFrame(X).with_columns(bend=bend, fat=y, curved=bend**2, band=abs(bend) > 0.7)

    model = noron.train(rows(0), ["fat", "curved", "band"])
    fat, curved, band = model.evaluate(rows(1)).scores
    assert fat.network.rmse < 1.2 * model.scores[0].linear.rmse
    assert curved.network.r2 > 0.8
    assert band.network.accuracy > 0.9


def test_the_threads_change_no_weight(tmp_path):
    X, y = spectra(300, 30)
    pl.DataFrame(X).with_columns(y=y).write_parquet(tmp_path / "spectra.parquet")
    script = "import noron; noron.train('spectra.parquet', 'y').save('{}.noron')"
    for threads in "1", "4":
        limits = dict.fromkeys(["NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"], threads)
        subprocess.run(
            [sys.executable, "-c", script.format(threads)], cwd=tmp_path, env=os.environ | limits, check=True
        )
    for one, many in zip(*(noron.load(tmp_path / f"{name}.noron").networks for name in "14"), strict=True):
        assert_allclose(one.weights, many.weights, rtol=0)


def test_a_committee_that_ran_to_its_cap_says_so(monkeypatch):
    monkeypatch.setattr(Schedule, "for_rows", lambda *_: Schedule(epochs=6, batch=18))
    x = np.random.default_rng(0).normal(size=400)
    method = noron.train(pl.DataFrame({"x": x, "y": np.sin(3 * x)}), "y").description.method
    assert "stopped after 6 epochs, which is the cap for a table of this size." in method


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_purely_linear_table_is_never_answered_clearly_worse_than_by_a_line(has_classes):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(150, 4))
        y = 2 * X @ rng.normal(size=4) + rng.logistic(size=150)
        model = noron.train(pl.DataFrame(X).with_columns(y=y > 0 if has_classes else y), "y")
        assert "worse" not in model.scores[0].verdict
