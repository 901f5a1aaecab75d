import json
import re
import sys
from pathlib import Path

import polars as pl
import pytest
import typer

import noron
from noron.cli import app

MANUAL = (Path(__file__).parents[2] / "docs" / "cli.md").read_text(encoding="utf-8")
COMMANDS = typer.main.get_command(app).commands


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_train_saves_the_model_that_python_would_under_an_unused_name(run, folder):
    Path("old.noron").write_text("mine")
    status, out, _ = run("train old.csv --target result")
    assert (status, out) == (0, f"{noron.load('m.noron')}\n\nSaved the model as old-2.noron\n")
    assert all(words in out for words in ("Neural network", "Linear model", "Always '", "Name: it holds names"))
    assert (contents(folder)["old.noron"], contents(folder)["old-2.noron"]) == (b"mine", contents(folder)["m.noron"])


def test_train_replaces_a_model_obeys_its_options_and_prints_json(run):
    line = "train old.csv --target Absences --task classification --ignore Major --seed 3 -o m.noron --json"
    result = json.loads(run(line, "--kind", "Shift=identifier").out)
    assert list(result) == ["model", "rows", "scores", "cautions", "method", "used", "left_out", "notes"]
    assert result["scores"][0]["network"]["task"] == "classification"
    assert result["left_out"].keys() >= {"Major", "Shift"}
    assert noron.load(result["model"]).description.seed == 3


def test_predict_gives_the_same_answers_in_every_form(run):
    expected = noron.load("m.noron").predict("new.csv")
    printed = run("predict m.noron new.csv").out
    for given, line in zip(Path("new.csv").read_text("utf-8").splitlines(), printed.splitlines(), strict=True):
        assert line.startswith(given + ",")
    assert json.loads(run("predict m.noron new.csv --json").out) == expected.to_dicts()
    assert run("predict m.noron new.csv -o p.csv")[:2] == (0, "")
    assert Path("p.csv").read_bytes() == printed.encode()
    receipt = json.loads(run("predict m.noron new.csv -o p.parquet --json").out)
    assert receipt == {"output": "p.parquet", "rows": 30, "rows_with_notes": expected["noron_notes"].count()}
    assert pl.read_parquet("p.parquet").equals(expected)


def test_predict_tells_of_skipped_rows_and_odd_cells(run):
    Path("odd.csv").write_text("Lớp 10A\n" + Path("old.csv").read_text("utf-8-sig").replace("Tối", "Đêm", 1), "utf-8")
    remarks = run("predict m.noron odd.csv").err
    assert "Skipped row 1" in remarks
    assert "Check 1 row with" in remarks


def test_a_cell_cannot_command_the_terminal(run, monkeypatch):
    Path("odd.csv").write_text(Path("old.csv").read_text("utf-8").replace("Tối", "\x1b[2J"), "utf-8")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    printed = run("predict m.noron odd.csv").out
    assert "\x1b" not in printed
    assert r"\x1b[2J" in printed


def test_evaluate_says_when_it_shows_the_held_out_scores(run):
    assert "This is the table that the model was trained on" in run("evaluate m.noron old.csv").out
    old, new = (json.loads(run(f"evaluate m.noron {name}.csv --json").out) for name in ("old", "new"))
    assert (old["held_out"], old["scores"][0]["rows"]) == (True, 40)
    assert (new["held_out"], new["scores"][0]["rows"]) == (False, 30)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train olde.csv --target Result -o m.noron", "Did you mean 'old.csv'"),
        ("train old.csv --target Resalt -o m.noron --json", "Did you mean 'Result'"),
        ("train empty.csv --target Result -o m.noron", "empty"),
        ("train old.csv --target Result -o old.csv --force", "own input"),
        ("train old.csv --target Result -o new.csv", "--force"),
        ("train old.csv --target Result -o a/m.noron", "no folder"),
        ("train old.csv --target Result --kind Shift", "--kind takes"),
        ("train m.noron --target Result", "Cannot read 'm.noron'"),
        ("predict new.csv m.noron", "not a noron model"),
        ("predict cut.noron new.csv -o old.csv --force", "cut short"),
        ("predict m.noron new.csv -o ./new.csv --force", "own input"),
        ("predict m.noron new.csv -o m.noron --force", "own input"),
        ("predict m.noron new.csv -o old.csv", "--force"),
        ("predict m.noron new.csv -o p.txt", "must end in"),
        ("predict m.noron photos.parquet --json", "JSON cannot hold column 'Photo'"),
        ("predict m.noron photos.parquet -o old.csv --force", "CSV cannot hold column 'Photo'"),
        ("evaluate n.noron new.csv", "Did you mean 'm.noron'"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(run, folder, line, message):
    Path("empty.csv").touch()
    Path("cut.noron").write_bytes(Path("m.noron").read_bytes()[:-100])
    pl.read_csv("new.csv").with_columns(Photo=pl.lit(b"\xff")).write_parquet("photos.parquet")
    before = contents(folder)
    status, out, err = run(line)
    assert (status, out) == (1, "")
    assert re.fullmatch(f"Error: .*{re.escape(message)}.*\n", err.removeprefix("Training...\n"))
    assert contents(folder) == before


@pytest.mark.parametrize("line", ["train old.csv", "train old.csv --target Result --task sort", "fit"])
def test_wrong_usage_has_status_2(run, line):
    assert run(line)[:2] == (2, "")


@pytest.mark.parametrize("line", ["--help", "digits --help"])
def test_the_list_of_commands_cuts_no_summary_short(run, line, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    commands = run(line).out.partition("Commands:")[2]
    assert "evaluate" in commands
    assert "..." not in commands


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_in_the_manual_and_has_plain_help(run, name):
    section = MANUAL.partition(f"\n## noron {name}\n")[2].partition("\n## ")[0]
    shared = MANUAL.partition("\n## Reading a table\n")[2].partition("\n## Which files")[0]
    assert section
    for option in COMMANDS[name].params:
        for flag in (flag for flag in option.opts if flag.startswith("-")):
            assert re.search(f"`{flag}[ `]", section + shared), flag
            assert option.help
    assert not re.search("[<{]", run(f"{name} --help").out)
