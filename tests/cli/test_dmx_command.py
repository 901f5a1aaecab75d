import io
import json
import re
import sys
from pathlib import Path

import polars as pl
import pytest

import noron
from noron.cli.result_text import write_result

FILL = (
    "CREATE MINING STRUCTURE s (Tên TEXT KEY)\nGO\nINSERT INTO s (Tên) (SELECT 'Đào' AS a)\nGO\nSELECT * FROM s.CASES"
)


def test_the_manuals_example_lists_those_at_risk(run):
    absences = pl.Series([number * 7 % 40 for number in range(120)])
    students = pl.DataFrame({"id": range(120), "name": "x", "shift": "Day", "absences": absences, "entry": 5.0})
    noron.write_table(students.head(40), "school.db", into="intake")
    results = (absences > 20).replace_strict({True: "Fail", False: "Pass"})
    noron.write_table(students.with_columns(result=results), "school.db", into="students")
    manual = (Path(__file__).parents[2] / "docs/dmx.md").read_text("utf-8")
    script, commands = re.search(r"```sql\n(.*?)```\s*```sh\n(.*?)```", manual, re.DOTALL).groups()
    Path("risk.dmx").write_text(script)
    listing, explaining = (command.removeprefix("noron ") for command in commands.splitlines())
    at_risk = json.loads(run(listing, "--json").out)
    assert len(at_risk) == 10
    assert all(student["absences"] > 20 and student["Risk"] > 0.5 for student in at_risk)
    assert "Absences" in run(explaining).out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_runs_as_windows_saves_it(run, encoding):
    Path("s.dmx").write_text(FILL, encoding, newline="\r\n")
    assert run("dmx s.dmx --store st --json").out == '[{"Tên":"Đào"}]\n'


def test_a_mistake_on_standard_input_is_one_message(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\nSELECT a FROM m")))
    status, out, err = run("dmx --store st")
    assert (status, out) == (1, "")
    assert err.startswith("Error: Line 2, column 15: There is no mining model")
    assert not Path("st").exists()


@pytest.mark.parametrize("source", ["postgresql://me:hunter2@127.0.0.1/db", "postgresql://me:hunter2@127.0.0.1/db?a=b"])
def test_a_source_without_a_name_is_refused_unquoted(run, source):
    status, _, err = run("dmx s.dmx --store st --source", source)
    assert status == 1
    assert "--source takes a name" in err
    assert "hunter2" not in err


def test_the_prompt_survives_mistakes_and_ctrl_c(run, monkeypatch, folder):
    lines = iter(["nonsense;", "SELECT", None, *FILL.splitlines(), ";", "exit"])

    def typed(prompt=""):
        if (line := next(lines)) is None:
            raise KeyboardInterrupt
        return line

    monkeypatch.setattr("builtins.input", typed)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("platformdirs.user_state_path", lambda name: folder)
    status, out, err = run("dmx --store st")
    assert (status, out) == (0, "Tên\n---\nĐào\n(1 row)\n\n")
    assert "Expected a statement" in err
    assert "Stopped." in err


def test_a_table_in_a_cell_gets_a_line_for_each_row():
    frame = pl.DataFrame({"a": ["x\x1b", None], "h": [[{"p": 0.123456789}, {"p": 2.0}], []]})
    write_result(frame, text := io.BytesIO())
    assert [line.rstrip() for line in text.getvalue().decode().strip().splitlines()] == [
        "a           h.p",
        "-----  --------",
        "x\\x1b  0.123457",
        "            2.0",
        "NULL",
        "(2 rows)",
    ]
