import sqlite3
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import noron
from noron.models.recipes import compact


def sales(count, seed):
    """Synthetic: a line, a bend at 6 and a category, with noise of 0.5, among columns that tell nothing."""
    random = np.random.default_rng(seed)
    line, bend, shop = *random.uniform(0, 10, (2, count)).round(2), random.integers(0, 3, count)
    y = 0.5 * line + 2 * np.maximum(bend - 6, 0) + 1.5 * (shop == 1) + random.normal(0, 0.5, count)
    idle = {f"idle {at}": random.normal(size=count).round(2) for at in range(5)}
    return pl.DataFrame({**idle, "line": line, "bend": bend, "shop": np.array(["a", "b", "c"])[shop], "y": y})


def rmse(model, rows):
    return float(np.sqrt(((model.predict(rows)["y_predicted"] - rows["y"]) ** 2).mean()))


@pytest.fixture(scope="module")
def model():
    return noron.train(sales(600, 0), "y", compact=True)


def test_it_keeps_only_the_columns_and_knots_that_matter(model):
    known = model.description
    line, bend, _ = known.inputs
    (member,) = known.members
    assert known.columns == ["line", "bend", "shop"]
    assert len(line.table_knots) < len(bend.table_knots) <= 6
    assert min(abs(knot - 6) for knot in bend.table_knots) < 0.5
    assert not member.architecture.hidden
    assert not known.surrogates
    assert not model.target().noise


def test_it_is_nearly_as_good_on_new_rows_and_says_what_it_gave_up(model):
    default, rows = noron.train(sales(600, 0), "y"), sales(4000, 1)
    assert rmse(model, rows) < 1.02 * rmse(default, rows)
    assert model.scores[0].network.rmse == pytest.approx(rmse(model, rows), rel=0.08)
    words = " ".join(str(model).split())
    assert f"3 of 8 columns, and has {model.description.members[0].architecture.weight_count} weights" in words
    assert f"the default's is {default.scores[0].network.rmse:.3f}" in words
    assert "idle 4: the compact model does without it" in words


def test_it_predicts_from_its_own_columns_alike_when_loaded_or_exported(model, tmp_path):
    rows = sales(30, 2).select("line", "bend", "shop")
    rows = rows.with_columns(rows["bend"].scatter([0, 1], [None, 50.0]), rows["shop"].scatter([2, 3], ["new", None]))
    model.save(tmp_path / "m.noron")
    expected = model.predict(rows)["y_predicted"].to_list()
    assert noron.load(tmp_path / "m.noron").predict(rows)["y_predicted"].to_list() == expected
    assert model.predict(rows.row(5, named=True))["y_predicted"] == pytest.approx(expected[5], abs=1e-5)
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE t (line REAL, bend REAL, shop TEXT)")
    connection.executemany("INSERT INTO t VALUES (?, ?, ?)", rows.rows())
    cursor = connection.execute(noron.to_sql(model, table="t", dialect="sqlite"))
    place = [name for name, *_ in cursor.description].index("y_predicted")
    assert [row[place] for row in cursor] == pytest.approx(expected, abs=1e-4)
    connection.close()


@pytest.mark.filterwarnings("ignore::noron.errors.DriftWarning")
@pytest.mark.parametrize("column", ["bend", "shop"])
def test_a_blank_that_training_never_had_gives_the_average_answer(model, column):
    others = sales(600, 0).with_columns(line=5.0, **{"shop": pl.lit("a")} if column == "bend" else {"bend": 3.0})
    blank = model.predict(others.row(0, named=True) | {column: None})["y_predicted"]
    assert blank == pytest.approx(model.predict(others)["y_predicted"].mean(), abs=0.1)


def test_a_blank_that_one_odd_row_had_is_not_learned_from_that_row():
    rows = sales(600, 0)
    rows = rows.with_columns(rows["line"].scatter(0, None), rows["y"].scatter(0, 40.0))
    others, model = rows.with_columns(bend=3.0, shop=pl.lit("a")), noron.train(rows, "y", compact=True)
    blank = model.predict(others.row(0, named=True))["y_predicted"]
    with pytest.warns(noron.errors.DriftWarning):
        assert blank == pytest.approx(model.predict(others[1:])["y_predicted"].mean(), abs=0.15)


