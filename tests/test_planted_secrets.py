"""Nothing that only one or two people have is in anything that is made from a model. All the tables are synthetic."""

import json
import pickle
import re
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from plotly.offline import get_plotlyjs

import noron
from noron import charts
from noron.export.sql.dialects import DIALECTS
from noron.tuning import journal, tuner

RECIPES = [{}, {"recipe": "microsoft"}, {"hidden": 3, "epochs": 5}]
SYLLABLES = ["zq", "xj", "vk", "qw", "jz", "kx"]


@dataclass
class Planted:
    """A table of pupils with its secrets. The pupils from ``ordinary`` on have none but their ids and names."""

    frame: pl.DataFrame
    words: list[str]
    numbers: np.ndarray
    identities: list[str]
    ordinary: int

    def found_in(self, data):
        data = data.encode() if isinstance(data, str) else data
        text = data.decode(errors="ignore").replace(get_plotlyjs(), "").lower()
        figures = re.findall(r"(?<![0-9.])(?:[0-9]{5,}(?:\.[0-9]+)?|[0-9]\.[0-9]+e\+?0?[0-9]\b)", text)
        figures += re.findall(r"(?<![0-9.])[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?", text)
        written = np.array([float(figure.replace(",", "")) for figure in set(figures)])
        return [word for word in [*self.words, *self.identities] if word.lower() in text] + [
            number
            for number in self.numbers
            if np.isclose(written, number, rtol=2e-7, atol=0).any() or np.float64(number).tobytes() in data
        ]


def planted(seed, terms, pupils=60):
    """Each secret is in all the rows of one or two pupils, so with several terms it is rare only by people."""
    rng = np.random.default_rng(seed)

    def word():
        return "".join(rng.choice(SYLLABLES, 6))

    def number(low, high):
        return float(rng.integers(low, high)) + 0.37

    words = [word() for _ in range(7)]
    ids = [f"HS{code}" for code in rng.choice(10**6, pupils, replace=False) + 10**6]
    names = [f"{word().title()} {word().title()}" for _ in range(pupils)]
    phones = [f"09{code}" for code in rng.choice(10**7, pupils, replace=False) + 10**7]
    income = [number(200_000, 900_000) for _ in range(pupils)]
    income[0], income[1] = number(10**8, 10**9), number(10_000, 20_000)
    fee = [number(30_000, 90_000) for _ in range(pupils)]
    health, remark = rng.choice(["well", "asthma"], pupils).tolist(), [None] * pupils
    health[2], health[3], health[4], health[5] = words[0], words[1], words[1], "  WeLL."
    remark[6], remark[7], remark[8] = words[2:5]
    mark = rng.integers(0, 11, (pupils, terms))
    result = np.where(mark + rng.normal(0, 1, mark.shape) > 5, "Pass", "Fail").astype(object)
    result[9], mark = words[5], mark.astype(str).astype(object)
    mark[10] = f"ring {words[6]}"
    own = {"Student ID": ids, "Student": names, "Parent": phones, "Income": income, "Health": health, "Remark": remark}
    frame = pl.DataFrame(own | {"Fee": fee}).select(pl.all().gather(np.repeat(range(pupils), terms)))
    varying = {"Term": np.tile(range(1, terms + 1), pupils), "Mark": mark.ravel(), "Result": result.ravel()}
    frame = frame.hstack(pl.DataFrame({name: cells.tolist() for name, cells in varying.items()}))
    return Planted(frame, [*words, "WeLL."], np.array([*income, *fee]), [*ids, *names, *phones], 11 * terms)


