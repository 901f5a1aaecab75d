import json

import onnx

import noron

TO_SQL = "export m.noron --to sql --dialect mysql --table intake"


def test_the_query_is_printed_or_written_and_replaces_a_file_only_by_force(run, folder):
    sql = noron.to_sql(noron.load("m.noron"), table="intake", dialect="mysql")

    assert run(TO_SQL) == (0, sql, "")
    assert json.loads(run(f"{TO_SQL} --json").out)["sql"] == sql
    assert "--force" in run(f"{TO_SQL} -o new.csv").err
    assert json.loads(run(f"{TO_SQL} -o new.csv --force --json").out)["output"] == "new.csv"
    assert (folder / "new.csv").read_text(encoding="utf-8") == sql
    assert "own input" in run(f"{TO_SQL} -o m.noron --force").err


def test_onnx_has_an_input_for_each_column(run):
    assert run("export m.noron --to onnx -o m.onnx").status == 0
    assert [each.name for each in onnx.load("m.onnx").graph.input] == noron.load("m.noron").description.columns


def test_a_missing_option_is_named(run):
    assert "-o" in run("export m.noron --to onnx").err
    assert "--table" in run("export m.noron --to sql --dialect sqlite").err
    assert run("export m.noron --to sql --dialect oracle --table t").status == 2


def test_code_and_equations_are_printed_or_written_with_their_own_options(run, folder):
    model = noron.train("old.csv", "Result", hidden=2, epochs=5)
    model.save("s.noron")

    assert run("export s.noron --to python") == (0, noron.to_python(model), "")
    assert json.loads(run("export s.noron --to c --name net --json").out)["c"] == noron.to_c(model, name="net")
    assert run("export s.noron --to formula --gaps").out == noron.to_formula(model, gaps=True)
    assert run("export s.noron --to formula -o s.tex").status == 0
    assert (folder / "s.tex").read_text(encoding="utf-8") == noron.to_formula(model, latex=True)
    assert "Only --to formula takes --latex" in run("export s.noron --to c --latex").err


def test_text_columns_are_an_option_of_sql_alone(run):
    sql = noron.to_sql(noron.load("m.noron"), table="t", text_columns=True)
    assert run("export m.noron --to sql --dialect sqlite --table t --text-columns").out == sql
    assert "--text-columns" in run("export m.noron --to onnx -o t.onnx --text-columns").err
