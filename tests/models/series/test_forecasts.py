import shutil
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from engines import score_onnx, worst_difference
from programs import check_table

import noron
from noron import charts

SEASON = np.array([-3, -2, 0, 1, 2, 4, 5, 3, 0, -2, -4, -4.0]) / 15


def monthly(values, **others):
    months = np.arange(len(values))
    return pl.select(Month=pl.date(pl.Series(2000 + months // 12), pl.Series(months % 12 + 1), 1)).with_columns(
        pl.Series(name, cells, nan_to_null=True) for name, cells in {"Sales": values, **others}.items()
    )


def growing(count, seed):
    random = np.random.default_rng(seed)
    level = 100 + np.arange(count) * random.uniform(0.5, 2) + random.normal(0, 1, count).cumsum()
    return level * (1 + np.resize(SEASON, count)) * random.normal(1, 0.03, count)


@pytest.fixture(scope="module")
def shops():
    """Shops of very different sizes, whose sales an offer raises by a fifth. The last six months are to come."""
    random, frames = np.random.default_rng(0), []
    for shop in range(60):
        offer = random.random(78) < 0.25
        sales = growing(78, shop) * (1 + 0.2 * offer) * 10 ** random.uniform(-1, 3)
        frame = monthly(sales, Offer=np.where(offer, "leaflet", "none at all"), Noise=random.normal(size=78))
        frames.append(frame.with_columns(Shop=pl.lit(f"Shop {shop}")))
    whole, is_past = pl.concat(frames), pl.col("Month") < pl.date(2006, 1, 1)
    history = whole.with_columns(pl.when(is_past).then(pl.col("Sales", "Noise")))
    model = noron.train(history, "Sales", time="Month", group="Shop", ahead=6, known="Offer")
    return model, history, whole.filter(~is_past)["Sales"].to_numpy()


@pytest.mark.parametrize("count", [36, 60, 144])
def test_one_short_series_beats_the_seasonal_naive_and_its_bands_cover(count):
    ours, naive, covered = [], [], []
    for seed in range(6):
        past, truth = np.split(growing(count + 12, seed), [count])
        found = noron.train(monthly(past), "Sales", time="Month", ahead=12).predict(monthly(past))
        ours.append(np.abs(found["Sales_predicted"] - truth).mean())
        naive.append(np.abs(past[-12:] - truth).mean())
        covered.append(pl.Series(truth).is_between(found["Sales_low"], found["Sales_high"]).mean())
        assert not found["noron_notes"].count()

    assert np.mean(ours) < 0.6 * np.mean(naive)
    assert np.mean(covered) > 0.8


def test_series_of_any_size_are_forecast_with_what_is_known_ahead(shops):
    model, history, truth = shops

    found = model.predict(history)

    assert model.networks
    assert np.abs(found["Sales_predicted"] / truth - 1).mean() < 0.045  # To ignore the offers would miss by 0.07.
    is_covered = pl.Series(truth).is_between(found["Sales_low"], found["Sales_high"]).to_numpy().reshape(-1, 6)
    assert 0.85 < is_covered.mean() < 0.96
    assert is_covered.mean(axis=0).min() > 0.7  # The last step is the season's peak, of which 60 shops are few.
    assert all(step.network < step.seasonal for step in model.description.steps)


def test_a_column_that_tells_nothing_is_not_needed_again(shops):
    model, history, _ = shops
    assert any("does not use" in note and "Noise" in note for note in model.description.notes)
    assert model.predict(history.drop("Noise")).equals(model.predict(history))


@pytest.mark.parametrize("seed", range(3))
def test_changing_later_rows_moves_no_prediction(shops, seed):
    model, history, _ = shops
    random = np.random.default_rng(seed)
    period = history["Month"][int(random.integers(35, 65))]
    factors = pl.when(pl.col("Month") >= period).then(pl.Series(random.uniform(0, 5, history.height))).otherwise(1)

    before, after = (
        model.predict(model.assemble(each, answered=True).filter(pl.col("Month") == period))["Sales_predicted"]
        for each in (history, history.with_columns(Sales=pl.col("Sales") * factors))
    )

    assert len(before) == 60 * 6
    assert before.equals(after)


def test_a_saved_model_and_its_exports_forecast_alike(shops, tmp_path, monkeypatch):
    model, history, _ = shops
    model.save(tmp_path / "sales.noron")
    assert noron.load(tmp_path / "sales.noron").predict(history).equals(model.predict(history))

    finished = model.assemble(history).head(12).drop("Month")
    finished[0, "Sales, usual miss"] = None
    expected = model.predict(finished).select("Sales_predicted", "Sales_low", "Sales_high")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE ahead ({', '.join(f'[{name}]' for name in finished.columns)})")
        database.executemany(f"INSERT INTO ahead VALUES ({', '.join('?' * finished.width)})", finished.rows())
        by_sql = pl.read_database(noron.to_sql(model, table="ahead"), database).select(expected.columns)

    np.testing.assert_allclose(by_sql, expected, rtol=1e-5, atol=1e-3)
    assert worst_difference(model, finished, score_onnx(model, finished, tmp_path)) < 1e-6
    monkeypatch.setattr("noron.export.code.formula.MOST_WEIGHTS", 10**6)
    for form in "python", "formula", *["c"] * bool(shutil.which("gcc")):
        check_table(form, model, finished, tmp_path)


def test_networks_learn_what_smoothing_cannot():
    values = [0.3]
    for _ in range(600):
        values.append(3.9 * values[-1] * (1 - values[-1]))  # The logistic map.

    model = noron.train(pl.DataFrame({"Step": range(601), "Size": values}), "Size", time="Step", ahead=1)

    assert model.scores[0].network.rmse < 0.15 * np.std(values)
    assert not model.description.cautions


def test_networks_learn_how_a_known_input_bends():
    inputs, values = np.random.default_rng(0).normal(size=1000), np.zeros(1000)
    for at in range(1, 1000):
        values[at] = 0.7 * values[at - 1] + np.tanh(2 * inputs[at]) + 0.5 * inputs[at - 1] ** 2
    table = pl.DataFrame({"Step": range(1000), "Current": inputs, "Height": values})

    model = noron.train(table, "Height", time="Step", ahead=1, known="Current")

    assert model.scores[0].network.rmse < 0.45  # No straight line could miss by less than 0.7.


@pytest.mark.parametrize("kind", ["negative", "gaps", "mostly zeros", "exactly repeating", "flat at first"])
def test_awkward_series_get_sensible_forecasts(kind):
    random, values = np.random.default_rng(0), growing(132, 0)
    values = {
        "negative": values - 400,
        "gaps": values,
        "mostly zeros": random.poisson(np.resize([0.05] * 10 + [4, 6], 132)).astype(float),
        "exactly repeating": np.resize(10 + 15 * SEASON, 132),
        "flat at first": np.where(np.arange(132) < 40, 0, values),
    }[kind]
    history = monthly(values[:120])
    history = history.filter((random.random(120) > 0.3) | (np.arange(120) == 119)) if kind == "gaps" else history

    found = noron.train(history, "Sales", time="Month", ahead=12).predict(history)

    assert found["Month"].equals(monthly(values)["Month"][120:])
    assert np.abs(found["Sales_predicted"] - values[120:]).mean() < 0.5 * np.abs(values[119] - values[120:]).mean()
    assert found["Sales_predicted"].is_between(found["Sales_low"], found["Sales_high"]).all()
    assert (found["Sales_low"] >= 0).all() == (kind != "negative")


def test_held_out_rows_have_the_answers_that_were_scored(tmp_path):
    path = tmp_path / "held-out.csv"
    model = noron.train(monthly(growing(60, 0)), "Sales", time="Month", ahead=3, held_out=path)

    rows = pl.read_csv(path)
    scored = rows.filter("noron_scored")

    assert (scored["Sales"] - scored["Sales_predicted"]).abs().mean() == pytest.approx(model.scores[0].network.mae)
    assert (rows["Sales_predicted"] / rows["Sales"] - 1).abs().mean() < 0.1


def test_the_chart_joins_a_groups_history_to_its_forecast(shops):
    model, history, _ = shops
    is_chosen = pl.col("Shop") == "Shop 7"

    past, ahead, band = charts.forecast(model, history, group="shop 7").data

    expected = model.predict(history).filter(is_chosen)
    assert list(past.y) == pytest.approx(history.filter(is_chosen)["Sales"].drop_nulls().to_list(), rel=1e-10)
    assert list(ahead.y) == [past.y[-1], *expected["Sales_predicted"]]
    assert list(band.y[1:7]) == expected["Sales_high"].to_list()
    with pytest.raises(noron.NoronError, match="60 groups"):
        charts.forecast(model, history)
    with pytest.raises(noron.NoronError, match="needs the history itself"):
        charts.forecast(model, model.assemble(history))


@pytest.mark.parametrize(("column", "is_drawn"), [(None, True), ("Region", True), ("Student", False)])
def test_a_report_draws_a_few_series_unless_they_are_people(column, is_drawn, tmp_path):
    history = monthly(growing(48, 0))
    if column:
        history = pl.concat(history.with_columns(pl.lit(name).alias(column)) for name in ("Zuid", "Oost"))
    model = noron.train(history, "Sales", time="Month", group=column, ahead=3)

    noron.write_report(model, tmp_path / "report.html", history)

    page = (tmp_path / "report.html").read_text("utf-8")
    assert ("Chart: Forecast of Sales" in page) == is_drawn
    assert ("Zuid" in page) == (column == "Region")
