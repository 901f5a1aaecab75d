import json
import re
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from noron import NoronError
from noron.lessons import Settings, frame_at, read_address, run_lesson, worked
from noron.lessons.choices import TRAINERS, TRANSFERS
from noron.messages import speaking


def lesson_at(name, address=""):
    return run_lesson(name, read_address(address)[0])


def net_inputs(weights, points):
    """A tansig network, by hand."""
    for layer in map(np.array, weights):
        nets = layer[:, 0] + points @ layer[:, 1:].T
        points = np.tanh(nets)
    return nets


@pytest.mark.parametrize(("name", "address"), [("adaline", "momentum=0.3"), ("xor", "momentum=0.3&hidden=3,2")])
def test_momentum_adds_a_share_of_the_last_change(name, address):
    for before, step in pairwise(lesson_at(name, address).run.steps[:12]):
        for earlier, layer in zip(before.layers, step.layers, strict=True):
            last = np.subtract(earlier.new_weights, earlier.weights)
            downhill = np.outer(layer.deltas, [step.bias, *layer.inputs])
            assert_allclose(layer.last_changes, last, atol=1e-12)
            assert_allclose(layer.new_weights, layer.weights + step.rate * downhill + 0.3 * last, atol=1e-12)
    assert " + 0.3 × (" in worked(step).lines[-2].text


def test_plain_descent_on_the_whole_set_moves_by_the_rate_times_the_errors_slope():
    run = lesson_at("shapes", "trainer=sgd&momentum=0&rate=0.1&hidden=2").run
    step, inputs = run.steps[5], np.array(run.inputs)

    def half_square(output_bias):
        weights = step.weights[0], [[output_bias, *step.weights[1][0][1:]]]
        return np.mean((np.tanh(net_inputs(weights, inputs)) - run.targets) ** 2) / 2

    bias = step.weights[1][0][0]
    assert step.downhill[1][0][0] == pytest.approx((half_square(bias - 1e-6) - half_square(bias + 1e-6)) / 2e-6)
    for old, downhill, new in zip(step.weights, step.downhill, step.new_weights, strict=True):
        assert_allclose(new, old + 0.1 * np.array(downhill), atol=1e-12)


def test_a_map_moves_every_unit_by_a_bell_around_the_winner():
    steps = lesson_at("kohonen-map", "grid=3,5").run.steps
    places = np.array([(row, column) for row in range(3) for column in range(5)])

    for step, following in pairwise(steps[235:245]):
        gaps = np.linalg.norm(places - places[np.argmin(step.distances)], axis=1)
        pulls = np.exp(-(gaps**2) / (2 * step.radius**2))
        moves = step.rate * pulls[:, None] * np.subtract(step.inputs, step.weights)
        assert_allclose(step.pulls, pulls)
        assert_allclose(step.new_weights, step.weights + moves, atol=1e-9)
        assert_allclose(following.weights, step.new_weights, atol=1e-9)
        assert following.radius < step.radius


@pytest.mark.parametrize(("radius", "unfolds"), [(3, True), (0, False)])
def test_only_a_map_with_a_neighbourhood_unfolds(radius, unfolds):
    net = np.reshape(lesson_at("kohonen-map", f"radius={radius}").run.steps[-1].new_weights, (8, 8, 2))
    along, down = np.diff(net, axis=1)[:-1], np.diff(net, axis=0)[:, :-1]
    turns = np.sign(along[..., 0] * down[..., 1] - along[..., 1] * down[..., 0])

    assert (len(np.unique(turns)) == 1) == unfolds


def test_a_frame_shows_the_network_after_its_step():
    lesson = lesson_at("shapes", "shape=moons&hidden=3,2")
    picture, side = frame_at(lesson, 250).picture, np.linspace(*lesson.window, 49)
    weights, places = lesson.run.steps[249].new_weights, np.array([(x, y) for y in side[::-1] for x in side])
    signs = np.sign(net_inputs(weights, np.array(lesson.run.inputs)))

    assert_allclose(picture.margins[0].ravel(), net_inputs(weights, places).ravel(), atol=1e-4)
    assert picture.wrong == (signs != lesson.run.targets).ravel().tolist()
    assert 0 < sum(picture.wrong) < 60


def test_a_trainer_that_has_stopped_keeps_its_last_curve():
    lesson = run_lesson("curve-fit")
    picture, x = frame_at(lesson, 100).picture, np.linspace(*lesson.window, 98)

    assert picture.leader == "lm"
    assert_allclose(picture.curves["lm"][abs(x) < 1], np.sin(3 * x[abs(x) < 1]), atol=0.003)


def test_the_seed_alone_decides_the_start():
    first, again, other = (lesson_at("xor", f"seed={seed}").run for seed in (1, 1, 2))

    assert first.steps[-1] == again.steps[-1]
    assert first.start != other.start