def made_from(model, table, folder):
    """Yield the name and content of everything that can be had from a model."""
    model.save(folder / "m.noron")
    noron.write_report(model, folder / "report.html", table.frame.with_columns(pl.col("Income") + 1))
    noron.to_onnx(model, folder / "m.onnx")
    yield from ((path.name, path.read_bytes()) for path in folder.iterdir())
    yield from ((dialect, noron.to_sql(model, table="t", dialect=dialect)) for dialect in DIALECTS)
    yield from ((export.__name__, export(model)) for export in (noron.to_python, noron.to_c))
    yield "summary", f"{model}{model.to_dict()}"
    others = model.predict(table.frame[table.ordinary :: 20], reasons=True)
    yield "reasons", others.select("^.*_reasons$", "noron_notes").write_csv()
    for target in "Result", "Fee":
        figures = [charts.importance(model, target=target), charts.favors(model, target=target)]
        figures += [charts.effect(model, column, target=target) for column in model.description.columns]
        yield target, "".join(figure.to_json() for figure in figures)
        yield "form", f"{model.what_if(target=target).fields()}{model.what_if(target=target).extremes}"
    for chart in charts.confusion_matrix, charts.lift, charts.calibration:
        yield chart.__name__, chart(model, target="Result").to_json()
    yield "others", charts.predicted_against_actual(model, target="Fee").to_json() + charts.network(model).to_json()


def test_the_search_finds_what_was_planted():
    table = planted(0, 1)
    assert len(table.found_in(table.frame.write_csv())) == 8 + 3 * 60 + 2 * 60
    assert table.found_in(f"{table.numbers[0]:,.2f} {table.numbers[5]:.8e}") == [*table.numbers[[0, 5]]]


@pytest.mark.parametrize("terms", [1, 6])
@pytest.mark.parametrize("recipe", range(len(RECIPES)))
def test_no_secret_is_in_anything_made_from_a_model(recipe, terms, tmp_path):
    table = planted(10 * recipe + terms, terms)
    model = noron.train(table.frame, ["Result", "Fee"], **RECIPES[recipe])
    assert {"Income", "Health", "Mark"} <= {*model.description.columns}
    for name, content in made_from(model, table, tmp_path):
        own = table.frame["Income"][table.ordinary :: 20].to_list() if name == "reasons" else []
        assert [each for each in table.found_in(content) if each not in own] == [], name


@pytest.mark.parametrize("terms", [1, 6])
def test_no_secret_is_in_a_description_of_groups(terms):
    table = planted(terms, terms)
    found = noron.cluster(table.frame, groups=12)
    maps = (charts.kohonen_map(found, column=name).to_json() for name in ("Income", "Fee", "Health", "Result"))
    assert table.found_in(f"{found}{json.dumps(found.to_dict())}{''.join(maps)}") == []
    people = table.frame.select("Student ID", group=found.rows()["noron_group"]).unique()["group"].to_list()
    assert [bool(group.traits) for group in found.groups] == [people.count(each.number) >= 5 for each in found.groups]


def test_a_search_keeps_no_secret_and_sends_its_workers_only_what_they_use(tmp_path, monkeypatch):
    table, sent, journals = planted(0, 6), [], []
    here = tuner.Here
    monkeypatch.setattr(tuner, "Here", lambda problem, tick: sent.append(problem) or here(problem, tick))
    monkeypatch.setattr(journal, "cache_folder", lambda: tmp_path / "cache")
    table.frame.write_csv(path := tmp_path / "class-of-secrets.csv")

    def watch(line):
        journals.extend(each.read_text() for each in (tmp_path / "cache").rglob("*.json"))

    search = noron.tune(path, "Result", trials=2, ignore=["Health", "Fee"], watch=watch)
    search.model.save(tmp_path / "m.noron")

    assert len(journals) == 2
    assert table.found_in(f"{journals}{search}".encode() + (tmp_path / "m.noron").read_bytes()) == []
    assert {*sent[0].table.names} == {"Student ID", "Result", *search.model.description.columns}
    unused = [*table.identities, *table.words[:2], "asthma", "class-of-secrets", *map(str, table.frame["Fee"])]
    assert [each for each in unused if each.encode() in pickle.dumps(sent[0])] == []
