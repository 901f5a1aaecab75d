import json

import polars as pl
import pytest

import noron


def test_explain_prints_what_python_returns(run):
    model = noron.load("m.noron")
    result = json.loads(run("explain m.noron --json --outcome khá --against Yếu --given Absences=3").out)
    assert (result["target"], result["a"], result["b"]) == ("Result", "Khá", "Yếu")
    assert result["importance"] == model.importance().to_dicts()
    assert result["favors"] == model.favors("Khá", "Yếu", {"Absences": 3}).to_dicts()
    status, out, _ = run("explain m.noron --top 2")
    assert status == 0
    assert out.splitlines()[1].strip().startswith(model.importance()["column"][0])
    assert f"and {model.favors().height - 2} weaker values" in out


def test_explain_prints_an_effect(run):
    effect = noron.load("m.noron").effect("Shift")
    assert json.loads(run("explain m.noron --effect Shift --json").out)["effect"] == effect.to_dicts()
    value, *numbers = effect.row(0)
    assert run("explain m.noron --effect Shift").out.splitlines()[2].split() == [value, *(f"{n:.1%}" for n in numbers)]


def test_each_rows_printed_contributions_add_up(run):
    first, *others = json.loads(run("explain m.noron new.csv --json").out)["rows"]
    assert len(others) == 29
    assert first["baseline"] + sum(first["contributions"].values()) == pytest.approx(first["prediction"])
    heading, *lines = run("explain m.noron new.csv --top 2").out.split("\n\n")[0].splitlines()
    assert heading == f"Row {first['row']}, the chance that Result is {first['outcome']}:"
    *parts, total = (float(line.split()[-1].rstrip("%")) for line in lines[:5])
    assert sum(parts) == pytest.approx(total, abs=0.25)


def test_predict_adds_reasons_before_the_notes(run):
    assert run("predict m.noron new.csv --reasons -o out.parquet").status == 0
    written = pl.read_parquet("out.parquet")
    assert written.columns[-2:] == ["Result_reasons", "noron_notes"]
    assert written.equals(noron.load("m.noron").predict("new.csv", reasons=True))


def test_markup_and_formulas_stay_text_for_every_target(run):
    marked = {"=[b]x[/b]": ["<i>a=1</i>", "\x9b31m{b}"] * 20, "n": [*range(5)] * 8}
    frame = pl.DataFrame(marked | {"y": ["[red]u", "v"] * 20, "z": [0.5, 3.5, 1.0, 4.0] * 10})
    frame.write_parquet("odd.parquet")
    noron.train(frame, ["y", "z"], hidden=0).save("odd.noron")
    for line in "explain odd.noron", "explain odd.noron odd.parquet", "explain odd.noron --effect =[b]x[/b]":
        out = run(line).out
        assert all(text in out for text in ("=[b]x[/b]", "<i>a=1</i>", r"\x9b31m{b}", "[red]u"))
        assert "\x9b" not in out
    results = map(json.loads, run("explain odd.noron --json --given =[b]x[/b]=<i>a=1</i>").out.splitlines())
    assert [(each["target"], each["given"]) for each in results] == [
        (name, {"=[b]x[/b]": "<i>a=1</i>"}) for name in "yz"
    ]
    run("predict odd.noron odd.parquet --reasons -o odd.csv")
    assert pl.read_csv("odd.csv")["y_reasons"].str.starts_with("'=[b]x[/b] = ").all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--effect Absense", "Did you mean 'Absences'?"),
        ("--effect Name", "does not use 'Name': it holds names"),
        ("--outcome Gioi", "Did you mean 'Giỏi'?"),
        ("--given Shift", "such as 'Shift=Evening'"),
        ("new.csv --given Absences=1", "Leave out DATA"),
        ("new.csv --effect Shift", "neither DATA"),
        ("--separator tab", "need DATA"),
    ],
)
def test_a_mistake_is_one_message(run, options, words):
    status, out, err = run(f"explain m.noron {options}")
    assert (status, out) == (1, "")
    assert words in err
