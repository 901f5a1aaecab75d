"""Synthetic panels and series, with no option given: who and when are found, and the score holds for new ones."""

import re

import numpy as np
import polars as pl
import pytest

import noron
from noron.dmx import DmxSession
from noron.models.records import find_roles
from noron.models.trend import Trend

LETTERS = np.array([*"abcdefghijklmnopqrstuvwxyz"])
IDS = {
    "Student ID": lambda number: f"S{number:04}",
    "Mã HS": lambda number: 20_310_000 + 7 * number,
    "Opiskelija": lambda number: f"OP-{number}",
    "nr": lambda number: 3 * number + 11,
    "k1": lambda number: number + 1,
}


def word(number):
    return "".join(LETTERS[[number % 26, number // 26 % 26, number // 676]]).title()


def panel(people, seed, *, heading="Student ID", first=0, terms=6):
    """Each student has a hidden ability, which their entry mark would give away to a network that had seen them."""
    random, numbers = np.random.default_rng(seed), np.repeat(np.arange(first, first + people), terms)

    def each(values):
        return np.repeat(values, terms)

    entry, absences = each(random.normal(6, 1.5, people).round(2)), random.poisson(4, len(numbers))
    mark = 0.3 * entry - 0.15 * absences + each(random.normal(0, 1.5, people)) + random.normal(0, 0.4, len(numbers))
    return pl.DataFrame(
        {
            heading: [*map(IDS[heading], numbers.tolist())],
            "Pupil": [f"Pupil {word(number)}" for number in numbers],
            "Contact": [f"09{number:08}" for number in numbers],
            "Term": np.tile(np.arange(1, terms + 1), people),
            "Entry": entry,
            "Absences": absences,
            "Mark": mark.round(2),
        }
    )


def roles_of(frame, target="Mark", **told):
    return find_roles(noron.read_table(frame), [target], **told)


@pytest.mark.parametrize("heading", IDS)
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_who_is_found_by_heading_look_or_what_stays_the_same(heading, is_shuffled):
    frame = panel(60, 0, heading=heading).drop("Pupil", "Contact")
    who = roles_of(frame.sample(fraction=1, shuffle=is_shuffled, seed=0)).who
    assert (who.name, who.is_sure) == (heading, True)


def test_the_score_is_for_new_students_and_no_alias_is_learned():
    model, new = noron.train(panel(200, 0), "Mark"), panel(1500, 1, first=200)

    low, high = model.scores[0].network.rmse_interval
    assert low < model.evaluate(new).scores[0].network.rmse < high
    assert model.description.columns == ["Term", "Entry", "Absences"]
    assert "set the group to none" in model.description.notes[0]


def test_ignoring_the_id_does_not_bring_back_the_flattering_score():
    frame = panel(120, 0).drop("Pupil", "Contact")
    ignored, overruled = (noron.train(frame, "Mark", ignore="Student ID", group=group) for group in (None, "none"))
    assert overruled.scores[0].network.rmse < ignored.scores[0].network.rmse
    assert "no row with its Student ID" in ignored.description.split


def pupils_in(heading, values, seed=0):
    random = np.random.default_rng(seed)
    school = np.sort(random.integers(len(values), size=1200))
    return pl.DataFrame(
        {
            heading: pl.Series(values).gather(school),
            "Region": pl.Series(["north", "south", "east"]).gather(school % 3),
            "Hours": (hours := random.normal(size=1200).round(2)),
            "Mark": hours + random.normal(0, 2, len(values))[school] + random.normal(0, 0.3, 1200),
        }
    )


@pytest.mark.parametrize("heading", ["School", "Mã trường", "Postcode", "Product ID"])
def test_a_category_of_many_values_stays_an_input(heading):
    assert roles_of(pupils_in(heading, [f"C{number:03}" for number in range(60)])).who is None


def test_where_it_cannot_tell_it_gives_both_scores_and_leads_with_the_lower():
    model = noron.train(pupils_in("Koulu", [word(number) for number in range(60)]), "Mark")

    assert "Koulu" in model.description.columns
    assert model.scores[0].network.rmse > 1.3
    assert "and for known ones RMSE 0." in model.description.cautions[0]


def test_measurements_namesakes_and_birth_dates_say_neither_who_nor_when():
    random = np.random.default_rng(0)
    age = np.sort(random.integers(18, 70, 600))
    frame = pl.DataFrame(
        {
            "No": np.arange(600),
            "First name": (names := pl.Series([word(number) for number in random.integers(80, size=600)])),
            "Sex": names < "M",
            "Ikä": age,
            "Band": age // 10,
            "Birth date": np.datetime64("2000-01-01") - age * 365,
            "Mark": random.normal(size=600),
        }
    )
    roles = roles_of(frame)
    assert roles.when is None
    assert roles.who is None or not roles.who.is_sure


def test_terms_in_roman_numerals_are_put_in_order():
    labels = [f"Học kỳ {term}, {year}" for year in (2029, 2030, 2031) for term in ("I", "II")]
    frame = panel(30, 0).with_columns(pl.col("Term").replace_strict(range(1, 7), labels))
    assert roles_of(frame).when.name == "Term"
    assert "Học kỳ II, 2031 on" in noron.train(frame, "Mark", time="Term").description.split


def monthly(months, seed, *, first=0, slope=2.0, noise=5.0):
    at, random = np.arange(first, first + months), np.random.default_rng([seed, first])
    sales = 100 + slope * at + 20 * np.sin(2 * np.pi * at / 12) + random.normal(0, noise, months)
    return pl.DataFrame({"Month": (np.datetime64("2010-01") + at).astype("datetime64[D]"), "Sales": sales})


def test_a_series_is_scored_on_its_latest_rows_only_if_they_are_harder():
    assert "those from Month 2018-01-01 on" in noron.train(monthly(120, 0), "Sales").description.split
    assert sum(noron.train(monthly(120, seed, slope=0), "Sales").scores[0].rows == 120 for seed in range(9)) >= 8
    assert noron.train(monthly(120, 0), "Sales", time="none").scores[0].rows == 120


def test_a_trend_is_carried_on_within_intervals_that_widen_and_a_range_that_holds(tmp_path):
    noron.train(monthly(120, 0), "Sales").save(tmp_path / "sales.noron")
    model = noron.load(tmp_path / "sales.noron")
    answers = model.predict(later := monthly(36, 0, first=120))

    low, high = model.scores[0].network.rmse_interval
    assert low < model.evaluate(later).scores[0].network.rmse < min(high, 7.5)
    assert answers["Sales"].is_between(answers["Sales_low"], answers["Sales_high"]).mean() > 0.85
    widths = answers["Sales_high"] - answers["Sales_low"]
    assert widths[-12:].mean() > 1.1 * widths[:12].mean()
    assert not model.description.cautions


def test_a_level_that_only_wanders_is_seldom_taken_for_a_trend_and_is_covered():
    covered, slopes, times = [], [], np.arange(180.0)
    for seed in range(200):
        walk = np.random.default_rng(seed).normal(size=180).cumsum()
        trend = Trend.of("t", times[:150], walk[:150], np.zeros(150), 149)
        misses = walk[150:] - trend.carried(np.zeros(30), times[150:])
        covered.append((np.abs(misses) < 1.645 + trend.margin(times[150:])).mean())
        slopes.append(trend.slope[0])
    assert np.mean(np.equal(slopes, 0)) > 0.7
    assert 0.85 < np.mean(covered) < 0.98


@pytest.mark.parametrize("told", [None, "Year"])
def test_a_panels_years_carry_a_trend_too(told):
    frame = panel(40, 0, terms=9).select(
        "Student ID", "Absences", Year=2010 + pl.col("Term"), Mark=2 * pl.col("Term") - pl.col("Absences")
    )
    model = noron.train(frame.filter(pl.col("Year") < 2018), "Mark", time=told)
    answers = model.predict(frame.filter(pl.col("Year") >= 2018))
    assert (answers["Mark"] - answers["Mark_predicted"]).abs().mean() < 0.7


def test_reasons_in_a_wide_table_add_up_to_a_prediction_with_its_trend():
    random = np.random.default_rng(0)
    frame = monthly(90, 0).hstack(pl.DataFrame(random.normal(size=(90, 50)).round(1)))
    model, row = noron.train(frame[:60], "Sales"), frame[-1:]
    assert model.explain(row)["prediction"][0] == pytest.approx(model.predict(row)["Sales_predicted"][0], rel=1e-4)


def test_tuning_sets_whole_students_aside_unasked():
    search = noron.tune(panel(40, 0), "Mark", trials=1)
    assert "as whole groups by Student ID" in search.model.description.split
    assert search.model.description.columns == ["Term", "Entry", "Absences"]


def test_dmx_holds_out_whole_students(tmp_path):
    panel(50, 0).select("Student ID", "Term", "Entry", "Mark").write_csv(path := tmp_path / "marks.csv")
    (tested,) = DmxSession(tmp_path / "store", sources={"marks": path}).execute(
        "CREATE MINING STRUCTURE s (id TEXT KEY, term LONG KEY, entry DOUBLE CONTINUOUS, mark DOUBLE CONTINUOUS) "
        "WITH HOLDOUT (30 PERCENT); INSERT INTO s (id, term, entry, mark) OPENQUERY(marks, 'SELECT * FROM marks'); "
        "SELECT id FROM s.CASES WHERE IsTestCase()"
    )
    assert (tested.height, tested["id"].n_unique()) == (90, 15)


def test_a_shuffled_and_uneven_panel_still_shows_who_and_when():
    frame = panel(80, 0, heading="k1").drop("Pupil", "Contact").sample(fraction=0.7, shuffle=True, seed=0)
    roles = roles_of(frame)
    assert (roles.who.name, roles.when.name) == ("k1", "Term")
    assert roles_of(frame.drop("Entry").rename({"k1": "Koodattu", "Term": "Kerta"})).who.name == "Koodattu"


def test_the_range_of_an_evaluation_counts_students_and_not_rows():
    model, new = noron.train(panel(60, 0), "Mark"), panel(60, 1, first=100)
    by_student, by_row = (
        np.ptp(model.evaluate(rows).scores[0].network.rmse_interval) for rows in (new, new.drop("Student ID"))
    )
    assert by_student > 1.7 * by_row


def test_a_few_odd_numbers_with_a_row_for_each_term_may_say_who():
    frame = panel(12, 0, heading="k1").select("Term", "Mark", Koodattu=300 + pl.col("k1") ** 2)
    assert roles_of(frame.sample(fraction=1, shuffle=True, seed=0)).who.name == "Koodattu"


def test_the_range_allows_for_new_values_even_if_those_held_out_were_easy():
    held = 0
    for seed in range(12):
        random, who = np.random.default_rng(seed), np.repeat(np.arange(40), 20)
        noise = np.exp(random.normal(0, 0.7, 40))[who] * random.normal(size=800)
        hours = random.normal(size=800)
        frame = pl.DataFrame({"Koulu": [*map(word, who)], "Region": who % 3, "Hours": hours, "Mark": hours + noise})
        model = noron.train(frame, "Mark")
        for_new = float(re.search(r"never seen the score is RMSE ([0-9.]+[0-9])", model.description.cautions[0])[1])
        if "not seen it" in model.description.split:
            held += 1
            assert model.scores[0].network.rmse_interval[1] > 1.15 * for_new
    assert held
