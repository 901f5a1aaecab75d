"""A model that is shown in Vietnamese has Vietnamese names for its derived columns, and the same answers."""

import re

import numpy as np
import polars as pl
import pytest

import noron
from noron.cli import explanation_text
from noron.messages import speaking
from noron.models.wording import in_current_language

ENGLISH = re.compile(r"\b(last|latest|mean|of|so far|in|the|expected|usual|count|total|lowest|highest)\b")


def in_vietnamese(model):
    with speaking("vi"):
        return in_current_language(model)


@pytest.fixture(scope="module")
def marks():
    rng = np.random.default_rng(0)
    ability = rng.normal(6, 1.5, 40).repeat(4)
    return pl.DataFrame(
        {
            "Mã HS": [f"HS{number:03d}" for number in range(40) for _ in range(4)],
            "Học kỳ": [1, 2, 3, 4] * 40,
            "Điểm": (ability + rng.normal(0, 0.4, 160)).round(1),
            "Vắng": rng.poisson(3, 160),
        }
    )


@pytest.fixture(scope="module")
def model(marks, tmp_path_factory):
    with speaking("vi"):
        noron.train(marks, "Điểm", ahead=1).save(path := tmp_path_factory.mktemp("wording") / "m.noron")
    return noron.load(path)


def test_a_history_is_saved_in_english_and_shown_in_vietnamese(model, marks):
    shown = in_vietnamese(model)

    assert in_current_language(model) is model
    assert "Điểm, last học kỳ" in model.description.columns
    assert "Điểm, học kỳ trước" in shown.description.columns
    assert [name for name in shown.description.columns if ENGLISH.search(name)] == []
    assert shown.predict(marks).equals(model.predict(marks))
    assert shown.importance()["importance"].equals(model.importance()["importance"])
    assert shown.evaluate(marks).scores == model.evaluate(marks).scores
    assert in_vietnamese(shown) is shown


def test_a_table_that_was_finished_in_english_is_still_read(model, marks):
    predicted = in_vietnamese(model).predict(model.assemble(marks))

    assert predicted["Điểm_predicted"].equals(model.predict(marks)["Điểm_predicted"])


def test_a_translation_never_takes_the_name_of_a_column_of_the_users(marks):
    pupils = marks.group_by("Mã HS", maintain_order=True).agg(pl.col("Điểm").last().alias("Thi"))
    pupils = pupils.with_columns((pl.int_range(40) % 7).alias("trung bình Vắng"))
    related = [marks.drop("Học kỳ")]
    model = noron.train(pupils, "Thi", related=related)
    shown = in_vietnamese(model)

    assert {"trung bình Vắng", "mean of Vắng", "trung bình Điểm"} <= {*shown.description.columns}
    assert shown.predict(pupils, related=related)["Thi_predicted"].equals(
        model.predict(pupils, related=related)["Thi_predicted"]
    )


def test_an_explained_period_is_named_after_its_student(model, marks):
    found = model.contributions(model.read(marks).head(1), None)

    assert explanation_text.rows(found, found.to_dicts(), 3).startswith("HS000, 5, Điểm:")


def test_a_series_is_called_a_forecast_in_both_languages():
    months = pl.date_range(pl.date(2015, 1, 1), pl.date(2022, 12, 1), "1mo", eager=True)
    sales = 100 + 20 * np.sin(np.arange(96) * np.pi / 6) + np.random.default_rng(0).normal(0, 2, 96)
    table = pl.DataFrame({"Tháng": months, "Bán": sales})
    model = noron.train(table, "Bán", ahead=2)
    shown = in_vietnamese(model)

    assert "The forecast beats" in repr(model)
    assert "neural network" not in repr(model).lower()
    assert [name for name in shown.description.columns if ENGLISH.search(name)] == []
    assert shown.predict(table).equals(model.predict(table))
