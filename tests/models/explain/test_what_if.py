"""The form for one row, and the shortcut for wide tables, on synthetic rows."""

import datetime as dt
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import noron
from noron.messages import worded


@pytest.fixture(scope="module")
def sheet():
    random = np.random.default_rng(0)
    mark, shift = random.uniform(0, 10, 120).round(1), random.choice(["Day", "Night"], 120, p=[0.7, 0.3])
    return pl.DataFrame(
        {
            "Mark": mark,
            "Income": random.integers(8, 90, 120) * 100,
            "Share": [f"{number}%" for number in random.integers(1, 100, 120)],
            "Visits": np.arange(120) % 60 * 9,
            "Shift": shift,
            "Joined": [dt.date(2020, 1, 1) + dt.timedelta(int(days)) for days in random.integers(0, 900, 120)],
            "Result": np.where(mark - 2 * (shift == "Night") > 4, "Pass", "Fail"),
            "Final": 2 * mark + random.normal(size=120),
        }
    )


@pytest.fixture(scope="module", params=[{"hidden": 3, "solver": "lbfgs"}, {"recipe": "microsoft"}], ids=str)
def model(request, sheet):
    return noron.train(sheet, ["Result", "Final"], **request.param)


def test_a_form_answers_as_predict_and_explain_do(model, sheet):
    classes, quantity, typed = (
        model.what_if(target="Result"),
        model.what_if(target="Final"),
        {"Mark": "4,5", "Income": ""},
    )
    row = {field.name: field.typical + (field.unit or "") for field in classes.fields()} | {"Mark": 4.5, "Income": None}
    assert row["Shift"] == "Day"
    expected = model.predict(pl.DataFrame(row)).row(0, named=True)
    assert classes.forecast(typed).probabilities["Fail"] == pytest.approx(expected["Result_probability_Fail"], abs=1e-6)
    forecast = quantity.forecast(typed)
    assert [forecast.value, *forecast.interval] == pytest.approx(
        [expected[f"Final_{end}"] for end in ("predicted", "low", "high")]
    )
    reasons, explained = classes.reasons(typed, "Fail"), model.explain(row, "Fail", target="Result").row(0, named=True)
    assert reasons.contributions == pytest.approx({name: explained[name] for name in row})


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize(
    ("column", "text", "cell", "oddity"),
    [
        ("Mark", "7,5", 7.5, None),
        ("Mark", " 7.5 ", 7.5, None),
        ("Mark", "7,", 7, None),
        ("Mark", "7,250", 7.25, None),
        ("Mark", "7.250", 7.25, None),
        ("Mark", "85", 85, "outside"),
        ("Mark", "seven", np.nan, "unreadable"),
        ("Mark", "1e999", np.nan, "unreadable"),
        ("Mark", "", np.nan, "blank"),
        ("Income", "1.200", 1200, None),
        ("Income", "1,200", 1200, None),
        ("Income", "12,500", 12500, "outside"),
        ("Visits", "1,200", 1200, "outside"),
        ("Share", "45", 0.45, None),
        ("Share", "45,5 %", 0.455, None),
        ("Shift", " night", 1, None),
        ("Shift", "Dawn", 3, "unseen"),
        ("Joined", "2021-01-01", 18628, None),
        ("Joined", "31/12/1970", 364, "outside"),
    ],
)
def test_typed_text_is_read_as_a_person_means_it(model, decimal, column, text, cell, oddity):
    with worded({}, decimal=decimal):
        entry = model.what_if(target="Result").forecast({column: text}).entries[column]
    assert (entry.cell, entry.oddity) == (pytest.approx(cell, nan_ok=True), oddity)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.from_regex(r"-?[0-9]{1,5}([.,]([0-9]{0,2}|[0-9]{4}))?", fullmatch=True))
def test_a_plain_number_is_read_as_in_a_table(model, text):
    entry = model.what_if(target="Result").forecast({"Mark": text}).entries["Mark"]
    assert entry.cell == noron.read_table(pl.DataFrame({"x": [text]}), kinds={"x": "number"}).column("x").values[0]


def test_fixing_a_range_is_like_fixing_a_value_within_it(model):
    lowest, *_, highest = model.conditions(target="Result")["Mark"]
    for named, value in (lowest, 1), (highest, 9):
        chances = [
            model.favors("Pass", given={"Mark": each}, target="Result")["probability_a"].mean()
            for each in (named, value)
        ]
        assert chances[0] == pytest.approx(chances[1], abs=0.15)


def test_ranges_of_percentages_are_named_in_per_cent(model, sheet):
    ranges = model.conditions(target="Result")["Share"]
    least, *_, greatest = sorted(sheet["Share"], key=lambda text: int(text[:-1]))
    assert (ranges[0].split()[0], ranges[-1].split()[-1]) == (least, greatest)


def test_the_shortcut_for_wide_tables_changes_no_answer(sheet):
    noise = pl.DataFrame(np.random.default_rng(1).normal(size=(120, 46)))
    wide = sheet.hstack(noise).with_columns(pl.col("Mark").shift(3)).head(70)
    subject = noron.train(wide, ["Result", "Final"]).what_if(target="Final").subject
    plain, rows, places = replace(subject, shortcut=None), subject.typical_rows(uses=1, most=200), np.arange(52)[::-1]
    assert subject.shortcut
    np.testing.assert_allclose(*(each.between(subject.walks, rows[:, :3]) for each in (subject, plain)), atol=1e-4)
    quick, slow = (each.with_replaced(rows, places, rows[places, ::-1]) for each in (subject, plain))
    np.testing.assert_allclose(quick, slow, atol=1e-4)
