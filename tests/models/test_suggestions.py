import polars as pl
import pytest

import noron
from noron.models.columns.classes import Classes
from noron.models.suggestions import likely_risk, likely_target

COLUMNS = {
    "Id": [f"s{row}" for row in range(12)],
    "Age": [20, 21, 23] * 4,
    "KẾT QUẢ": ["a", "b"] * 6,
    "Room": ["x", "y", "z"] * 4,
    "noron_source": ["10A", "10B"] * 6,
    "Remark": ["late", "ill", *[None] * 10],
}


@pytest.mark.parametrize(
    ("names", "likely"),
    [
        (["Age", "KẾT QUẢ", "Room"], "KẾT QUẢ"),
        (["Age", "Room", "Remark", "Id", "noron_source"], "Room"),
        (["Id"], None),
    ],
)
def test_the_likely_target_is_named_so_or_is_the_last_that_can_be_learned(names, likely):
    overview = noron.read_table(pl.DataFrame(COLUMNS).select(names)).overview()
    assert likely_target(overview.columns, overview.rows) == likely


@pytest.mark.parametrize(("labels", "risk"), [(["Giỏi", "Yếu", "Yếu"], "Yếu"), (["red", "red", "blue"], "blue")])
def test_the_likely_risk_is_named_so_or_is_the_rarest(labels, risk):
    table = noron.read_table(pl.DataFrame({"T": labels}))
    assert likely_risk(Classes.of(table.column("T"), table, None, floored=False, most_states=10)) == risk
