"""The batch trainers, each against its published rule written out on the NumPy twin."""

import numpy as np
import pytest
from networks.problems import MIXED_HEADS, assert_close, layered, make_problem

from noron.errors import NoronError
from noron.networks.architecture import Architecture, Head, Layer
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network
from noron.networks.trainers import SOLVERS, make_trainer


def objective_of(problem):
    return lambda w: problem.twin.error_and_gradient(w, problem.inputs, problem.targets, problem.weights)


def variable_rate(f, w, epochs, rate):
    momentum, d = 0.9, 0
    for _ in range(epochs):
        old, g = f(w)
        d = momentum * d - (1 - momentum) * rate * g
        new = f(w + d)[0]
        if new > 1.04 * old:
            rate, momentum, d = rate * 0.7, 0, 0
            continue
        w = w + d
        if new < old:
            rate, momentum = rate * 1.05, 0.9
    return w


def delta_bar_delta(f, w, epochs, rate):
    rates, h = [rate] * len(w), np.zeros(len(w))
    for _ in range(epochs):
        g = f(w)[1]
        rates = [r + 0.01 if s > 0 else r / 2 if s < 0 else r for r, s in zip(rates, h * g, strict=True)]
        w, h = w - rates * g, 0.7 * h + 0.3 * g
    return w


def rprop(f, w, epochs):
    w, steps, old = w.copy(), np.full(len(w), 0.1), np.zeros(len(w))
    for _ in range(epochs):
        g = f(w)[1]
        for i in range(len(w)):
            if g[i] * old[i] > 0:
                steps[i] = min(1.2 * steps[i], 50)
            elif g[i] * old[i] < 0:
                steps[i], g[i] = max(steps[i] / 2, 1e-6), 0
        w, old = w - np.sign(g) * steps, g
    return w


@pytest.mark.parametrize(
    ("name", "rule", "options"),
    [
        ("variable_rate", variable_rate, {"rate": 8.0}),
        ("delta_bar_delta", delta_bar_delta, {"rate": 0.5}),
        ("rprop", rprop, {}),
    ],
)
def test_a_batch_trainer_follows_its_rule(name, rule, options):
    problem = make_problem(layered(4, 5, 2), weighted=True)
    expected = rule(objective_of(problem), problem.network.parameters(), 25, **options)

    problem.train(make_trainer(name, **options), 25)

    np.testing.assert_allclose(problem.network.parameters(), expected, atol=1e-8)


def test_conjugate_gradients_solve_a_linear_problem_in_as_many_steps_as_it_has_weights():
    problem = make_problem(layered(5, 1), rows=40)
    design = np.column_stack([np.ones(40), problem.inputs])

    problem.train(make_trainer("scg"), 6)

    np.testing.assert_allclose(
        problem.network.parameters(), np.linalg.lstsq(design, problem.targets[:, 0])[0], atol=1e-5
    )


