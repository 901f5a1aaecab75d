import sqlite3

import numpy as np
import polars as pl
import pytest

import noron
from noron.errors import NoronError
from noron.models.records.planning import TrainingRequest, find_records
from noron.models.records.sources import open_records

SUBJECTS = ["Maths", "Art", "History"]


def school(count=40, terms=3, seed=0):
    random = np.random.default_rng(seed)
    ids, ability = [f"S{number:03d}" for number in range(count)], random.normal(6, 1.5, count)
    students = pl.DataFrame(
        {
            "Student": ids,
            "Sex": random.choice(["F", "M"], count),
            "Final": (ability + random.normal(0, 0.3, count)).round(1),
        }
    )
    marks = [
        (student, term, subject, round(level + random.normal(0, 0.5), 1))
        for student, level in zip(ids, ability, strict=True)
        for term in range(1, terms + 1)
        for subject in SUBJECTS
    ]
    return students, pl.DataFrame(marks, ["Student", "Term", "Subject", "Mark"], orient="row")


def records(main, related, target="Final", *, on=(), time=None, ignore=()):
    asked = TrainingRequest([target], None, None, time, None, [*ignore], [*on], [], [])
    with open_records(main, related) as (table, others):
        return find_records(table, others, asked)


def finished(*arguments, **options):
    return records(*arguments, **options).table.cells


def test_predicting_with_another_class_s_table_is_refused():
    students, marks = school()
    model = noron.train(students, "Final", related=marks)

    with pytest.raises(NoronError, match="has none of the 40 values of 'Student'"):
        model.predict(students, related=marks.with_columns(pl.col("Student").str.replace("S", "T")))


def test_many_rows_a_key_are_summed_up_as_polars_would():
    students, marks = school()
    marks = marks.sample(fraction=0.8, shuffle=True, seed=1).filter(pl.col("Student") != "S007")
    mark = pl.col("Mark")
    expected = marks.group_by("Student").agg(
        pl.len().alias("count of table 1"),
        mark.mean().alias("mean of Mark"),
        mark.min().alias("lowest Mark"),
        mark.max().alias("highest Mark"),
        mark.filter(pl.col("Subject") == "Art").mean().alias("mean of Art"),
        mark.sort_by("Term").filter(pl.col("Subject").sort_by("Term") == "Maths").last().alias("Maths, last term"),
    )
    expected = students.join(expected, on="Student", how="left", maintain_order="left")

    found = records(students, [marks])

    assert found.table.cells["Student"].equals(students["Student"])
    for name in expected.columns[4:]:
        np.testing.assert_allclose(found.table.cells[name], expected[name])
    assert found.table.cells["count of table 1"].to_list() == expected["count of table 1"].fill_null(0).to_list()
    assert "Summed up the rows of table 1 by 'Student': it has 39 of the 40 keys." in found.table.notes


@pytest.mark.parametrize("seed", range(8))
def test_a_row_sees_only_what_came_before_it(seed):
    random = np.random.default_rng(seed)
    _, marks = school(12, 5, seed)
    marks = marks.sample(fraction=0.7, shuffle=True, seed=seed)
    results = marks.select("Student", "Term").unique(maintain_order=True)
    results = results.with_columns(Final=random.normal(size=results.height).round(2))

    found = finished(results, [marks], time="Term" if seed % 2 else None)

    for student, term, mean, most in found["Student", "Term", "mean of Mark so far", "highest Mark so far"].rows():
        earlier = marks.filter(pl.col("Term") < term, Student=student)["Mark"]
        assert (mean, most) == (pytest.approx(earlier.mean()), earlier.max())


def test_a_time_that_is_told_as_a_key_matches_the_same_period():
    _, marks = school()
    results = marks.group_by("Student", "Term", maintain_order=True).agg(Final=pl.col("Mark").mean())

    found = finished(results, [marks], on=["Student", "Term"])

    np.testing.assert_allclose(found["mean of Mark"], results["Final"])


@pytest.mark.parametrize(
    "rewritten",
    [
        pl.col("Student").str.zfill(8),
        pl.col("Student").cast(pl.Int64),
        pl.col("Student").cast(pl.Float64),
        pl.col("Student") + " ",
    ],
)
def test_a_key_matches_whatever_its_type_or_padding(rewritten):
    students, marks = (each.with_columns(pl.col("Student").str.replace("S", "7")) for each in school())

    assert finished(students, [marks.with_columns(rewritten)]).equals(finished(students, [marks]))


def test_a_key_is_found_or_told_under_another_heading():
    students, marks = school()
    expected = finished(students, [marks])
    renamed = marks.rename({"Student": "Mã HS"}).with_columns(pl.col("Mã HS").str.to_lowercase())

    assert finished(students, [renamed]).equals(expected)
    assert finished(students, [renamed], on=["Mã HS=Student"]).equals(expected)


def test_a_database_s_own_row_ids_are_not_taken_for_the_key(tmp_path):
    students, marks = (each.with_columns(pl.col("Student").str.slice(1).cast(pl.Int64) + 1) for each in school())
    noron.write_table(students.rename({"Student": "id"}), path := tmp_path / "school.db", into="students")
    noron.write_table(marks.rename({"Student": "student_id"}).with_row_index("id", 1), path, into="marks")

    model = noron.train(path, "Final", table="students", related="marks")
    with sqlite3.connect(path) as database:
        means = [mean for (mean,) in database.execute("SELECT AVG(Mark) FROM marks GROUP BY student_id")]
    database.close()

    np.testing.assert_allclose(model.assemble(path, table="students")["mean of Mark"], means)


