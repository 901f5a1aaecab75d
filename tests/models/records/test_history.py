from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import noron
from noron.errors import NoronError
from noron.models.records.calendar import Calendar
from noron.models.records.clock import Clock


def panel(count=80, terms=6, seed=0):
    """A signal in one term lowers the mark in the next."""
    random = np.random.default_rng(seed)
    signal = random.gamma(1, 1, (count, terms))
    marks = random.normal(6, 1, (count, 1)) - np.roll(signal > 1.5, 1, axis=1) + random.normal(0, 0.2, signal.shape)
    ids = np.repeat([f"S{seed}{number:03d}" for number in range(count)], terms)
    columns = {"Student": ids, "Term": np.tile(np.arange(1, terms + 1), count)}
    return pl.DataFrame(columns | {"Absences": signal.ravel().round(1), "Mark": marks.ravel().round(2)})


def with_one_term(rows, label):
    terms = [f"HK{half} {year}-{year + 1}" for year in (2022, 2023, 2024) for half in (1, 2)]
    return rows.with_columns(Term=pl.Series(terms * 80).scatter(3, label))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    noron.train(panel(200), "Mark", ahead=2).save(path := tmp_path_factory.mktemp("history") / "model.noron")
    return noron.load(path)


def test_each_group_gets_a_row_for_each_step_and_they_beat_the_last_value(model):
    whole = panel(100, seed=1)

    found = model.predict(whole.filter(pl.col("Term") <= 4).sample(fraction=1, shuffle=True, seed=0))

    assert found.columns == ["Student", "noron_step", "Term", "Mark_predicted", "Mark_low", "Mark_high", "noron_notes"]
    assert found["noron_step", "Term"].rows() == [(1, 5), (2, 6)] * 100
    first = found.filter(noron_step=1).join(whole, on=["Student", "Term"]).sort("Student")
    assert (first["Mark_predicted"] - first["Mark"]).std() < 0.6 * (whole.filter(Term=4)["Mark"] - first["Mark"]).std()
    assert first["Mark"].is_between(first["Mark_low"], first["Mark_high"]).mean() > 0.8


def test_the_steps_are_scored_on_the_latest_period_beside_the_last_value(model):
    marks = panel(200)["Mark"].to_numpy().reshape(200, 6)

    steps = model.to_dict()["steps"]

    for step in steps:
        latest = step["rows"] // 200
        naive = marks[:, -latest:] - marks[:, -latest - step["step"] : -step["step"]]
        assert step["last"] == pytest.approx(np.sqrt(np.mean(naive**2)))
        assert step["network"] < step["last"]
    assert [step["step"] for step in steps] == [1, 2]
    assert "the same as last time" in repr(model)
    assert model.description.cautions == []


def test_the_intervals_cover_after_one_term_as_after_many():
    """One noisy mark tells little of a student's level, and eight tell much."""

    def noisy(count, seed):
        random = np.random.default_rng(seed)
        marks = random.normal(6, 2, (count, 1)) + random.normal(0, 1, (count, 9))
        return panel(count, 9, seed).drop("Absences").with_columns(Mark=marks.ravel().round(2))

    model, new = noron.train(noisy(500, 0), "Mark", ahead=1), noisy(900, 1)

    for seen in 1, 8:
        found = model.predict(new.filter(pl.col("Term") <= seen)).join(new, on=["Student", "Term"])
        assert 0.85 < found["Mark"].is_between(found["Mark_low"], found["Mark_high"]).mean() < 0.96


def test_a_longer_history_than_any_in_training_is_not_odd(model):
    assert model.predict(panel(100, terms=9, seed=2))["noron_notes"].count() < 20


def test_derived_columns_are_what_their_names_say(model):
    history = panel(5, seed=3).filter((pl.col("Term") != 3) | (pl.col("Student") != "S3001"))
    mark = pl.col("Mark")
    expected = history.group_by("Student", maintain_order=True).agg(
        mark.last().alias("Mark, last term"),
        mark.shift(1).last().alias("Mark, the term before last"),
        mark.diff().last().alias("latest change in Mark"),
        mark.min().alias("lowest Mark so far"),
        mark.ewm_mean(alpha=0.4).last().alias("recent level of Mark"),
        mark.std(ddof=0).alias("ups and downs of Mark"),
        pl.col("Absences").mean().alias("mean of Absences so far"),
        pl.len().alias("terms so far"),
    )

    found = model.assemble(history).filter(noron_step=1)

    np.testing.assert_allclose(found[expected.columns[1:]], expected.drop("Student"), atol=1e-6)


