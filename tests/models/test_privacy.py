"""What is kept of a column is nobody's own."""

import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest

import noron
from noron.models.columns.number import NumberInput
from noron.models.privacy import headcounts, quantiles
from noron.tables import read_table


def described(values, people=None):
    column = read_table(pl.DataFrame({"x": np.asarray(values, float)}), kinds={"x": "number"}, missing="none").column(
        "x"
    )
    return NumberInput.of(column, np.arange(len(values)) if people is None else people)


def panel(seed):
    """Synthetic values of many shapes and sizes, some constant within a person, and whose rows they are."""
    rng = np.random.default_rng(seed)
    count = int(rng.choice([10, 17, 30, 200, 3000]))
    people = rng.permutation(np.repeat(np.arange(count), rng.integers(1, 1 + rng.choice([1, 7]), count)))
    draw = [rng.normal, rng.exponential, rng.standard_cauchy, rng.random][seed % 4]
    values = draw(size=count)[people] if seed % 3 else draw(size=len(people))
    return values * 10.0 ** rng.integers(-8, 9), people


@pytest.mark.parametrize("seed", range(60))
def test_no_knot_or_quantile_is_the_value_of_fewer_than_three_people(seed):
    values, people = panel(seed)
    source = described(values, people)
    figures = [*source.knots, *quantiles(values, people, [0, 0.1, 0.5, 0.9, 1])]
    assert not np.isclose(np.array(figures)[:, None], values, rtol=1e-9, atol=0).any()
    assert all(float(f"{figure:.5g}") == figure for figure in figures)
    assert np.diff(source.knots).min() > 0
    assert sum(source.shares) == pytest.approx(1)
    for beyond in values < source.knots[0], values > source.knots[-1]:
        assert len(set(people[beyond])) <= 1


def test_values_that_three_people_share_are_knots_as_they_are():
    marks = np.repeat([0.25, 4.75, 7.125, 9.875], 3)
    assert described(marks).knots == [0.25, 4.75, 7.125, 9.875]
    assert not {*described(marks, np.repeat(np.arange(4), 3)).knots} & {*marks}


def test_a_lone_far_value_leaves_no_trace_of_its_size():
    incomes = np.random.default_rng(0).integers(1000, 9000, 200).tolist()
    assert described([*incomes, 98_765_432]) == described([*incomes, 1_234_567])
    assert described([0] * 50 + [8_765_432]) == described([0] * 50 + [7_654_321])


def test_a_long_tail_stays_within_the_knots():
    values = np.exp(np.random.default_rng(0).normal(8, 1.5, 2000))
    source = described(values)
    assert values.max() <= source.knots[-1] < 4 * values.max()
    assert (source.mean, source.spread) == pytest.approx((values.mean(), values.std()))


@pytest.mark.parametrize("rows", [50, 70_000])
def test_headcounts_count_people_and_not_rows(rows):
    rng = np.random.default_rng(0)
    groups = rng.geometric(0.3, rows).clip(max=39)
    people = np.where(groups % 2, rng.integers(0, 3, rows), rng.integers(-rows, rows, rows))
    assert headcounts(groups, people, 40).tolist() == [min(5, len(set(people[groups == n]))) for n in range(40)]


def clinics(rare_each=2):
    """Synthetic rows in which those with a diagnosis of their own, or nearly, all fail."""
    rng = np.random.default_rng(0)
    health = [*rng.choice(["well", "asthma"], 240), *(f"rare {row // rare_each}" for row in range(60))]
    mark = rng.integers(0, 11, 300)
    result = np.where((mark > 3) & (np.arange(300) < 240), "Pass", "Fail")
    return pl.DataFrame({"Mark": mark, "Health": health, "Result": result}).sample(fraction=1, shuffle=True, seed=0)


@pytest.mark.parametrize("options", [{}, {"recipe": "microsoft"}, {"hidden": 4}])
def test_rare_values_are_learned_as_one_which_unseen_ones_share(options):
    model = noron.train(clinics(), "Result", group="none", **options)
    predicted = model.predict(pl.DataFrame({"Mark": 9, "Health": ["well", "asthma", "rare 3", "never met"]}))
    assert predicted["Result_predicted"].to_list() == ["Pass", "Pass", "Fail", "Fail"]
    assert predicted["Result_probability"][2] == predicted["Result_probability"][3]
    assert sorted(model.description.inputs[1].keys) == ["asthma", "well"]


def test_a_value_of_three_people_is_kept():
    assert len(noron.train(clinics(3), "Result", group="none", epochs=1).description.inputs[1].keys) == 22


def test_a_column_of_private_remarks_tells_only_whether_there_is_one():
    frame = clinics().with_columns(pl.col("Health").replace(["well", "asthma"], None))
    model = noron.train(frame, "Result", group="none", kinds={"Health": "category"})
    assert model.description.inputs[1].labels == ["Existing"]
    assert model.predict(pl.DataFrame({"Mark": 9, "Health": [None, "new"]}))["Result_predicted"].to_list() == [
        "Pass",
        "Fail",
    ]


def test_numbered_classes_stay_numbers_when_rare_ones_are_pooled():
    grades = [3] * 20 + [4] * 20 + list(range(100, 120))
    frame = pl.DataFrame({"x": np.linspace(0, 1, 60) ** 2, "y": grades})
    model = noron.train(frame, "y", task="classification", time="none")
    predicted = model.predict(frame)
    assert model.target().labels == ["3", "4", "(other)"]
    assert set(predicted["y_predicted"]) == {3, 4}
    assert predicted["y_probability_(other)"][-1] > 0.5
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (x REAL)")
        database.executemany("INSERT INTO t VALUES (?)", frame.select("x").rows())
        rows = database.execute(
            f"SELECT y_predicted FROM ({noron.to_sql(model, table='t').rstrip().rstrip(';')}) ORDER BY x"
        )
        assert [row[0] for row in rows] == predicted["y_predicted"].to_list()


def test_an_estimator_still_has_a_probability_for_each_rare_class():
    X, y = np.arange(43.0)[:, None], np.array(["b"] * 20 + ["d"] * 20 + ["a", "c", "e"])
    chances = (classifier := noron.TableClassifier().fit(X, y)).predict_proba(X)
    assert chances.sum(axis=1) == pytest.approx(np.ones(43))
    assert chances.shape == (43, 5)
    assert classifier.predict(X[[0, 30]]).tolist() == ["b", "d"]


@pytest.mark.parametrize(("cells", "is_quoted"), [(1, False), (9, True)])
def test_a_doubtful_code_is_named_only_if_several_people_have_it(cells, is_quoted):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"Price": [*rng.integers(100, 2000, 91), *[99999] * cells], "y": rng.normal(size=91 + cells)})
    (note,) = (note for note in noron.train(frame, "y", epochs=1).description.notes if "stands apart" in note)
    assert ("99999" in note) == is_quoted
    assert "99999" in repr(read_table(frame))
