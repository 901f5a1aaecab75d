import json
import subprocess
import sys
from pathlib import Path

import pytest

from noron.lessons import LESSONS

MANUAL = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text(encoding="utf-8")


def test_the_list_and_the_manual_name_every_lesson(run):
    listed = json.loads(run("lesson --json").out)

    assert {entry["name"]: entry["title"] for entry in listed} == LESSONS
    assert all(name in run("lesson").out and f"`{name}`" in MANUAL for name in LESSONS)


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_prints_the_steps_asked_for_within_the_terminals_width(run, name):
    status, out, _ = run(f"lesson {name} --steps 2")

    assert (status, out.count("\nStep ")) == (0, 2)
    assert "That was 2 of" in out
    assert max(map(len, out.splitlines())) <= 100


def test_the_step_in_the_manual_is_the_one_printed(run):
    assert (
        MANUAL.partition("```\nStep 1")[2].partition("```")[0] in run("lesson iris-perceptron").out.split("Step 1")[1]
    )
    assert "```\nStep 1: epoch 1" in MANUAL


def test_the_tiles_are_drawn_on_log_axes_on_either_side_of_the_boundary(run):
    lines = run("lesson tile-perceptron").out.splitlines()
    rows = [line[9:] for line in lines if line[8:9] in ("┤", "│")]

    assert ["0.001", "0.01", "0.1", "1", "10"] in [line.split() for line in lines]
    assert (sum(row.count("0") for row in rows), sum(row.count("1") for row in rows)) == (5, 5)
    for row in filter(lambda row: "·" in row, rows):
        assert "1" not in row[: row.rindex("·")]
        assert "0" not in row[row.index("·") :]


@pytest.mark.parametrize("name", ["adaline", "curve-fit", "kohonen", "hopfield"])
def test_json_has_the_steps_asked_for_and_the_last(run, name):
    opening, whole = (json.loads(run(f"lesson {name} --json --steps {count}").out)["run"] for count in (1, 9999))

    assert opening["steps"] == whole["steps"][:1]
    assert (opening["step_count"], opening["last_step"]) == (len(whole["steps"]), whole["steps"][-1])


def test_a_misspelt_lesson_gets_a_suggestion(run):
    assert run("lesson hopfeld") == (1, "", "Error: There is no lesson 'hopfeld'. Did you mean 'hopfield'?\n")


def test_a_lesson_loads_no_scikit_learn():
    code = "import sys, noron.lessons; noron.lessons.run_lesson('adaline'); sys.exit('sklearn' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