@pytest.fixture(scope="module")
def with_events():
    return noron.train(panel(60), "Mark", ahead=2, related=events_of(panel(60), 0))


def events_of(history, seed):
    events = history.select("Student", "Term").sample(fraction=2, with_replacement=True, seed=seed)
    return events.with_columns(Minutes=np.random.default_rng(seed).gamma(2, 10, events.height).round())


@pytest.mark.parametrize("seed", range(6))
def test_changing_later_rows_moves_no_prediction(with_events, seed):
    random, history = np.random.default_rng(seed), panel(15, seed=seed).sample(fraction=0.85, shuffle=True, seed=seed)
    events, period = events_of(history, seed), int(random.integers(3, 6))

    def up_to_the_period(history, events):
        rows = with_events.assemble(history, related=events, answered=True).filter(pl.col("Term") <= period)
        return with_events.predict(rows.drop("Mark").sort("Student", "Term", "noron_step"))

    def changed(table, *names):
        is_later = pl.col("Term") >= period
        table = table.with_columns(pl.when(is_later).then(pl.col(name) * 3 + 1).otherwise(name) for name in names)
        return table.filter((pl.col("Term") <= period) | (random.random(table.height) < 0.7))

    before = up_to_the_period(history, events)
    assert before.height > 10
    assert before.equals(up_to_the_period(changed(history, "Mark", "Absences"), changed(events, "Minutes")))


def test_classes_are_predicted_and_rows_of_a_period_are_summed_up():
    history = panel(100).with_columns(
        Result=pl.when(pl.col("Mark") < 5.5).then(pl.lit("Fail")).otherwise(pl.lit("Pass"))
    )
    doubled = pl.concat([history, history, history.with_columns(Result=pl.lit("Pass"))])

    model = noron.train(doubled, "Result", ahead=1, group="Student", time="Term")

    found = model.assemble(doubled)
    assert found["Result, last term"].equals(history.filter(Term=6)["Result"], check_names=False)
    assert model.description.steps[0].network > model.description.steps[0].last
    assert any(note.code == "history.summarised" for note in model.description.notes)


