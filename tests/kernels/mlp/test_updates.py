from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import Rule
from networks.problems import DTYPES, EMBEDDINGS, MIXED_HEADS, adam, assert_close, layered, make_problem, problems

from noron.kernels.layout import Update
from noron.networks.architecture import Architecture, Layer
from noron.networks.descent import Descent
from noron.networks.sweeps import Sweeper

# A large epsilon keeps Adam from blowing up the rounding of a gradient near zero.
ADAM = Rule(adam=True, rate=0.01, momentum=0.8, beta_2=0.95, epsilon=1e-3)
RULES = {
    "plain": Rule(rate=0.01, momentum=0),
    "plain-penalty": Rule(rate=0.01, momentum=0, penalty=0.3),
    "plain-decay": Rule(rate=0.01, momentum=0, decay=0.3),
    "plain-cosine": Rule(rate=0.01, momentum=0, schedule="cosine", warm_up=0),
    "momentum": Rule(rate=0.003),
    "momentum-invscaling": Rule(rate=0.003, schedule="invscaling", power=0.3),
    "nesterov": Rule(rate=0.003, nesterov=True, penalty=0.3),
    "adam": ADAM,
    "adam-everything": replace(
        ADAM, penalty=0.3, decay=0.2, schedule="cosine", warm_up=0.3, embedding_rate=3, sparsity=0.05, averaging=0.2
    ),
    "muon": replace(ADAM, muon_rate=0.4, decay=0.2, schedule="cosine", averaging=0.2),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("batch", [1, 4, None], ids=["online", "mini-batch", "batch"])
@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize(
    ("inputs", "form"),
    [(6, {}), (6, {"sparse": True}), (EMBEDDINGS, {"based": True})],
    ids=["dense", "sparse", "embeddings"],
)
def test_each_rule_moves_the_weights_as_its_twin_does(inputs, form, rule, batch, dtype):
    architecture = Architecture(inputs, (Layer(11, "tansig"), Layer(5, "logsig")), MIXED_HEADS)
    make_problem(architecture, dtype, weighted=True, unknown=True, **form).check_training(replace(rule, batch=batch))


@pytest.mark.parametrize("dtype", DTYPES)
def test_muon_moves_a_tall_layer_as_its_twin_does(dtype):
    architecture = Architecture(300, (Layer(11, "tansig"),), MIXED_HEADS)
    make_problem(architecture, dtype).check_training(replace(RULES["muon"], batch=4))


@given(problems([np.float64]), st.sampled_from(list(RULES.values())), st.sampled_from([1, 2, 7, 200, None]))
def test_any_network_trains_as_its_twin_does(problem, rule, batch):
    problem.check_training(replace(rule, batch=batch, rate=rule.rate / 30), epochs=1 if batch == 1 else 2)


@given(problems(), st.sampled_from([1, 7, None]), st.booleans())
def test_padding_stays_zero(problem, batch, plain):
    network, start = problem.network, problem.network.parameters()
    trainer = Descent(update=Update.MOMENTUM, rate=1e-4, momentum=0) if plain else adam(penalty=0.1, decay=0.1)

    problem.train(replace(trainer, batch=batch), 2)

    assert not np.delete(network.weights, network.live).any()
    assert plain or (network.parameters() != start).any()


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_tables_follow_their_weights(dtype):
    problem = make_problem(layered(EMBEDDINGS, 5, 2), dtype, based=True)
    problem.train(adam(batch=4), 3)

    network = problem.network
    for table, basis, weights in zip(network.tables(), problem.twin.bases, network.embedding_weights(), strict=True):
        assert_close(table, basis @ weights, dtype)


@pytest.mark.parametrize("batch", [1, None])
def test_a_layer_whose_rate_is_zero_keeps_its_weights(batch):
    problem = make_problem(layered(3, 5, 2))
    first, second = (matrix.copy() for matrix in problem.network.matrices())

    with Sweeper(problem.network, problem.samples(), batch=batch) as sweeper:
        sweeper.rule["update"], sweeper.rule["rate"], sweeper.net.layers["rate"] = Update.MOMENTUM, 0.1, [0, 1]
        sweeper.sweep(sweeper.rows)

    assert (problem.network.matrices()[0] == first).all()
    assert (problem.network.matrices()[1] != second).all()


def test_finding_the_gradient_includes_the_penalty_and_moves_nothing():
    problem = make_problem(layered(3, 5, 2), rows=10)
    start, (error, gradient) = problem.network.parameters(), problem.error_and_gradient()
    penalised = start * problem.twin.by_role(bias=0, weight=1, embedding=0)

    with Sweeper(problem.network, problem.samples()) as sweeper:
        sweeper.rule["penalty"] = 2
        losses = sweeper.sweep(sweeper.rows)

    assert (losses.error, losses.penalty) == pytest.approx((error, penalised @ penalised / 10))
    np.testing.assert_allclose(sweeper.gradient[problem.network.live], gradient + penalised / 5)
    assert (problem.network.parameters() == start).all()
