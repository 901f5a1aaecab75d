import polars as pl
import pytest
from typer.testing import CliRunner

from noron import FileError
from noron.cli import app
from noron.tables.school_sheet import make_rows

FILES = ["a.csv", "b.csv"]


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def _trained(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(FILES):
        pl.DataFrame(make_rows(40, seed=seed, first_id=100 * seed)).write_csv(name)
    assert "from 80 rows" in run("train", *FILES, "--target", "Result", "--hidden", "2", "--epochs", "2")


def test_predictions_name_each_rows_file():
    predicted = pl.read_csv(run("predict", "a.noron", *FILES).encode())

    assert predicted["noron_source"].to_list() == ["a.csv"] * 40 + ["b.csv"] * 40


@pytest.mark.parametrize(
    "command",
    ["predict a.noron", "report a.noron", "cluster", "train --target Result", "tune --target Result"],
)
def test_no_command_writes_over_its_second_input(command):
    with pytest.raises(FileError, match="own input"):
        run(*command.split(), *FILES, "-o", "b.csv", "--force")