def test_uneven_terms_predict_each_student_s_own_next_one():
    history = panel(150).with_columns(Term=20201 + 10 * (pl.col("Term") // 3) + pl.col("Term") % 3)
    history = history.sample(fraction=0.6, seed=0)

    model = noron.train(history, "Mark", ahead=1)

    assert model.description.rows == history.height - history["Student"].n_unique()
    assert "Term" not in model.predict(history).columns


def test_what_is_known_ahead_is_taken_from_the_rows_to_come():
    history = panel(100).with_columns(Load=np.random.default_rng(0).integers(1, 5, 600))
    history = history.with_columns(Mark=pl.col("Mark") - pl.col("Load"))
    model = noron.train(history, "Mark", ahead=1, known="Load")

    found = model.predict(history.with_columns(pl.when(pl.col("Term") < 6).then("Mark")))

    assert (found["Mark_predicted"] - history.filter(Term=6)["Mark"]).std() < 0.6
    with pytest.raises(NoronError, match="needs 'Load' for the periods ahead"):
        model.predict(history)


def test_a_roster_says_whom_to_predict_and_by_what_name():
    marks = panel(60)
    roster = pl.DataFrame({"Student": ["S0005", "S9999", "S0002"], "Name": ["Lê An", "Võ Hà", "Đỗ Lan"]})
    model = noron.train(roster, "Mark", related=marks, ahead=1)

    found = model.predict(roster, related=marks)

    assert found["Student", "Name", "Term"].rows() == [(*row, 7) for row in roster.rows()]
    assert found["Mark_predicted"].null_count() == 0


def test_a_year_and_a_term_in_two_columns_are_one_time():
    history = panel().with_columns(Year=2020 + (pl.col("Term") + 1) // 2, Term=2 - pl.col("Term") % 2)

    for time in None, "Term":
        model = noron.train(history, "Mark", ahead=1, time=time)
        assert model.description.rows == 80 * 5
        assert model.predict(history)["Term"].unique().to_list() == ["2024 1"]


@pytest.mark.parametrize(
    ("times", "season", "following"),
    [
        ([1, 2, 3], 1, [4, 5]),
        ([1990, 1995, 2000], 1, [2005, 2010]),
        ([20231, 20232, 20241], 2, [20242, 20251]),
        ([*range(202301, 202313)], 12, [202401, 202402]),
        (["Term 8", "Term 9"], 1, ["Term 10", "Term 11"]),
        (["HK1 2023-2024", "HK2 2023-2024"], 2, ["HK1 2024-2025", "HK2 2024-2025"]),
        (["2023-24 T1", "2023-24 T2", "2024-25 T1"], 2, ["2024-25 T2", "2025-26 T1"]),
        (["Fall 2023", "Spring 2024", "Fall 2024"], 2, ["Spring 2025", "Fall 2025"]),
        ([date(2023, 11, 30), date(2023, 12, 31), date(2024, 1, 31)], 12, [date(2024, 2, 29), date(2024, 3, 31)]),
        ([date(2023, month, 1) for month in (1, 4, 7)], 4, [date(2023, 10, 1), date(2024, 1, 1)]),
        ([date(2024, 1, day) for day in range(1, 20) if (day - 1) % 7 < 5], 5, [date(2024, 1, 22), date(2024, 1, 23)]),
        (
            [datetime(2024, 1, 1, 20) + timedelta(hours=n) for n in range(3)],
            24,
            [datetime(2024, 1, 1, 23), datetime(2024, 1, 2)],
        ),
    ],
)
def test_a_calendar_is_continued(times, season, following):
    table = noron.read_table(pl.DataFrame({"When": times * 3}))
    column = Clock.of(table, "When").read(table)

    calendar = Calendar.of(column)

    counts = calendar.count(column)[: len(times)]
    assert (calendar.season, counts.diff().drop_nulls().unique().to_list()) == (season, [1])
    assert calendar.times(counts[-1] + pl.Series([1.0, 2.0]), column).to_list() == following


@pytest.mark.parametrize(
    ("change", "options", "code"),
    [
        (lambda rows: rows.filter(Term=1), {"time": "Term", "group": "Student"}, "history.one-period"),
        (lambda rows: rows.filter(Term=1), {}, "history.one-period"),
        (lambda rows: rows.with_columns(Term=pl.Series(["Mid", "End", "Resit"] * 160)), {}, "records.no-order"),
        (lambda rows: with_one_term(rows, "HK 2 2023-2024"), {}, "records.same-time"),
        (lambda rows: with_one_term(rows, "HK2 2023-24"), {}, "records.same-time"),
        (lambda rows: rows.gather_every(7), {"time": "Term", "group": "Student"}, "history.too-short"),
        (lambda rows: rows.head(12), {"time": "Term", "group": "Student"}, "history.too-few"),
        (lambda rows: rows, {"ahead": 6}, "history.too-far"),
        (lambda rows: rows.drop("Term"), {}, "history.no-time"),
        (
            lambda rows: rows.with_columns(Term=pl.Series(["Mid", "End", "Resit"] * 160)),
            {"time": "Term"},
            "records.no-order",
        ),
        (lambda rows: rows, {"known": "Mark"}, "history.bad-known"),
        (lambda rows: rows, {"ahead": 0}, "options.not-allowed"),
        (lambda rows: rows, {"ahead": None, "known": "Absences"}, "history.known-alone"),
    ],
)
def test_a_history_that_cannot_serve_is_refused(change, options, code):
    with pytest.raises(NoronError) as caught:
        noron.train(change(panel()), "Mark", **{"ahead": 1} | options)

    assert caught.value.message.code == code


def test_plain_training_on_a_panel_suggests_looking_ahead():
    assert "train with --ahead 1" in " ".join(noron.train(panel(40), "Mark").description.notes)


def test_an_export_takes_the_finished_table(model, tmp_path):
    import sqlite3

    history = panel(10, seed=4)
    noron.write_table(model.assemble(history), path := tmp_path / "finished.db", into="finished")
    database = sqlite3.connect(path)
    cursor = database.execute(noron.to_sql(model, dialect="sqlite", table="finished"))
    place = [column[0] for column in cursor.description].index("Mark_predicted")
    exported = [row[place] for row in cursor]
    database.close()

    np.testing.assert_allclose(exported, model.predict(history)["Mark_predicted"], atol=1e-5)


def test_a_fact_that_was_filled_in_afterwards_is_left_out():
    marks = panel(240)
    last, level = pl.col("Mark").last(), pl.col("Mark").median()
    facts = marks.group_by("Student").agg(
        Average=pl.col("Mark").mean(), Passed=last > 5.5, Entry=level.round(), Shoe=pl.len()
    )
    facts = facts.sort("Student").with_columns(
        Entry=pl.col("Entry") + np.random.default_rng(0).normal(0, 1, 240),
        Shoe=np.random.default_rng(1).integers(36, 45, 240),
    )

    for model in (
        noron.train(facts, "Mark", related=marks, ahead=1),
        noron.train(marks.join(facts, on="Student"), "Mark", ahead=1),
    ):
        reasons = model.description.left_out
        assert {name for name in reasons if reasons[name].code == "history.hindsight"} == {"Average", "Passed"}
    assert "Average" in noron.train(facts, "Mark", related=marks, ahead=1, known="Average").description.columns


def test_a_column_of_the_next_answer_is_left_out():
    rows = panel().with_columns(Next=pl.col("Mark").shift(-1).over("Student"))

    known = noron.train(rows, "Mark", ahead=1).description

    assert known.left_out["Next"].code == "history.copy-of-next"
    assert not any("Next" in name for name in known.columns)
    assert "Absences, last term" in known.columns


def test_two_periods_are_scored_on_other_groups():
    model = noron.train(panel(terms=2), "Mark", ahead=1)

    assert (model.description.split.code, model.scores[0].rows) == ("split.groups", 80)
    assert model.predict(panel(terms=2))["Mark_predicted"].count() == 80


def test_a_list_has_each_group_once_with_its_likeliest_step(model):
    history = panel(30, seed=3)
    every = model.predict(history, outcome="lowest")

    found = model.predict(history, outcome="lowest", top=10)

    lowest = every.sort("Mark_predicted").unique("Student", keep="first", maintain_order=True).head(10)
    assert found["Student", "noron_step"].rows() == lowest["Student", "noron_step"].rows()
    assert found["Mark_rank_lowest"].to_list() == [*range(1, 11)]


@pytest.mark.parametrize("ignore", [[], ["Sex"]])
@pytest.mark.parametrize("has_roster", [False, True])
def test_the_held_out_file_is_scored_by_a_column(ignore, has_roster, tmp_path):
    rows = panel().with_columns(Sex=pl.Series(["F", "M"] * 40).gather(np.arange(480) // 6))
    main, related = (rows["Student", "Sex"][::6], [rows.drop("Sex")]) if has_roster else (rows, None)
    path = tmp_path / "held-out.csv"
    model = noron.train(main, "Mark", related=related, ahead=1, ignore=ignore, held_out=path)

    evaluation = model.evaluate(path, by="Sex")

    scored = pl.read_csv(path).filter("noron_scored", Sex="F")
    assert evaluation.scores == model.scores
    assert any("Sex" in name for name in model.description.columns) != bool(ignore)
    assert model.predict(main.drop(ignore), related=related).height == 80
    assert f"{((scored['Mark'] - scored['Mark_predicted']) ** 2).mean() ** 0.5:.3f}" in repr(evaluation)


def test_the_mean_that_is_named_is_the_one_that_was_scored(tmp_path):
    rows = panel().with_columns(pl.col("Mark") + pl.col("Term"))
    model = noron.train(rows, "Mark", ahead=1)
    mean = rows.filter(pl.col("Term").is_between(2, 5))["Mark"].mean()

    noron.write_report(model, path := tmp_path / "report.html")

    page = path.read_text(encoding="utf-8")
    assert model.scores[0].trivial.rmse == pytest.approx(((rows.filter(Term=6)["Mark"] - mean) ** 2).mean() ** 0.5)
    assert f"Always the mean, {mean:.2f}" in repr(model)
    assert f"answering the mean, {mean:.2f}" in page
    assert "the same as last time" in page
    assert f"<td>{model.description.steps[0].last:.3f}</td>" in page


def test_months_that_a_spreadsheet_left_as_serial_numbers_are_dates():
    months = [date(2024, month, 1) for month in range(1, 7)]
    serials = [(each - date(1899, 12, 30)).days for each in months]
    table = noron.read_table(pl.DataFrame({"Month": serials, "Term": [20231, 20232, 20241, 20242, 20251, 20252]}))

    assert table.column("Month").values.cast(pl.Int32).cast(pl.Date).to_list() == months
    assert table.column("Term").kind != "date"
