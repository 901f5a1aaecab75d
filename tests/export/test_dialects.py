import re
import shutil
import subprocess
import sysconfig

import polars as pl
import pytest
from engines import Database

import noron
from noron.export.sql.dialects import DIALECTS

# All are in SQL Server 2017.
FUNCTIONS = {
    *("ABS", "CAST", "COALESCE", "CONVERT", "DATEADD", "DATETIME2", "EXP", "FLOOR", "HASHBYTES", "LOG", "LOWER", "MAX"),
    *("NCHAR", "NVARCHAR", "REPLACE", "RIGHT", "ROW_NUMBER", "STRING_AGG", "STRING_ESCAPE", "SUBSTRING", "SUM"),
    *("NULLIF", "SQRT", "TRIM", "TRY_CAST"),
}


def parses(sql):
    maxdop = shutil.which("maxdop", path=sysconfig.get_path("scripts"))
    return subprocess.run([maxdop, "--parser-version", "2017"], input=sql.encode(), capture_output=True).returncode == 0


def test_tsql_parses_and_calls_only_functions_that_sql_server_has(committee, microsoft, small):
    assert not parses("SELECT 1 FROM t LIMIT 1 OFFSET 0")
    for model in committee, microsoft[0], small:
        sql = noron.to_sql(model, table="dbo.[a]]'b]", dialect="tsql")
        code = re.sub(r"'(?:[^']|'')*'|\[(?:[^\]]|\]\])*\]", "", sql)

        assert parses(sql)
        assert set(re.findall(r"(\w+)\(", code)) <= FUNCTIONS
        assert code.isascii()
        assert "FROM [dbo].[a]]'b] " in sql
    assert "N'Hà Nội'" in noron.to_sql(committee, table="t", dialect="tsql")


@pytest.mark.parametrize(
    ("dialect", "hidden", "need"), [("postgresql", [1700], "side by side"), ("mysql", [2] * 16, "steps")]
)
def test_a_model_past_a_limit_is_refused_with_a_way_out(dialect, hidden, need):
    model = noron.train(pl.DataFrame({"x": [0.5, 2, 3] * 7, "y": [1, 0, 1] * 7}), "y", hidden=hidden, epochs=1)

    with pytest.raises(noron.NoronError, match=f"too large for .*{need}.*--hidden"):
        noron.to_sql(model, table="t", dialect=dialect)
    assert noron.to_sql(model, table="t", dialect="duckdb")


def test_a_query_longer_than_a_packet_is_refused(committee, monkeypatch):
    monkeypatch.setattr(DIALECTS["mysql"], "most_bytes", 1_000_000)
    with pytest.raises(noron.NoronError, match=r"the most is 1\.0 MB.*--hidden 32"):
        noron.to_sql(committee, table="t", dialect="mysql")


def test_mistakes_are_named(small):
    with pytest.raises(noron.NoronError, match="Did you mean 'postgresql'"):
        noron.to_sql(small, table="t", dialect="postgres")
    with pytest.raises(noron.NoronError, match="name of the table"):
        noron.to_sql(small, table=" ")
    with pytest.raises(noron.NoronError, match=r"noron\.load"):
        noron.to_sql("m.noron", table="t")


def test_sqlite_looks_weights_and_spellings_up_by_index(committee, intake):
    """A scan of them for each row would take hours."""
    database = Database("sqlite")
    database.store("t", intake)

    plan = database.fetch(f"EXPLAIN QUERY PLAN {noron.to_sql(committee, table='t')}")["detail"]
    database.connection.close()

    assert [line.split()[0] for line in plan if re.match(r"\w+ [wgk]\b", line)] == ["SEARCH"] * 8


def test_codes_match_as_sql_server_spells_a_float_or_a_real(monkeypatch):
    """SQLite stands in for the server, holding the text that CONVERT would give."""
    codes = [101, 0, -2.5, 0.07, 123456788, 123456789]
    frame = pl.DataFrame({"code": codes * 10, "y": [1, 5, 9, 13, 17, 21] * 10}, strict=False)
    model = noron.train(frame, "y", kinds={"code": "category"}, hidden=0, epochs=3)
    floats = ["1.010000000000000e+002", "0.000000000000000e+000", "-2.500000000000000e+000", "7.000000000000001e-002"]
    floats += ["1.234567880000000e+008", "1.234567890000000e+008"]
    monkeypatch.setattr(DIALECTS["sqlite"], "float_forms", DIALECTS["tsql"].float_forms)
    database = Database("sqlite")

    found = database.score(model, pl.DataFrame({"code": [*floats, "1.0100000e+002", "1.2345679e+008"]}))
    database.connection.close()

    expected = model.predict(pl.DataFrame({"code": [*codes, 101]}, strict=False))["y_predicted"].to_list()
    assert found["y_predicted"][:-1] == pytest.approx(expected, rel=1e-5)
    assert [bool(note) for note in found["noron_notes"]] == [False] * 7 + [True]
    assert f"'{floats[0]}'" in noron.to_sql(model, table="t", dialect="tsql")
