import random
import re
import shutil
from contextlib import suppress
from datetime import date

import polars as pl
import pytest

import noron
from noron import DmxSession, NoronError
from noron.dmx import load_model
from noron.errors import DmxError

ADD = "ALTER MINING STRUCTURE Students ADD MINING MODEL {} ([Student Id], Absences, Result PREDICT) USING {}"
LOGISTIC = "Microsoft_Logistic_Regression"
RISK = "SELECT PredictProbability(Result) FROM Term NATURAL PREDICTION JOIN (SELECT 9 AS Absences) AS t"
FILL = "INSERT INTO {} ([Student Id], SKIP, Shift, Absences, [Entry Mark], Result) OPENQUERY(School, '{}')"
QUERIES = """
SELECT FLATTENED Result, PredictHistogram(Result) AS h FROM Term
  NATURAL PREDICTION JOIN (SELECT 'Evening' AS Shift, 9 AS Absences) AS t;
SELECT TOP 20 t.name, PredictProbability(Result, 'Fail') AS Risk FROM Term
  PREDICTION JOIN OPENQUERY(School, 'SELECT name, shift, absences FROM intake') AS t
  ON Term.Shift = t.shift AND Term.Absences = t.absences
  WHERE Term.Result = 'Fail' ORDER BY PredictProbability(Result, 'Fail') DESC;
SELECT t.Result AS Actual, Term.Result FROM Term
  NATURAL PREDICTION JOIN (SELECT * FROM Students.CASES WHERE IsTestCase()) AS t;
"""


@pytest.fixture
def copy(term_store, school, tmp_path):
    """A session on a copy of the trained store."""
    shutil.copytree(term_store, tmp_path / "store")
    return DmxSession(tmp_path / "store", {"School": school}, folder=tmp_path)


def rows(session, query):
    return session.execute(query)[-1].rows()


def trained(session):
    return [model.name for model in session.catalogue().models if model.file]


def test_the_student_script_gives_the_same_on_sqlite_and_postgresql(
    term, students, intake, training_script, postgresql_server, tmp_path
):
    for name, frame in ("students", students), ("intake", intake):
        noron.write_table(frame, postgresql_server, into=name, force=True)
    session = DmxSession(tmp_path, {"School": postgresql_server})
    results = session.execute(
        f"{training_script} EXPORT MINING MODEL Term TO '{tmp_path}/t' WITH DEPENDENCIES;{QUERIES}"
    )
    assert [frame.rows() for frame in results] == [frame.rows() for frame in term.execute(QUERIES)]
    assert (results[2]["Actual"] == results[2]["Result"]).mean() > 0.75
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    with pytest.raises(DmxError, match=r"T-SQL: leave out 'dbo\.'; write LIMIT.*without \[brackets\]"):
        session.execute("DELETE FROM Students;" + FILL.format("Students", "SELECT TOP 5 [id] FROM dbo.students"))


@pytest.mark.parametrize(("limits", "count"), [("25 PERCENT", 50), ("25 PERCENT OR 7 CASES", 7), ("90 CASES", 90)])
def test_the_smaller_holdout_wins_whatever_the_order_of_the_rows(session, limits, count):
    def held(name, order, seed):
        script = f"""CREATE MINING STRUCTURE {name} (Id LONG KEY) WITH HOLDOUT ({limits}) REPEATABLE({seed});
            INSERT INTO {name} (Id) OPENQUERY(School, 'SELECT id FROM students ORDER BY {order}');
            SELECT Id FROM {name}.CASES WHERE IsTestCase()"""
        return set(rows(session, script))

    first = held("a", "id", 1)
    assert len(first) == count
    assert first == held("b", "entry", 1) != held("c", "id", 2)


def test_a_filter_limits_a_models_training_cases(copy, tmp_path):
    cases = copy.execute("SELECT * FROM Students.CASES WHERE IsTrainingCase()")[0]
    condition = "NOT (shift = 'EVENING' OR 50 < Absences) AND [Entry Mark] IS NOT NULL"
    copy.execute(ADD.format("m", f"{LOGISTIC} WITH FILTER({condition})") + "; INSERT INTO m")
    expected = cases.filter(pl.col("Shift") == "Morning", pl.col("Absences") <= 50)
    assert load_model(tmp_path / "store", "[M]").description.rows == expected.height


