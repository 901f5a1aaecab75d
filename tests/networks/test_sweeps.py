"""How an epoch is cut into slices and shared between threads changes nothing but the time it takes."""

import signal

import numpy as np
import pytest
from naive import Rule
from networks.problems import DTYPES, EMBEDDINGS, MIXED_HEADS, adam, helper_threads, layered, make_problem

from noron.networks import sweeps
from noron.networks.architecture import Architecture, Layer
from noron.networks.sweeps import Sweeper

FORMS = {"dense": (30, {}), "sparse": (30, {"sparse": True}), "embeddings": (EMBEDDINGS, {"based": True})}


@pytest.fixture
def machine(monkeypatch):
    """Pretend to a computer with eight cores, on which even a small batch is worth sharing."""

    def configure(*, threads, slice_work=sweeps.SLICE_WORK):
        monkeypatch.setattr(sweeps, "CORES", 8)
        monkeypatch.setattr(sweeps, "free_threads", lambda: threads)
        for name, value in {"_WORK_PER_TEAM": 0, "_WORK_PER_SHARE": 1, "SLICE_WORK": slice_work}.items():
            monkeypatch.setattr(sweeps, name, value)

    return configure


def large_problem(form="dense", dtype=np.float64, *, rows, dropout=0.0):
    inputs, options = FORMS[form]
    architecture = Architecture(inputs, (Layer(40, "silu", dropout), Layer(3, "tansig")), MIXED_HEADS)
    return make_problem(architecture, dtype, rows=rows, weighted=True, unknown=True, **options)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("batch", [70, 400, None])
@pytest.mark.parametrize("form", FORMS)
def test_neither_threads_nor_slices_change_a_single_bit(form, batch, dtype, machine):
    results = []
    for threads, slice_work in (1, 10**9), (2, 10**9), (3, 10**9), (8, 10**9), (1, 1), (2, 1), (3, 3_000_000):
        machine(threads=threads, slice_work=slice_work)
        problem = large_problem(form, dtype, rows=2001, dropout=0.2)
        trainer = adam(batch=batch, penalty=0.1, schedule="cosine")
        history = problem.train(trainer, 2, np.random.default_rng(0))
        results.append((problem.network.weights.tobytes(), history.training))
        with Sweeper(problem.network, problem.samples(), batch=batch) as sweeper:
            assert (len(sweeper.workspaces) > 1) == (threads > 1)

    assert all(result == results[0] for result in results)


@pytest.mark.parametrize(("rows", "batch"), [(401, 400), (403, 400), (2001, None)])
@pytest.mark.parametrize("form", FORMS)
def test_shares_add_up_to_the_whole_batch_even_when_some_are_empty(form, rows, batch, machine):
    machine(threads=2)
    large_problem(form, rows=rows).check_training(Rule(rate=0.05, batch=batch, penalty=0.1, decay=0.1), epochs=2)


@pytest.mark.parametrize("form", FORMS)
def test_shares_divide_the_layers_that_follow_muon(form, machine):
    machine(threads=2)
    rule = Rule(adam=True, rate=0.01, epsilon=1e-3, batch=400, muon_rate=0.4)
    large_problem(form, rows=803).check_training(rule, epochs=2)


def test_the_work_gets_done_if_the_other_threads_never_come(machine, monkeypatch):
    machine(threads=4)
    monkeypatch.setattr(sweeps.ThreadPoolExecutor, "submit", lambda *_: None)
    large_problem(rows=500).check_gradient()


def test_online_learning_does_not_depend_on_the_slices(machine):
    weights = []
    for slice_work in 10**9, 1:
        machine(threads=2, slice_work=slice_work)
        problem = make_problem(layered(3, 5, 2, dropout=0.2))
        problem.train(adam(batch=1), 3, np.random.default_rng(0))
        weights.append(problem.network.weights.tobytes())
    assert weights[0] == weights[1]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("batch", [200, None])
def test_progress_is_heard_within_an_epoch_and_even_within_a_batch(batch, threads, machine):
    machine(threads=threads, slice_work=1)
    heard = []

    large_problem(rows=5000).train(adam(batch=batch), 2, progress=heard.append)

    assert (np.diff(heard) > 0).all()
    assert sum(0 < epochs < 1 for epochs in heard) >= 3
    assert heard[-1] == 2


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_between_slices_and_leaves_no_thread_at_work(threads, machine):
    machine(threads=threads, slice_work=1)
    problem, expected, earlier = large_problem(rows=2000), large_problem(rows=2000), helper_threads()
    expected.inputs, expected.targets, expected.weights = (
        rows[:600] for rows in (problem.inputs, problem.targets, problem.weights)
    )
    expected.train(adam(batch=200), 1)

    def press_ctrl_c(epochs):
        assert bool(helper_threads() - earlier) == (threads > 1)
        if epochs == 600 / 2000:
            signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    try:
        with pytest.raises(KeyboardInterrupt):
            problem.train(adam(batch=200), 5, progress=press_ctrl_c)
    finally:
        signal.signal(signal.SIGINT, handler)

    assert helper_threads() <= earlier
    np.testing.assert_array_equal(problem.network.weights, expected.network.weights)