def test_it_learns_from_free_text():
    random, filler = np.random.default_rng(0), ["the", "pupil", "is", "often", "in", "class", "this", "term"]
    is_good = random.random(400) < 0.5
    notes = [" ".join([*random.choice(filler, 6), "diligent" if each else "careless"]) for each in is_good]
    rows = pl.DataFrame({"note": notes, "y": 5 + 2 * is_good + random.normal(0, 0.5, 400)})
    model = noron.train(rows, "y", kinds={"note": "text"}, compact=True)
    assert model.predict({"note": "a diligent pupil in class this term"})["y_predicted"] == pytest.approx(7, abs=0.4)


def test_a_straight_line_hides_the_same_thin_ends_as_all_the_knots_would():
    random = np.random.default_rng(0)
    x = np.append(random.normal(size=298), [9, 10]).round(2)
    rows = pl.DataFrame({"x": x, "y": x + random.normal(size=300)})
    small, default = (noron.train(rows, "y", compact=each).description for each in (True, False))
    assert len(small.inputs[0].table_knots) < 5
    low, high = small.population.habits[0].crowded
    ends = [default.inputs[0].table_knots[row] for row in default.population.habits[0].crowded]
    assert [small.inputs[0].knots[low], small.inputs[0].knots[high]] == ends


def test_an_interaction_gets_a_hidden_layer():
    a, b, idle, noise = np.random.default_rng(0).normal(size=(4, 500)).round(2)
    rows = pl.DataFrame({"a": a, "b": b, "idle": idle, "y": np.where(a * b > 0.3 * noise, "same", "other")})
    model = noron.train(rows, "y", compact=True)
    assert model.description.columns == ["a", "b"]
    assert len(model.description.members[0].architecture.hidden) == 1
    assert model.scores[0].network.accuracy > 0.75


def test_choosing_among_columns_of_noise_does_not_flatter_the_score():
    gains = []
    for seed in range(3):
        cells = np.random.default_rng(seed).normal(size=(80, 41)).round(2)
        rows = pl.DataFrame(cells, schema=["y", *(f"x{at}" for at in range(40))])
        small, default = (noron.train(rows, "y", compact=each).scores[0].network.r2 for each in (True, False))
        gains.append(small - max(default, 0))
    assert np.mean(gains) < 0.02


def test_it_holds_out_the_same_people_and_times_as_the_default_and_keeps_the_trend():
    random, at = np.random.default_rng(0), np.arange(240)
    price = random.normal(size=240).round(2)
    rows = pl.DataFrame(
        {
            "shop": [f"s{each}" for each in at % 20],
            "day": [date(2020, 1, 1) + timedelta(30 * int(each)) for each in at // 20],
            "idle": random.normal(size=240).round(2),
            "price": price,
            "y": 20 + 2 * (at // 20) + 3 * price + random.normal(0, 0.5, 240),
        }
    )
    small, default = (noron.train(rows, "y", group="shop", time="day", compact=each) for each in (True, False))
    assert small.description.split == default.description.split
    assert small.scores[0].rows == default.scores[0].rows
    assert small.predict({"day": date(2021, 5, 25), "price": 0})["y_predicted"] == pytest.approx(54, abs=3)


def test_it_cautions_when_no_small_network_is_near_enough(monkeypatch):
    monkeypatch.setattr(compact, "_SHAPES", compact._SHAPES[:1])
    assert "compact.worse" in [each.code for each in noron.train(sales(200, 0), "y", compact=True).description.cautions]


def test_several_weighted_targets_share_one_network_that_can_be_explained(tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "noron", *words]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    rows = sales(200, 0).with_columns(
        band=pl.format("band {}", (pl.col("y") // 3).clip(0, 2)), count=pl.int_range(200) % 3 + 1
    )
    rows.write_csv(data := tmp_path / "sales.csv")
    saved = tmp_path / "m.noron"
    options = ["--target", "y", "--target", "band", "--weights", "count", "--held-out", str(tmp_path / "held.csv")]
    run("train", data, *options, "--compact", "-o", saved)
    assert len(noron.load(saved).description.members) == 1
    assert "bend" in run("explain", saved)
    run("report", saved, "-o", tmp_path / "report.html")
    assert "A compact model" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("options", [{"hidden": 3}, {"recipe": "microsoft"}])
def test_it_refuses_another_recipe(options):
    with pytest.raises(noron.NoronError, match="chooses the network itself"):
        noron.train(sales(50, 0), "y", compact=True, **options)