def test_a_filter_on_a_discretized_column_takes_a_whole_bucket(copy, tmp_path):
    copy.execute(ADD.format("m", f"{LOGISTIC} WITH FILTER([Entry Mark] = 3.01)") + "; INSERT INTO m")
    assert load_model(tmp_path / "store", "m").description.rows == pytest.approx(160 / 4, abs=8)


def test_a_filter_compares_dates_and_truths(session, tmp_path):
    session.execute(f"""CREATE MINING MODEL m (k LONG KEY, d DATE CONTINUOUS, b BOOLEAN DISCRETIZED,
          r TEXT DISCRETE PREDICT) USING {LOGISTIC} WITH FILTER(b = TRUE AND d <= '2025-01-21');
        INSERT INTO m (k, d, b, r)
          OPENQUERY(School, 'SELECT id, date(''2025-01-01'', id || '' days''), id % 2, result FROM students')""")
    assert load_model(tmp_path / "store", "m").description.rows == 10


def test_cells_are_converted_to_their_types(session):
    script = """CREATE MINING STRUCTURE s (k LONG KEY, d DATE CONTINUOUS, b BOOLEAN DISCRETE, t TEXT DISCRETE,
          x DOUBLE CONTINUOUS);
        INSERT INTO s (k, d, b, t, x)
          (SELECT '9007199254740993' AS a, '31/01/2025' AS b, 'yes' AS c, 7.0 AS d, '7,5' AS e
          UNION SELECT '2', NULL, 'no', 8, '');
        SELECT * FROM s.CASES"""
    assert rows(session, script) == [(2**53 + 1, date(2025, 1, 31), True, "7", 7.5), (2, None, False, "8", None)]


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("LONG CONTINUOUS", "7.5", "7.5 in row 2, which is not a whole number"),
        ("DOUBLE CONTINUOUS", "'absent'", "'absent' in row 2, which is not a number"),
        ("BOOLEAN DISCRETE", "2", "not true or false"),
        ("LONG NOT NULL DISCRETE", "NULL", "NOT NULL, but it is NULL in row 2"),
        ("LONG KEY", "1", "must tell the cases apart"),
    ],
)
def test_a_cell_that_does_not_fit_is_named(session, column, cell, words):
    with pytest.raises(DmxError, match=words):
        session.execute(
            f"""CREATE MINING STRUCTURE s (k LONG KEY, x {column});
            INSERT INTO s (k, x) OPENQUERY(School, 'SELECT 1, 1 UNION ALL SELECT 1, {cell.replace("'", "''")}')"""
        )


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (FILL.format("Students", "SELECT * FROM students"), "already trained"),
        (FILL.format("Term", "SELECT * FROM students"), "already trained"),
        (FILL.format("Empty", "SELECT id FROM students"), "lists 6 columns, but the source has 1"),
        (FILL.format("Empty", "SELECT * FROM pupils"), "no such table"),
        (FILL.format("Empty", "DELETE FROM students"), "only reads"),
        (FILL.format("Empty", "SELECT * FROM students WHERE 0"), "no rows"),
        (FILL.format("Empty", "SELECT id, 1, shift, 1, 1, NULL FROM students"), "cannot be trained"),
        (FILL.format("Empty", "x").replace("School", "Shool"), "Did you mean 'School'"),
        ("INSERT INTO Empty", "no earlier source"),
        ("INSERT INTO Empty (Shift) (SELECT 1)", "lacks 'Student Id'"),
        ("SELECT Result FROM New", "has not been trained"),
        ("DROP MINING MODEL Tern", "Did you mean 'Term'"),
        (ADD.format("term", "Noron"), "already a mining model"),
        (ADD.format("m", "Noron").replace("[Student Id]", "Shift"), "must list its structure's keys"),
        (ADD.format("m", "Noron").replace(" PREDICT", ""), "column to predict"),
        (ADD.format("m", f"{LOGISTIC} (HIDDEN_NODE_RATIO = 1)"), "no hidden layer"),
        (ADD.format("m", f"{LOGISTIC} (SAMPLE_SISE = 1)"), "Did you mean 'SAMPLE_SIZE'"),
        (ADD.format("m", "Noron WITH FILTER(Shift < 'a')"), "needs a CONTINUOUS column"),
        (ADD.format("m", "Noron WITH FILTER(Absences + 1 < 2)"), "no arithmetic"),
        ("CREATE MINING MODEL m (a LONG KEY, b TEXT CONTINUOUS) USING Noron", "cannot be CONTINUOUS"),
    ],
    ids=lambda text: text[-25:],
)
def test_a_failed_statement_leaves_the_store_as_it_was(copy, training_script, tmp_path, statement, words):
    copy.execute(training_script.partition("INSERT")[0].replace("Students", "Empty").replace("Term", "New"))
    before = copy.catalogue()
    with pytest.raises(DmxError, match=words):
        copy.execute(statement)
    assert copy.catalogue() == before
    assert {path.name for path in (tmp_path / "store/noron-files").iterdir()} == before.files()


