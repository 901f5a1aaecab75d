import numpy as np
import pandas as pd
import polars as pl
import pytest

import noron
from noron import NoronError

GRADES = ["Kém", "Yếu", "Trung bình", "Khá", "Giỏi", "Xuất sắc"]


def graded(rows=240, seed=0):
    """Synthetic grades, cut from a noisy sum of the inputs."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 8))
    places = np.searchsorted([-2, -1, 0, 1, 2], x @ np.full(8, 0.5) + random.normal(0, 0.6, rows))
    return pl.DataFrame(x, schema=[*"abcdefgh"]).with_columns(Grade=pl.Series(GRADES).gather(places))


def loss_on_new_rows(**options):
    models = (noron.train(graded(seed=seed), "Grade", **options) for seed in range(2))
    return np.mean([model.evaluate(graded(2000, seed=9)).scores[0].network.log_loss for model in models])


def test_the_order_lowers_the_loss_on_new_rows_and_a_meaningless_one_does_no_harm():
    plain = loss_on_new_rows()
    assert loss_on_new_rows(order=GRADES) < 0.97 * plain
    assert loss_on_new_rows(order=[GRADES[place] for place in (2, 5, 0, 3, 1, 4)]) < 1.02 * plain


@pytest.mark.parametrize("options", [{}, {"hidden": 3}, {"recipe": "microsoft"}, {"class_weight": "balanced"}], ids=str)
def test_classes_are_shown_in_order_after_saving(options, tmp_path):
    trained = noron.train(graded(), "Grade", order=" kém, YẾU,Trung  bình,Khá,Giỏi,Xuất sắc", **options)
    trained.save(tmp_path / "model.noron")
    model, new = noron.load(tmp_path / "model.noron"), graded(50, seed=1)
    chances = model.predict(new).select("^Grade_probability_.*$")

    assert model.predict(new).equals(trained.predict(new))
    assert [name.split("_")[-1] for name in chances.columns] == model.outcomes() == [*model.scores[0].recall] == GRADES
    np.testing.assert_allclose(chances.sum_horizontal(), 1, atol=1e-5)
    assert [sum(row) for row in model.scores[0].confusion] == [(graded()["Grade"] == each).sum() for each in GRADES]
    assert "within one class" in str(model)


def test_within_one_class_counts_places_in_the_order_even_if_no_row_has_them():
    order = [*GRADES[:3], "Tạm", *GRADES[3:]]
    model, new = noron.train(graded(), "Grade", order=order), graded(300, seed=1)
    pairs = model.predict(new).select("Grade", "Grade_predicted").rows()

    expected = np.mean([abs(order.index(true) - order.index(said)) <= 1 for true, said in pairs])
    assert model.evaluate(new).scores[0].network.within_one == pytest.approx(expected)
    assert any("'Tạm', which no row" in note for note in model.description.notes)


def test_a_frames_own_order_is_taken():
    rows = graded(100)
    frame = pd.DataFrame(rows.to_dict(as_series=False))
    numbers = frame["Grade"].map(GRADES.index)

    def labels(source):
        return noron.train(source, "Grade", hidden=0).target().labels

    assert labels(rows.cast({"Grade": pl.Enum([*GRADES, "unused"])})) == GRADES
    assert labels(frame.assign(Grade=pd.Categorical(frame["Grade"], GRADES, ordered=True))) == GRADES
    assert labels(frame.assign(Grade=pd.Categorical(frame["Grade"], GRADES))) == sorted(GRADES, key=str.lower)
    assert labels(frame.assign(Grade=pd.Categorical(numbers, [5, 4, 3, 2, 1, 0], ordered=True))) == [*"543210"]


def test_a_history_keeps_the_order():
    rows = graded(200).with_columns(Pupil=pl.format("HS{}", pl.int_range(200) // 5), Year=2020 + pl.int_range(200) % 5)
    model = noron.train(rows.cast({"Grade": pl.Enum(GRADES)}), "Grade", group="Pupil", time="Year", ahead=1, hidden=0)
    assert model.target().labels == GRADES


def test_an_order_makes_classes_of_numbers():
    rows = graded(100).with_columns(pl.col("Grade").replace_strict(GRADES, [0.5, 1, 1.5, 2, 10, 11]))
    assert noron.train(rows, "Grade", order=[0.5, 1, 1.5, 2, 10, 11], hidden=0).target().ranks == (0, 1, 2, 3, 4, 5)


def test_an_ordered_input_is_learned_from_fewer_rows():
    random, bands = np.random.default_rng(0), [f"band {letter}" for letter in "qwertyuiopas"]
    places = random.integers(0, 12, (1150, 5))
    rows = pl.DataFrame(np.array(bands)[places]).with_columns(y=places.sum(axis=1) + random.normal(0, 4, 1150))

    def miss(dtype):
        model = noron.train(rows[:150].cast({pl.String: dtype}), "y")
        return model.evaluate(rows[150:]).scores[0].network.rmse

    assert miss(pl.Enum(bands)) < 0.95 * miss(pl.Categorical)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"order": [*GRADES[:4], "Gỏi", "Xuất sắc"]}, "'Gỏi', which is no class.*Giỏi"),
        ({"order": GRADES[1:]}, "lacks 'Kém'"),
        ({"order": [*GRADES, "khá"]}, "'khá' more than once"),
        ({"order": {*GRADES}}, "first to last"),
        ({"order": []}, "first to last"),
        ({"order": GRADES, "task": "regression"}, "for classes"),
    ],
)
def test_a_wrong_order_is_refused(options, said):
    with pytest.raises(NoronError, match=said):
        noron.train(graded(100), "Grade", **options)
