import numpy as np
import polars as pl
import pytest

import noron

RULES = {
    "weekend": pl.col("when").dt.weekday() > 5,
    "summer": pl.col("when").dt.month().is_between(6, 8),
    "night": pl.col("when").dt.hour() < 6,
}


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_cycle_in_the_dates_carries_on_into_a_later_year(rule):
    def moments(start, years):
        minutes = np.random.default_rng(years).integers(years * 525_600, size=600)
        return pl.DataFrame({"when": (np.datetime64(start, "m") + minutes).astype("datetime64[ms]")}).with_columns(
            y=rule
        )

    model, later = noron.train(moments("2019-01-01", 5), "y"), moments("2024-01-01", 1)

    assert (model.predict(later)["y_predicted"] == later["y"]).mean() > 0.96
    assert model.to_dict()["used"] == ["when"]
