import json
import re
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import noron
from noron.tables.school_sheet import make_rows

MARKUP = "</script><i>'\"%{x}$a$"


class Page(HTMLParser):
    """A report's tags, the text that a reader sees, and its charts."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.charts, self.attributes = [], "", [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs
        self.charts += [json.loads(value) for name, value in attrs if name == "data-figure"]

    def handle_data(self, data):
        if self.lasttag not in ("script", "style"):
            self.text += data

    @property
    def chart_text(self):
        return json.dumps(self.charts, ensure_ascii=False)


@pytest.fixture(scope="module")
def old():
    rows = make_rows(120, seed=0)
    rows[3]["Absences"] = "in hospital"
    return pl.DataFrame(rows)


@pytest.fixture(scope="module")
def new():
    return pl.DataFrame(make_rows(80, seed=1, first_id=500))


@pytest.fixture(scope="module")
def model(old):
    return noron.train(old, "Result")


@pytest.fixture
def report(tmp_path):
    def report(model, data=None, **options):
        noron.write_report(model, tmp_path / "report.html", data, **options)
        return Page(tmp_path / "report.html")

    return report


def test_a_report_has_both_tables_scores_and_nothing_personal_or_remote(report, model, old, new):
    page = report(model, new)
    for scores in model.scores[0], model.evaluate(new).scores[0]:
        assert f"{scores.network.accuracy:.1%}" in page.text
        assert scores.verdict in page.text
    assert sum(chart["data"][0]["type"] == "heatmap" for chart in page.charts) == 2
    assert "1 cell held no number" in page.text
    assert not [word for word in ["hospital", *old["Name"], *new["Name"]] if word in page.text + page.chart_text]
    assert [value for name, value in page.attributes if name in ("src", "href")] == ["data:,"]


def test_a_table_unlike_training_and_a_failure_on_it_come_first(report, model, new):
    wrong = new.with_columns(pl.lit("Giỏi").alias("Result"), pl.lit(None).alias("Midterm mark"))
    top, usual = (report(model, table, force=True).text.split("It relies most on")[0] for table in (wrong, new))

    assert "Midterm mark is blank or unreadable in 100% of the rows" in top
    assert "did worse than expected" in top
    assert "predicted correctly" in top
    assert "given with this report" not in usual


def test_the_training_table_is_not_scored_again(report, model, old):
    page = report(model, old)
    assert "This is the table that the model was trained on." in page.text
    assert page.tags.count("table") == 2  # The scores from training, overall and by class.


def test_rows_are_listed_only_as_far_as_asked(report, model, new):
    page = report(model, new.drop("Result"), rows=2)
    assert [number in page.text for number in new["Student ID"][:3]] == [True, True, False]
    for label, count in model.predict(new)["Result_predicted"].value_counts().rows():
        assert f"{label} for {count} row" in page.text


def test_markup_in_names_and_values_stays_text(report, old):
    marked = old.select(
        pl.col("Midterm mark").alias(f"{MARKUP}1"),
        (MARKUP + pl.col("Shift")).alias(f"{MARKUP}2"),
        pl.col("Name").alias(f"{MARKUP}3"),
        (MARKUP + pl.col("Result")).alias(f"{MARKUP}4"),
        pl.col("Entry mark").alias(f"{MARKUP}5"),
    )
    page = report(noron.train(marked, [f"{MARKUP}4", f"{MARKUP}5"], hidden=2, epochs=3), marked, rows=3)
    assert page.tags.count("script") == 2
    assert all(f"{MARKUP}{ending}" in page.text for ending in ("1", "2", "3", "4", "5", "Khá"))
    assert "&#60;i&#62;" in page.chart_text
    assert set(re.findall(r"<[^>]*>|\$|\"%\{x\}", page.chart_text)) == {"<br>", "<extra>", "</extra>"}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"rows": 5}, "none was given"), ({"rows": -1}, "from 0 to 1,000"), ({"data": "absent.csv"}, "no file")],
)
def test_a_mistake_writes_nothing(model, tmp_path, options, message):
    with pytest.raises(noron.NoronError, match=message):
        noron.write_report(model, tmp_path / "report.html", **options)
    assert not list(tmp_path.iterdir())


def test_a_chart_with_nothing_to_show_is_left_out(report):
    page = report(noron.train(pl.DataFrame({"a": list("aaabbbcccddd"), "y": list("xxyyxyxyxyxz")}), "y"))
    assert all(chart["data"] for chart in page.charts)
    assert "How the prediction changes" not in page.text
    assert "misses most cases of" in page.text


def test_no_group_of_under_five_people_is_shown_however_many_rows_it_has(report):
    rng = np.random.default_rng(0)
    pupil = np.repeat(np.arange(60), 6)
    club = np.where(pupil < 4, "Fencing", np.where(pupil % 2, "Chess", "Choir"))
    result = np.where(pupil < 4, "Expelled", np.where(rng.random(360) < 0.2 + 0.6 * (pupil % 2), "Pass", "Fail"))
    frame = pl.DataFrame({"Student ID": [f"S{each:03}" for each in pupil], "Club": club, "Result": result})
    frame = frame.with_columns(Term=np.tile(np.arange(6), 60), Twins=np.where(pupil < 4, 77, pupil % 2))
    model = noron.train(frame, "Result")
    assert "Expelled" in str(model)
    assert "Fencing" in model.effect("Club")["value"]
    for data in None, frame.drop("Result"), frame.with_columns(pl.col("Term") + 0.5):
        page = report(model, data, force=True)
        assert not re.findall("Expelled|Fencing|Twins: 77", page.text + page.chart_text)
        assert "Chess" in page.chart_text
        assert {len(chart["data"][0]["z"]) for chart in page.charts if "z" in chart["data"][0]} == {2}
    assert "fewer than 5 people" in report(model, frame.head(4), force=True).text


def test_an_outcome_of_four_people_is_not_charted(report):
    page = report(noron.train(pl.DataFrame({"x": np.arange(12) ** 2, "y": ["Pass"] * 8 + ["Expelled"] * 4}), "y"))
    assert "Too few people are in some of the classes" in page.text
    assert "Expelled" not in page.text + page.chart_text


@pytest.mark.parametrize("is_numbered", [False, True])
def test_a_column_that_may_say_who_is_counted_by_and_none_of_its_values_named(report, is_numbered):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(15), 12)
    frame = pl.DataFrame(
        {
            "Hahmo": who + 1 if is_numbered else [f"Zq{'abcdefghijklmno'[each]}x" for each in who],
            "Year": np.tile(np.arange(2001, 2013), 15),
            "Club": np.where(who < 3, "Fencing", np.where(who % 2, "Chess", "Choir")),
            "Mark": rng.normal(0, 3, 15)[who] + rng.normal(size=180),
        }
    )
    model = noron.train(frame, "Mark")
    assert "Hahmo" in model.favors()["column"]

    page = report(model)
    assert not re.findall("Zq.x|Hahmo: [0-9][0-9.]*[ <]|Fencing", page.text + page.chart_text)
    assert "Club: Chess" in page.chart_text or "Club: Choir" in page.chart_text