def test_a_look_up_brings_the_rest_of_the_key():
    """A result names only its test, and the test names the course, which a student may have several of."""
    enrolments = pl.DataFrame(
        {"student_id": np.repeat(np.arange(30), 2), "Course": ["A", "B"] * 30, "Final": np.arange(60.0) % 7}
    )
    tests = pl.DataFrame({"test_id": [11, 12, 13, 14], "Course": [*"AABB"], "Weight": [1, 2, 3, 4]})
    results = pl.DataFrame(
        {"student_id": np.repeat(np.arange(30), 4), "test_id": [11, 12, 13, 14] * 30, "Score": np.arange(120) * 0.5}
    )

    for related in [results, tests], [tests, results]:
        found = finished(enrolments, related)
        np.testing.assert_allclose(found["mean of Score"], results["Score"].to_numpy().reshape(60, 2).mean(axis=1))


def test_a_later_event_and_a_later_date_are_hidden():
    _, marks = school(30, 4)
    terms = marks.group_by("Student", "Term", maintain_order=True).agg(Final=pl.col("Mark").mean())
    prizes = pl.DataFrame({"Student": ["S000", "S001"], "Term awarded": [2, 3], "Prize": ["Gold", "Silver"]})
    facts = terms.select("Student").unique(maintain_order=True).with_columns(Sex=pl.lit("F"))
    facts = facts.with_columns(pl.when(pl.col("Student") == "S000").then(3).alias("Term left"))

    first = finished(terms, [prizes, facts], time="Term").filter(Student="S000")

    assert first["Prize"].to_list() == [None, None, "Gold", "Gold"]
    assert first["Term left"].to_list() == [None, None, None, 3]
    assert first["Sex"].to_list() == ["F"] * 4


def test_a_copy_of_the_target_is_not_brought_in():
    students, _ = school()

    assert finished(students, [students.with_columns(Room=pl.lit(4))]).columns == [*students.columns, "Room"]


def test_events_with_no_time_beside_a_panel_are_a_caution():
    _, marks = school()
    terms = marks.group_by("Student", "Term", maintain_order=True).agg(Final=pl.col("Mark").mean())

    assert [each.code for each in records(terms, [marks.drop("Term")], time="Term").cautions] == ["related.no-time"]


@pytest.mark.parametrize(
    ("change", "options", "code"),
    [
        (lambda marks: marks.drop("Student"), {}, "related.no-key"),
        (lambda marks: marks.drop("Student").with_columns(Sex=pl.Series(["F", "M"] * 180)), {}, "related.weak-key"),
        (lambda marks: marks.with_columns(pl.col("Student").str.replace("S", "HS-")), {}, "related.no-match"),
        (lambda marks: marks, {"on": ["Pupil"]}, "related.no-such-key"),
    ],
)
def test_tables_that_cannot_be_related_are_refused(change, options, code):
    students, marks = school()

    with pytest.raises(NoronError) as caught:
        records(students, [change(marks)], **options)

    assert caught.value.message.code == code


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("school")
    for name, table in zip(("students", "marks"), school(120), strict=True):
        table.write_csv(folder / f"{name}.csv")
    noron.train(folder / "students.csv", "Final", related=[folder / "marks.csv"]).save(folder / "model.noron")
    return folder


def test_a_saved_model_repeats_the_assembly_for_new_students(trained):
    model, (students, marks) = noron.load(trained / "model.noron"), school(60, seed=5)

    found = model.predict(students.drop("Final"), related=marks.sample(fraction=1, shuffle=True, seed=0))

    assert found.columns[:3] == ["Student", "Sex", "Final_predicted"]
    assert np.sqrt(((found["Final_predicted"] - students["Final"]) ** 2).mean()) < 0.5
    from_finished = model.predict(model.assemble(students, related=marks))
    np.testing.assert_allclose(from_finished["Final_predicted"], found["Final_predicted"], atol=1e-5)


def test_a_related_file_is_found_beside_the_main_one_or_asked_for(trained):
    model, main = noron.load(trained / "model.noron"), trained / "students.csv"

    assert model.predict(main).equals(model.predict(main, related=trained / "marks.csv"))
    assert str(trained).encode() not in (trained / "model.noron").read_bytes()
    with pytest.raises(NoronError, match=r"needs a table like 'marks.csv'.*--related"):
        model.predict(pl.read_csv(main))
    with pytest.raises(NoronError, match="no column 'Mark'"):
        model.predict(main, related=school()[1].drop("Mark"))


def test_no_key_or_rare_label_is_kept(tmp_path):
    students, marks = school(60)
    marks = marks.with_columns(Subject=pl.when(Student="S003", Term=1).then(pl.lit("Harpsichord")).otherwise("Subject"))

    noron.train(students, "Final", related=marks).save(path := tmp_path / "model.noron")

    assert not any(word in path.read_bytes().lower() for word in (b"s003", b"harpsichord"))
