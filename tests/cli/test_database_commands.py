import json
from pathlib import Path

import pytest

import noron


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, folder):
    url = "sqlite:///school.db" if request.param == "sqlite" else request.getfixturevalue("postgresql_server")
    for name in "old", "new":
        noron.write_table(noron.read_table(f"{name}.csv").cells, url, into=f"{name} term", force=True)
    return url


def test_a_database_gives_the_answers_of_a_file_and_its_password_is_never_shown(run, url, folder):
    outcomes = [
        run(f"inspect {url} --json --table", "old term"),
        run(f"train {url} --target Result --json --table", "old term"),
        run(f"evaluate old-term.noron {url} --query", 'SELECT * FROM "new term"'),
        run(f"predict old-term.noron {url} -o {url} --into answers --json --table", "new term"),
        run(f"cluster {url} -o {url} --into groups --json --table", "new term"),
    ]
    assert [outcome.status for outcome in outcomes] == [0] * 5
    assert json.loads(outcomes[3].out)["output"].startswith("table 'answers' in the ")
    assert b"hunter2" not in str(outcomes).encode() + Path("old-term.noron").read_bytes()
    written, expected = noron.read_table(url, table="answers").cells, noron.load("m.noron").predict("new.csv")
    assert written["Result_probability"].to_list() == pytest.approx(expected["Result_probability"].to_list())
    assert noron.read_table(url, table="groups").cells["noron_group"].count() == 30


def test_predictions_never_replace_their_input(run, url):
    outcome = run(f"predict m.noron {url} -o {url} --force", "--table", "new term", "--into", "new term")
    assert (outcome.status, "own input" in outcome.err) == (1, True)
    assert "noron_notes" not in noron.read_table(url, table="new term")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train sqlite:///school.db --table t --target Result -o school.db --force", "own input"),
        ("predict m.noron new.csv -o school.db --force", "--into TABLE"),
        ("predict m.noron new.csv -o out.csv --into t", "is for a database"),
        ("predict m.noron new.csv --into t", "Give its URL with -o"),
        ("predict m.noron new.csv --table t", "are for a database"),
        ("predict URL m.noron", "order of the arguments"),
        ("train old.csv --target Result -o URL", "a file's path is needed"),
        ("export m.noron --to sql URL", "extra argument"),
        ("train old.csv --target Result --seed=URL", "--seed"),
        ("URL", "No such command"),
    ],
)
def test_a_misplaced_database_is_explained_without_its_password(run, line, words, closed_port):
    noron.write_table(noron.read_table("old.csv").cells, "school.db", into="t")
    outcome = run(line.replace("URL", f"postgresql://me:hunter2@127.0.0.1:{closed_port}/school"))
    assert outcome.status
    assert words in outcome.err
    assert "hunter2" not in outcome.err
