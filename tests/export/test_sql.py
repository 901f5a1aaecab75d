import polars as pl
import pytest
from engines import notes_of, worst_difference

import noron
from noron.models.declared import Declared, train_declared
from noron.models.recipes.microsoft import Microsoft


def check(database, model, frame, **options):
    found = database.score(model, frame, **options)
    assert worst_difference(model, frame, found) < 1e-5
    return found


def test_the_committee_answers_as_predict_does_row_for_row(database, committee, intake):
    found = check(database, committee, intake)

    assert list(found) == committee.predict(intake).columns
    assert found["id"] == intake["id"].to_list()
    assert notes_of(found) == committee.predict(intake)["noron_notes"].to_list()
    assert "'Huế' was never seen" in found["noron_notes"][3]


@pytest.mark.filterwarnings("ignore::noron.DriftWarning")
def test_gaps_noise_and_per_cent_match(database, gapped):
    model, rows = gapped

    for x, as_text in (pl.col("x").cast(int), False), (pl.format("{}%", "x"), True):
        frame = rows.with_columns(x=x)
        assert (
            notes_of(check(database, model, frame, text_columns=as_text))
            == model.predict(frame)["noron_notes"].to_list()
        )


def test_a_trend_is_carried_on_alike(database, trending):
    check(database, *trending)


def test_a_table_of_text_with_empty_strings_scores_like_a_typed_one(database, small, intake):
    found = database.score(small, intake.cast(pl.String).fill_null(""))

    assert worst_difference(small, intake, found) < 1e-5
    assert notes_of(found) == small.predict(intake)["noron_notes"].to_list()


def test_a_code_stored_with_decimals_is_still_its_category(database, small, intake):
    found = check(database, small, intake, types={"zip code": "DECIMAL(9, 2)", "id": "DOUBLE PRECISION"})

    assert sum("zip code" in (note or "") for note in found["noron_notes"]) == 1


@pytest.mark.parametrize(
    "network",
    [
        {"hidden": 0},
        {"hidden": [5, 4], "activation": "logsig", "output_activation": "tansig"},
        {"hidden": [3, 60, 3], "activation": "gaussian", "output_activation": "satlin"},
    ],
    ids=str,
)
def test_plain_networks_of_any_depth_match(database, training, intake, network):
    frame = training[:80, [0, 1, 6, 7, 8]]
    check(database, noron.train(frame, ["Kết quả", "Cost"], epochs=3, **network), intake)


def test_microsofts_networks_match_with_buckets_flags_and_predictable_inputs(database, microsoft):
    found = check(database, *microsoft)

    assert notes_of(found) == [None] * 20


def test_a_target_without_a_network_gets_its_overall_answer(database, declared):
    frame, _ = declared
    contents = {"zip code": "discrete", "mark": "continuous", "Cost": "continuous"}
    columns = [Declared(name, "number", content, usage="predict") for name, content in contents.items()]
    model = train_declared(frame, columns, Microsoft.of({"MAXIMUM_OUTPUT_ATTRIBUTES": 1}), scored=False)

    assert len(model.description.members) == 1
    check(database, model, frame.head(5))


def test_public_tables_match(database, public):
    model, frame = public
    assert notes_of(check(database, model, frame)) == model.predict(frame)["noron_notes"].to_list()


@pytest.fixture(scope="module")
def tiny():
    frame = pl.DataFrame({"n": [1.5, 2, 3, 4] * 5, "w": ["a", "á", "b", "b"] * 5, "y": [True, False, False, True] * 5})
    return noron.train(frame, "y", hidden=0, epochs=20), frame.drop("y")


@pytest.mark.parametrize("table", ["noron_rows", 'it\'s a "b" `c` [d] \\ 5% Bảng'])
def test_any_table_name_is_only_a_name(database, tiny, table):
    check(database, *tiny, table=table)


def test_a_view_in_a_schema_can_be_scored_and_an_empty_one_gives_no_rows(database, tiny):
    model, frame = tiny
    schema = {"postgresql": "public", "mysql": "noron"}.get(database.dialect, "main")
    database.store("pupils", frame)
    database.cursor.execute(f"CREATE VIEW {database.quoted('no.body')} AS SELECT * FROM pupils WHERE n < 0")

    found = database.fetch(noron.to_sql(model, table=f'{schema}."no.body"', dialect=database.dialect))

    assert found == {name: [] for name in model.predict(frame).columns}


def test_a_collation_that_ignores_accents_or_case_changes_nothing(database, tiny):
    blind = {
        "sqlite": "TEXT COLLATE NOCASE",
        "duckdb": "TEXT COLLATE NOACCENT",
        "postgresql": "CHAR(5)",
        "mysql": "VARCHAR(5) CHARSET latin1",
    }
    frame = pl.DataFrame({"n": [2.0] * 4, "w": ["a", "á", "à", "Á"]})

    found = check(database, tiny[0], frame, types={"w": blind[database.dialect]})

    assert notes_of(found) == [None, None, "w: 'à' was never seen in training", None]


def test_a_missing_column_is_an_error_and_never_taken_for_text(database, tiny):
    with pytest.raises(Exception, match=r"(?i)column"):
        database.score(tiny[0], tiny[1].drop("w"))


def test_long_names_stay_distinct(database, tiny, caplog):
    target = "Kết quả học tập " * 6 + "🙂"
    frame = tiny[1].with_columns(pl.Series(target, ["dài " * 70 + end for end in "ab" * 10]))
    model = noron.train(frame, target, hidden=0, epochs=2)

    found = database.score(model, tiny[1])

    renamed = dict(zip(model.predict(tiny[1]).columns, found.values(), strict=True))
    assert worst_difference(model, tiny[1], renamed) < 1e-5
    assert ("must be called" in caplog.text) == (database.dialect in ("postgresql", "mysql"))
    database.cursor.execute(f"CREATE TABLE scored AS {noron.to_sql(model, table='intake', dialect=database.dialect)}")
    assert list(database.fetch("SELECT * FROM scored")) == list(found)
