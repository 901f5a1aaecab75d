import numpy as np
import polars as pl
import pytest
from engines import score_onnx, worst_difference
from programs import CODE, check_table

import noron

LEVELS = ["none", "low", "fair", "high", "top"]


@pytest.fixture(scope="module", params=[False, True], ids=["all ranked", "one pooled"])
def trained(request):
    random = np.random.default_rng(0)
    x, effort, words = random.normal(size=150), random.integers(0, 5, 150), pl.Series(LEVELS)
    grades = words.gather(np.rint(x + effort / 2 + 1 + random.normal(0, 0.5, 150)).clip(0, 4).astype(int))
    rows = pl.DataFrame({"x": x, "Effort": words.gather(effort).cast(pl.Enum(LEVELS)), "Grade": grades})
    if request.param:
        rows[0, "Grade"] = "absent"
    model = noron.train(rows, "Grade", order=LEVELS)
    assert model.target().pooled == request.param
    new = pl.DataFrame({"x": [None, 9.0, 0.0, 0.0], "Effort": ["low", "top", None, "strange"]})
    return model, pl.concat([rows.select("x", pl.col("Effort").cast(pl.String))[:20], new])


def test_onnx_agrees(trained, tmp_path):
    assert worst_difference(*trained, score_onnx(*trained, tmp_path)) < 1e-5


def test_sql_agrees(trained, database):
    assert worst_difference(*trained, database.score(*trained)) < 1e-5


@pytest.mark.parametrize("form", CODE)
def test_code_agrees(trained, form, tmp_path):
    check_table(form, *trained, tmp_path)
