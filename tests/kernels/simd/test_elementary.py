import naive
import numba
import numpy as np
import pytest
from networks.problems import DTYPES

from noron.kernels.compiler.unrolling import RollingCompiler
from noron.kernels.layout import LANES
from noron.kernels.simd.elementary import exp, log, tanh
from noron.kernels.simd.memory import load, store
from noron.networks.architecture import Architecture, Head
from noron.networks.network import Network

pytestmark = pytest.mark.parametrize("dtype", DTYPES)
EXP_LIMIT = {np.float32: 86, np.float64: 707}


@numba.njit(pipeline_class=RollingCompiler)
def _apply_each(x, exps, tanhs, logs):
    for row in range(len(x)):
        store(exps, row, 0, exp(load(x, row, 0)))
        store(tanhs, row, 0, tanh(load(x, row, 0)))
        store(logs, row, 0, log(load(x, row, 0)))


def apply(name, x):
    rows = np.repeat(x, LANES).reshape(-1, LANES)
    results = {function: np.empty_like(rows) for function in ("exp", "tanh", "log")}
    _apply_each(rows, *results.values())
    return results[name][:, -1]


def worst_error(name, x):
    """The largest relative error against the C library, in units of the precision."""
    exact = getattr(np, name)(x.astype(np.longdouble))
    return abs(apply(name, x) / exact - 1).max() / np.finfo(x.dtype).eps


def both_signs(dtype, largest):
    sizes = np.r_[np.geomspace(np.finfo(dtype).tiny, largest, 20_000), np.linspace(0.001, 25, 20_000)]
    return np.r_[sizes, -sizes].astype(dtype)


def respond(transfer, nets, dtype):
    network = Network(Architecture(1, (), (Head(1, transfer),)), dtype)
    network.set_parameters([0, 1])
    return network.predict(np.reshape(nets, (-1, 1)))[:, 0]


def test_exp_is_right_to_the_last_digits_up_to_its_limits(dtype):
    limit = EXP_LIMIT[dtype]
    assert worst_error("exp", np.r_[both_signs(dtype, limit), np.linspace(-limit, limit, 50_001, dtype=dtype)]) < 2


def test_exp_stays_positive_and_finite_past_its_limits(dtype):
    limit = EXP_LIMIT[dtype]
    beyond = apply("exp", np.array([-np.inf, -1e30, -limit - 1, limit + 1, 1e30, np.inf], dtype))
    np.testing.assert_allclose(beyond, np.exp([-limit] * 3 + [limit] * 3), rtol=1e-6)


def test_tanh_is_right_to_the_last_digits_everywhere(dtype):
    assert worst_error("tanh", both_signs(dtype, np.finfo(dtype).max / 2)) < 4


def test_tanh_reaches_one_and_never_passes_it(dtype):
    assert apply("tanh", np.array([-np.inf, -50, 0, 50, np.inf], dtype)).tolist() == [-1, -1, 0, 1, 1]
    assert abs(apply("tanh", np.linspace(-25, 25, 100_001, dtype=dtype))).max() == 1


def test_log_is_right_to_the_last_digits_from_the_smallest_number_to_an_eighth_of_the_largest(dtype):
    info = np.finfo(dtype)
    near_one = 1 + info.eps * np.r_[-1000:0, 1:1000]
    x = np.r_[np.geomspace(info.tiny, info.max / 8, 50_000), np.linspace(0.25, 4, 50_000), near_one].astype(dtype)
    assert worst_error("log", x[x != 1]) < 4
    assert apply("log", np.ones(1, dtype)) == 0


def test_the_log_of_infinity_is_not_finite(dtype):
    assert not np.isfinite(apply("log", np.array([np.inf], dtype)))


@pytest.mark.parametrize("name", ["exp", "tanh", "log"])
def test_nan_passes_through_each_function(name, dtype):
    assert np.isnan(apply(name, np.array([np.nan, -np.nan], dtype))).all()


@pytest.mark.parametrize("transfer", [*naive.TRANSFERS, "softmax"])
def test_no_transfer_function_hides_a_nan(transfer, dtype):
    assert np.isnan(respond(transfer, [np.nan, 0.5, -np.nan], dtype)).tolist() == [True, False, True]


@pytest.mark.parametrize("transfer", [name for name in naive.TRANSFERS if name != "exp"])
def test_each_transfer_function_holds_far_from_zero(transfer, dtype):
    nets = both_signs(dtype, 1e15)[::50]
    eps = np.finfo(dtype).eps
    np.testing.assert_allclose(
        respond(transfer, nets, dtype), naive.respond(transfer, nets.astype(float)), 4 * eps, eps
    )


@pytest.mark.parametrize("offset", [-1e4, 0, 1e4])
def test_softmax_depends_only_on_differences(offset, dtype):
    nets = np.arange(11.0)
    network = Network(Architecture(1, (), (Head(11, "softmax"),)), dtype)
    network.set_matrices([[nets, np.ones(11)]])
    np.testing.assert_allclose(network.predict([[offset]]), naive.respond("softmax", nets[None]), rtol=1e-6)