def test_delete_keeps_the_definition_and_the_binding(copy):
    before = rows(copy, RISK)
    assert rows(copy, f"DELETE FROM Students.CASES; {RISK}") == before
    with pytest.raises(DmxError, match="holds no cases"):
        copy.execute("SELECT * FROM Students.CASES")
    copy.execute("DELETE FROM MINING STRUCTURE Students")
    assert not trained(copy)
    assert rows(copy, f"INSERT INTO Students; {RISK}") == before


def test_select_into_trains_the_copy_of_a_trained_model(copy):
    copy.execute(f"SELECT * INTO a USING {LOGISTIC} FROM Term; DELETE FROM Term; SELECT * INTO b USING Noron FROM Term")
    assert trained(copy) == ["a"]
    copy.execute("DROP MINING STRUCTURE Students")
    assert not copy.catalogue().models


def test_a_name_that_is_both_kinds_needs_its_kind(copy):
    with pytest.raises(DmxError, match="both a structure and a model"):
        copy.execute("CREATE MINING STRUCTURE Term (a LONG KEY); DELETE FROM Term")


def test_a_dropped_model_can_be_created_again(session):
    create = "CREATE MINING MODEL m (a LONG KEY, b TEXT DISCRETE, c TEXT DISCRETE PREDICT) USING Noron;"
    session.execute(f"{create} DROP MINING MODEL m; {create}")
    assert [structure.name for structure in session.catalogue().structures] == ["m_structure"]


@pytest.mark.parametrize("dropped", ["MODEL Term", "STRUCTURE Students"])
def test_import_restores_what_was_exported(copy, dropped):
    before = rows(copy, RISK)
    copy.execute("EXPORT MINING MODEL Term TO 'a.abf'; EXPORT MINING STRUCTURE Students TO 'a.abf'")
    with pytest.raises(DmxError, match="already a mining model 'Term'"):
        copy.execute("IMPORT FROM 'a.abf'")
    assert rows(copy, f"DROP MINING {dropped}; IMPORT FROM 'a.abf'; {RISK}") == before


@pytest.mark.parametrize(
    ("file", "words"), [("notes.txt", "already exists"), ("../out", "outside"), ("store/noron-files/x", "of the store")]
)
def test_export_keeps_off_other_files(copy, tmp_path, file, words):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(DmxError, match=words):
        copy.execute(f"EXPORT MINING MODEL Term TO '{file}'")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_damaged_export_is_not_imported(copy, tmp_path):
    copy.execute("EXPORT MINING MODEL Term TO 'a'; DROP MINING STRUCTURE Students")
    whole = (tmp_path / "a").read_bytes()
    for data in b"", whole[:-30], whole.replace(b"Shift", b"Shaft"):
        (tmp_path / "a").write_bytes(data)
        with pytest.raises(DmxError, match="damaged"):
            copy.execute("IMPORT FROM 'a'")
    assert not copy.catalogue().structures


def test_mutated_statements_run_or_raise_a_noron_error(copy, training_script):
    others = f"""{ADD.format("m", f"{LOGISTIC} WITH FILTER(Shift = 'a' OR Absences > 1)")}; DELETE FROM Term.CONTENT;
        INSERT INTO Term; EXPORT MINING MODEL Term TO 'x'; IMPORT FROM 'x'; SELECT DISTINCT Shift FROM Term"""
    scripts = (training_script.replace("Students", "s") + QUERIES + others).split(";")
    statements = [re.findall(r"'[^']*'|\[.*?\]|\w+|\S", script) for script in scripts]
    words = [*sorted({word for statement in statements for word in statement}), "NULL", "-", "1e308", "''", "TRUE"]
    chance, ran = random.Random(0), 0
    for _ in range(400):
        statement = list(chance.choice(statements))
        place = chance.randrange(len(statement))
        statement[place : place + chance.randrange(2)] = chance.sample(words, chance.randrange(2))
        with suppress(NoronError):
            copy.execute(" ".join(statement))
            ran += 1
    assert ran > 10
