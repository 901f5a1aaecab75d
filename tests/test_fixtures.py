"""Files that an earlier version saved still open, and give the answers that they gave then."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import noron
from noron.digits.recogniser import load_recogniser

FIXTURES = Path(__file__).with_name("fixtures")
FORMATS = {folder: json.loads((folder / "answers.json").read_bytes()) for folder in FIXTURES.glob("format-*/")}
FOLDER = min(FORMATS)  # Stores and digit recognisers are laid out as they were in the first format.
ANSWERS = FORMATS[FOLDER]
MODELS = [folder / name for folder in sorted(FORMATS) for name in FORMATS[folder]["models"]]
HISTORIES = [folder / name for folder in sorted(FORMATS) for name in FORMATS[folder].get("histories", ())]


def near(rows):
    """Processors round differently."""
    return [pytest.approx(row, abs=1e-4) for row in rows]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_table_model_predicts_and_explains(path):
    answers = FORMATS[path.parent]
    model, recorded, rows = noron.load(path), answers["models"][path.name], pl.DataFrame(answers["rows"])
    predictions = recorded["predictions"]

    assert model.predict(rows).select(*predictions[0]).to_dicts() == near(predictions)
    assert model.scores[0].network.accuracy == recorded["accuracy"]
    explained = model.explain(rows.head(1), target="Result")
    assert explained["prediction"].to_list() == near([predictions[0]["Result_probability"]])


@pytest.mark.parametrize("path", HISTORIES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_history_model_predicts_the_next_periods(path):
    recorded = FORMATS[path.parent]["histories"][path.name]
    predicted = noron.load(path).predict(pl.DataFrame(recorded["rows"]))

    assert predicted.select(*recorded["predictions"][0]).to_dicts() == near(recorded["predictions"])


@pytest.mark.parametrize("imported", [False, True], ids=["store", "export"])
def test_saved_mining_models_answer_their_queries(tmp_path, imported):
    copy = shutil.copytree(FOLDER, tmp_path / "copy")
    session = noron.DmxSession(copy / ("new" if imported else "store"), folder=copy)
    if imported:
        session.execute("IMPORT FROM 'export.zip'")

    for query, rows in ANSWERS["queries"].items():
        assert session.execute(query)[0].to_dicts() == near(rows)


def test_a_saved_classic_recogniser_gives_the_same_outputs():
    outputs = load_recogniser(FOLDER / "classic.noron").bits([np.tri(50)])

    assert outputs[0].tolist() == near(ANSWERS["classic_outputs"])