def test_a_diverging_run_ends_at_the_step_where_a_weight_passes_a_million():
    run = lesson_at("adaline", "rate=1").run
    before, last = (np.abs(step.new_weights).max() for step in run.steps[-2:])

    assert before <= 1e6 < last
    assert f"diverged in epoch {run.steps[-1].epoch}" in run.ending


def test_the_projection_rule_keeps_patterns_that_are_too_alike_for_hebbs():
    alike = "patterns=1000000000000000,1100000000000000,1010000000000000&probe=1100000000000000"

    assert "stored pattern 2" not in lesson_at("hopfield", alike).run.ending
    assert "stored pattern 2" in lesson_at("hopfield", f"{alike}&trainer=projection").run.ending


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.data())
def test_any_settings_within_the_limits_give_frames_of_finite_numbers(data):
    name = data.draw(st.sampled_from(["xor", "shapes", "curve-fit"]))
    trainer = data.draw(st.sampled_from(TRAINERS if name == "curve-fit" else ["online"] * 4 + list(TRAINERS)))
    point = st.tuples(st.floats(0, 1), st.floats(0, 1), *[st.integers(0, 1)] * (name != "curve-fit"))
    changes = Settings(
        points=tuple(data.draw(st.lists(point, max_size=6))),
        hidden=tuple(data.draw(st.lists(st.integers(1, 10), max_size=3))),
        transfer=data.draw(st.sampled_from(TRANSFERS)),
        trainer=trainer,
        rate=data.draw(st.sampled_from([0.0001, 1, 10])) if trainer in ("online", "sgd", "adam") else None,
    )
    lesson = run_lesson(name, changes)

    for step in 0, len(lesson.run.steps):
        text = json.dumps(asdict(frame_at(lesson, step, "vi")), allow_nan=False, default=np.ndarray.tolist)
        assert not re.search(r"\b(nan|inf)\b", text)


@pytest.mark.parametrize(
    ("name", "address", "complaint"),
    [
        ("xor", "rate=fast", "rate=fast, which cannot be read"),
        ("xor", "rate=nan", "rate must be from 0.0001 to 10, not nan"),
        ("xor", "rat=1", "Did you mean 'rate'"),
        ("xor", "step=-1", "no step -1"),
        ("xor", "hidden=11", "up to 3 hidden layers of 1 to 10 units"),
        ("xor", "transfer=hardlim", "no transfer 'hardlim'"),
        ("xor", "trainer=lm&rate=1", "no use for 'rate'"),
        ("xor", "points=0,0,1;0.5,0", "Point 2 is (0.5, 0)"),
        ("xor", "points=0,inf,1", "Point 1 is (0, inf, 1)"),
        ("xor", "points=0,0,2", "its class, from 0 to 1"),
        ("xor", "points=" + ";".join(["0,0,1"] * 301), "at most 300 points, not 301"),
        ("xor", "points=" + "0" * 20_000, "may have 12,000 characters"),
        ("adaline", "hidden=2", "no use for 'hidden'"),
        ("kohonen", "rate=2", "rate is at most 1"),
        ("kohonen-map", "grid=16,16", "2 to 225 units"),
        ("hopfield", "probe=010111010", "one size, not 25 and 9"),
        ("hopfield", "patterns=010121010", "a square of 0s and 1s"),
    ],
    ids=lambda value: value[:24],
)
def test_a_damaged_address_is_refused_with_its_cause(name, address, complaint):
    with pytest.raises(NoronError, match=re.escape(complaint)):
        lesson_at(name, address)


def test_vietnamese_arithmetic_has_decimal_commas_and_semicolons():
    working = worked(run_lesson("iris-perceptron").run.steps[-5], "vi")

    assert working.heading == "vòng 1.359, mẫu 1"
    assert working.lines[0].text == "(4,7; 3,2; 1,3; 0,2), mục tiêu -1"


def test_a_run_is_worded_when_it_is_shown_and_with_the_languages_decimal_mark():
    run = run_lesson("curve-fit").run

    with speaking("vi"):
        ending, heading = run.ending.worded(), worked(run.steps[0]).heading
        assert worked(run.steps[0], "en").heading == "epoch 1"

    assert heading == "vòng 1"
    assert ending.startswith("Sai số cuối cùng")
    assert ending.partition(": ")[2][:-1] == run.ending.partition(": ")[2][:-1].replace(".", ",")


def test_settings_take_lists_and_arrays_and_refuse_other_types():
    assert (
        Settings(hidden=[8, 8], points=np.eye(2), seed=np.int64(1))
        == read_address("hidden=8,8&points=1,0;0,1&seed=1")[0]
    )
    for name, value in {"hidden": 8, "seed": 1.5, "rate": "1", "shape": 3}.items():
        with pytest.raises(NoronError, match=f"{name} cannot be {value!r}. Expected"):
            Settings(**{name: value})