def jacobian_and_errors(problem, w):
    """By central differences, with each row times the root of its weight and unknown targets left out."""
    roots = np.sqrt(problem.weights)[:, None] * ~np.isnan(problem.targets)

    def outputs(point):
        return (problem.twin.predict(point, problem.inputs) * roots).ravel()

    J = np.column_stack([(outputs(w + nudge) - outputs(w - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(w))])
    return J, np.nan_to_num(problem.targets * roots).ravel() - outputs(w)


def marquardt(problem, w, epochs):
    def errors(point):
        return jacobian_and_errors(problem, point)[1]

    mu, eye = 0.001, np.eye(len(w))
    for _ in range(epochs):
        (J, e), nu = jacobian_and_errors(problem, w), 2
        while True:
            inverse = np.linalg.solve(J.T @ J + mu * eye, J.T)
            v = inverse @ e
            foreseen = e - J @ v
            promised, trial, found = e @ e - foreseen @ foreseen, w + v, errors(w + v)
            for _ in range(4):
                bend = inverse @ (found - foreseen)
                if e @ e - found @ found >= 0.75 * promised or np.linalg.norm(bend) > np.linalg.norm(v) / 2:
                    break
                if (bent := errors(trial + bend)) @ bent >= found @ found:
                    break
                trial, found = trial + bend, bent
            if (rho := (e @ e - found @ found) / promised) > 0:
                break
            mu, nu = mu * nu, 2 * nu
        w, mu = trial, mu * max(1 / 3, 1 - (2 * rho - 1) ** 3)
    return w


@pytest.mark.parametrize("kept", [True, False], ids=["kept", "worked out again"])
@pytest.mark.parametrize(
    ("rows", "sparse"), [(60, False), (60, True), (3000, False)], ids=["dense", "sparse", "chunks"]
)
def test_levenberg_marquardt_follows_its_equations(rows, sparse, kept, monkeypatch):
    if not kept:
        monkeypatch.setattr("noron.networks.least_squares._KEPT_NUMBERS", 0)
    architecture = Architecture(3, (Layer(4, "tansig"), Layer(3, "logsig")), (Head(3, "softmax"), Head(2, "tansig")))
    problem = make_problem(architecture, rows=rows, weighted=True, unknown=True, sparse=sparse)
    expected = marquardt(problem, problem.network.parameters(), 3)

    problem.train(make_trainer("lm"), 3)

    np.testing.assert_allclose(problem.network.parameters(), expected, atol=1e-4)


@pytest.mark.parametrize(("rows", "sparse"), [(30, False), (200, True), (3000, False)])
def test_bayes_ends_where_mackays_equations_hold(rows, sparse):
    problem = make_problem(layered(3, 3, 2), rows=rows, weighted=True, unknown=True, sparse=sparse)
    problem.targets = 0.1 * problem.targets + np.tanh(problem.inputs[:, :2] + problem.inputs[:, 2:])

    problem.train(trainer := make_trainer("bayes"), 500)

    w, count = problem.network.parameters(), (problem.weights[:, None] * ~np.isnan(problem.targets)).sum()
    (J, e), gamma = jacobian_and_errors(problem, w), trainer.effective_weights
    alpha, beta = gamma / (2 * w @ w), (count - gamma) / (2 * e @ e)
    inverse = np.linalg.inv(beta * J.T @ J + alpha * np.eye(len(w)))
    assert gamma == pytest.approx(len(w) - alpha * np.trace(inverse), rel=0.01)
    assert np.linalg.norm(beta * J.T @ e - alpha * w) < 0.05 * np.linalg.norm(alpha * w)


@pytest.mark.parametrize("name", ["lm", "bayes"])
def test_a_singular_system_is_survived(name):
    network = Network(layered(3, 1), np.float64)
    x = np.linspace(-1, 1, 20)[:, None]
    monitor = Monitor(network, Stops(epochs=100))

    make_trainer(name, least_gradient=0).run(monitor, network.samples(np.hstack([x, x, 0 * x]), 2 * x), None, None)

    np.testing.assert_allclose(network.predict(np.array([[3.0, 3.0, 0.0]])), 6, atol=1e-6)
    assert monitor.history.ending == "minimum"


@pytest.mark.parametrize("name", SOLVERS)
def test_every_solver_lowers_the_error_and_reports_it(name):
    problem = make_problem(layered(4, 6, 2), rows=30)
    before = objective_of(problem)(problem.network.parameters())[0]

    history = problem.train(make_trainer(name), 40)

    after = objective_of(problem)(problem.network.parameters())[0]
    assert after < before
    assert history.reason.startswith("Stopped after")
    if not SOLVERS[name].stepwise:  # Those report the error as it stood before each update.
        assert_close(history.training[-1], after, np.float64)


def test_a_net_too_large_for_least_squares_is_refused_with_another_solver():
    with pytest.raises(NoronError, match=r"GB of memory.*'scg'"):
        make_problem(layered(784, 100, 10), rows=2).train(make_trainer("lm"), 1)


def test_least_squares_refuses_other_losses():
    with pytest.raises(NoronError, match="squared error"):
        make_problem(Architecture(3, (), MIXED_HEADS)).train(make_trainer("lm"), 1)


@pytest.mark.parametrize(
    ("transfer", "expected"),
    [("hardlim", [0, 1, 1, 1]), ("hardlims", [-1, 1, 1, 1]), ("compet", [0, 0, 1, 0])],
)
def test_a_transfer_without_a_slope_answers_but_cannot_be_trained(transfer, expected):
    network = Network(Architecture(4, (), (Head(4, transfer),)), np.float64)
    network.set_matrices([np.vstack([np.zeros(4), np.eye(4)])])
    samples = network.samples(np.array([[-2.0, 0, 3, 3]]), np.zeros((1, 4)))

    assert network.answer(samples)[0].tolist() == [expected]
    for name in "sgd", "lm":
        with pytest.raises(NoronError, match="no derivative"):
            make_trainer(name).run(Monitor(network, Stops(epochs=1)), samples, None, None)
