import json
import math
import os
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics, neural_network
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fit_estimator
from accuracy import held_out_loss, split_table
from harness import own_process
from problems import SHAPES, loss_of, make_data
from training import Outcome, disagreements, speed_ups


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_the_judge_agrees_with_scikit_learns_own_loss(shape):
    shape = replace(shape, rows=300)
    X, y = make_data(shape)
    estimator = neural_network.MLPRegressor if shape.regression else neural_network.MLPClassifier
    model = estimator(hidden_layer_sizes=shape.widths[1:-1], activation=shape.activation, random_state=0)
    model.partial_fit(X, y, **({} if shape.regression else {"classes": range(shape.widths[-1])}))
    if shape.regression:
        expected = metrics.mean_squared_error(y, model.predict(X)) / 2
    else:
        expected = metrics.log_loss(y, model.predict_proba(X), labels=model.classes_)

    layers = list(zip(model.coefs_, model.intercepts_, strict=True))

    assert loss_of(layers, shape, X, y) == pytest.approx(expected, rel=1e-4)


def test_an_estimator_trains_the_stated_network():
    shape = replace(SHAPES[6], rows=100)

    layers = fit_estimator.fit(neural_network, shape, *make_data(shape), epochs=2, seed=0)

    assert [weights.shape for weights, _ in layers] == [(37, 51), (51, 19), (19, 3)]
    assert layers[0][0].dtype == np.float32


@pytest.mark.parametrize(("loss", "agrees"), [(1.04, True), (1.06, False), (0.9, False), (math.nan, False)])
def test_a_contender_that_ends_elsewhere_fails_the_benchmark(loss, agrees):
    results = {SHAPES[0]: {"jax": Outcome(1, 1.0), "noron": Outcome(1, loss)}}

    assert (disagreements(results) == []) == agrees


def test_the_fastest_peer_is_never_noron_itself():
    outcomes = {"noron": Outcome(2, 1), "scikit-learn": Outcome(20, 1), "jax": Outcome(3, 1)}

    assert speed_ups(outcomes) == {"vs scikit-learn": 10, "vs fastest peer": 1.5}


def test_a_contender_runs_with_its_blas_unrestricted(monkeypatch):
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Haswell")
    monkeypatch.setenv("OPENBLAS_L2_SIZE", "256")

    with own_process() as call:
        assert call(os.getpid) != os.getpid()
        assert call(os.getenv, "OPENBLAS_CORETYPE") is None


def test_the_split_and_the_loss_reproduce_a_recorded_score(real_tables):
    entry = next(e for e in json.loads((real_tables / "index.json").read_bytes()) if e["file"] == "concrete.csv")
    train, test = split_table(real_tables, entry)
    linear = make_pipeline(StandardScaler(), RidgeCV()).fit(train.drop(columns="strength"), train["strength"])

    loss = held_out_loss(test["strength"].to_numpy(), linear.predict(test.drop(columns="strength")), log_loss=False)

    recorded = json.loads((real_tables / "baselines.json").read_bytes())["concrete.csv"]["linear"]["loss"]
    assert loss == pytest.approx(recorded, abs=1e-5)
