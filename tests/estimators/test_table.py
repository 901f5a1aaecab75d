import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import noron
from noron import TableClassifier, TableRegressor
from noron.models.recipes.members import Schedule
from noron.tables.school_sheet import make_rows


@pytest.fixture(scope="module")
def sheet():
    return pd.DataFrame(make_rows(200, seed=0))


def test_the_classifier_gives_the_answers_of_train(sheet):
    X, model = sheet.drop(columns="Result"), noron.train(sheet, "Result")
    classifier = TableClassifier().fit(X, sheet["Result"])

    expected = model.predict(X)
    assert classifier.predict(X).tolist() == expected["Result_predicted"].to_list()
    chances = expected.select(f"Result_probability_{label}" for label in classifier.classes_)
    np.testing.assert_allclose(classifier.predict_proba(X), chances, rtol=1e-6)


def test_a_refit_that_is_interrupted_leaves_the_earlier_model_with_its_own_classes(monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    X = np.arange(20.0)[:, None]
    classifier = TableClassifier().fit(X, ["fail"] * 10 + ["pass"] * 10)
    monkeypatch.setattr("noron.estimators.table.train", interrupt)
    with pytest.raises(KeyboardInterrupt):
        classifier.fit(np.hstack([X, X]), ["weak"] * 10 + ["strong"] * 10)

    assert classifier.predict([[0], [19]]).tolist() == ["fail", "pass"]


def test_the_regressor_takes_text_and_blanks_in_a_pipeline(sheet):
    X, y = sheet.drop(columns="Midterm mark"), sheet["Midterm mark"].astype(float)

    assert cross_val_score(make_pipeline(TableRegressor()), X, y, cv=2).mean() > 0.5


def test_a_counting_column_of_a_bare_array_is_no_id():
    x = np.arange(100)[:, None]

    assert TableRegressor().fit(x, 2.0 * x[:, 0]).score(x, 2.0 * x[:, 0]) > 0.99


UNLIKE_REPEATS = {"check_sample_weight_equivalence_on_dense_data": "Repeated rows fall in other folds and batches."}


@parametrize_with_checks([TableClassifier(), TableRegressor()], expected_failed_checks=lambda _: UNLIKE_REPEATS)
def test_scikit_learns_conventions_are_kept(estimator, check, monkeypatch):
    monkeypatch.setattr(Schedule, "for_rows", lambda *_: Schedule(epochs=8, batch=8))  # For the sake of time.
    check(estimator)
