"""Score noron's default table model beside other tools at their defaults.

DATA/tables holds public tables, index.json (how to read each) and baselines.json (scores recorded for split 0).
A seeded third of each table is held out. The loss is the error rate for classes, and for quantities the
root-mean-square error in standard deviations of the held-out targets; --log-loss judges classes by their probabilities
instead. Peers named by --peers are fitted in this run.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from harness import describe_setup, own_process, print_table, timed
from synthetic_tables import TABLES

WARM_UP_ROWS = 200
LEAST_PROBABILITY = 1e-15
PEERS = {
    "autogluon": "autogluon.tabular",
    "boosting": "scikit-learn",
    "catboost": "catboost",
    "lightgbm": "lightgbm",
    "realmlp": "pytabkit",
}

Scores = dict[str, dict[str, dict[str, float]]]
"""By table, then by tool: its ``loss`` and the CPU ``seconds`` of its fit."""
Predict = Callable[[pd.DataFrame], np.ndarray | pd.DataFrame]
"""Returns a quantity, or a column of probabilities for each class."""


def split_table(folder: Path, entry: dict[str, Any], split: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows to train on and the rows to test on. Split 0 is the one that the recorded tools were given."""
    if entry["file"] in TABLES:
        frame = TABLES[entry["file"]](np.random.default_rng(1))
    else:
        frame = pd.read_csv(
            folder / entry["file"],
            sep=entry["separator"],
            skipinitialspace=True,
            skiprows=entry.get("skip_rows"),
            names=entry.get("columns"),
            na_values=entry.get("missing"),
        )
    labelled = frame[frame[entry["target"]].notna()].drop(columns=entry["drop"])
    test, train = np.split(np.random.default_rng(split).permutation(len(labelled)), [len(labelled) // 3])
    return labelled.iloc[train], labelled.iloc[test]


def synthetic_entry(name: str) -> dict[str, Any]:
    quantity = TABLES[name](np.random.default_rng(1))["y"].dtype == float
    return {"file": name, "target": "y", "task": "regression" if quantity else "classification", "drop": []}


def held_out_loss(truth: np.ndarray, predicted: np.ndarray | pd.DataFrame, log_loss: bool) -> float:
    if not isinstance(predicted, pd.DataFrame):
        return float(np.sqrt(np.square(predicted - truth).mean() / truth.var()))
    is_true = truth.astype(str)[:, None] == predicted.columns.to_numpy().astype(str)
    if log_loss:
        return float(-np.log((predicted.to_numpy() * is_true).sum(axis=1).clip(LEAST_PROBABILITY)).mean())
    return float(1 - is_true[np.arange(len(truth)), predicted.to_numpy().argmax(axis=1)].mean())


def fit_noron(train: pd.DataFrame, target: str, task: str) -> Predict:
    import noron

    return predictor_of(noron.train(train, target, task=task), target, task)


def predictor_of(model: Any, target: str, task: str) -> Predict:
    if task == "regression":
        return lambda rows: model.predict(rows)[f"{target}_predicted"].to_numpy()
    labels = model.target().labels
    names = [f"{target}_probability_{label}" for label in labels]
    return lambda rows: pd.DataFrame(model.predict(rows).select(names).to_numpy(), columns=labels)


def fit_autogluon(train: pd.DataFrame, target: str, task: str, presets: str = "medium", **options: Any) -> Predict:
    """On one thread, with whichever of its models are installed."""
    from autogluon.tabular import TabularPredictor

    kind = task if task == "regression" else "binary" if train[target].nunique() == 2 else "multiclass"
    measure = "root_mean_squared_error" if task == "regression" else "log_loss"
    with TemporaryDirectory() as folder:
        model = TabularPredictor(target, problem_type=kind, eval_metric=measure, path=folder, verbosity=0)
        model.fit(train, presets=presets, num_cpus=1, **options).persist(max_memory=None)
    return (lambda rows: model.predict(rows).to_numpy()) if task == "regression" else model.predict_proba


def fit_peer(name: str, train: pd.DataFrame, target: str, task: str) -> Predict:
    """CatBoost and RealMLP have blanks filled, since RealMLP takes none. The others take categories as they are."""
    X, y, classify = train.drop(columns=target), train[target].to_numpy(), task == "classification"
    medians = X.median(numeric_only=True)
    texts = [column for column in X if column not in medians]
    categories = {column: X[column].value_counts().index[:254] for column in texts}  # Histograms have 255 bins.

    def prepared(rows: pd.DataFrame) -> pd.DataFrame:
        if name in ("catboost", "realmlp"):
            return rows.fillna(medians).astype(dict.fromkeys(texts, object)).fillna("(blank)")
        coded = {
            column: pd.Categorical.from_codes(known.get_indexer(rows[column]), known)
            for column, known in categories.items()
        }
        return rows.assign(**coded).set_axis([f"x{place}" for place in range(rows.shape[1])], axis=1)

    if name == "catboost":
        import catboost

        kind = catboost.CatBoostClassifier if classify else catboost.CatBoostRegressor
        model = kind(cat_features=texts, thread_count=1, verbose=0, allow_writing_files=False)
    elif name == "lightgbm":
        import lightgbm

        model = (lightgbm.LGBMClassifier if classify else lightgbm.LGBMRegressor)(n_jobs=1, verbose=-1)
    elif name == "boosting":
        from sklearn import ensemble

        kind = ensemble.HistGradientBoostingClassifier if classify else ensemble.HistGradientBoostingRegressor
        model = kind(random_state=0)
    else:
        import pytabkit

        kind = pytabkit.RealMLP_TD_Classifier if classify else pytabkit.RealMLP_TD_Regressor
        model = kind(device="cpu", n_threads=1, random_state=0, verbosity=0)
    classes, numbers = np.unique(y, return_inverse=True)
    with threadpool_limits(1):
        model.fit(prepared(X), numbers if classify else y.astype(float))
    if classify:
        return lambda rows: pd.DataFrame(model.predict_proba(prepared(rows)), columns=classes)
    return lambda rows: np.ravel(model.predict(prepared(rows)))


_warm: set[str] = set()


def score(tool: str, folder: Path, entry: dict[str, Any], split: int, log_loss: bool = False) -> dict[str, float]:
    """Train on one table and score the model on rows whose targets it is never shown."""
    target, task = entry["target"], entry["task"]
    train, test = split_table(folder, entry, split)
    fit = {"noron": fit_noron, "autogluon": fit_autogluon}.get(tool, partial(fit_peer, tool))
    if tool not in _warm:  # Importing and compiling are not timed.
        fit(train.head(WARM_UP_ROWS), target, task)
        _warm.add(tool)
    predict, duration = timed(partial(fit, train, target, task))
    predicted = predict(test.drop(columns=target))
    return {"loss": held_out_loss(test[target].to_numpy(), predicted, log_loss), "seconds": duration.cpu}


def print_figure(scores: Scores, figure: str, *, digits: int) -> None:
    """Print one figure for each table and tool, with the tools' geometric means and noron's ratio to each."""
    tools = list(next(iter(scores.values())))
    rows = {table: [row[tool][figure] for tool in tools] for table, row in scores.items()}
    means = [geometric_mean(column) for column in zip(*rows.values(), strict=True)]
    rows["geometric mean"] = means
    lines = [[label, *(f"{value:.{digits}f}" for value in row)] for label, row in rows.items()]
    lines.append(["noron's over theirs", *(f"{means[tools.index('noron')] / mean:.3f}" for mean in means)])
    print_table(["table", *tools], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("NORON_DATA"), help="default: $NORON_DATA")
    parser.add_argument("--tables", nargs="+", metavar="FILE", help="default: all that have recorded scores")
    parser.add_argument("--synthetic", action="store_true", help=f"instead, the synthetic tables: {', '.join(TABLES)}")
    parser.add_argument("--splits", nargs="+", type=int, default=[0], metavar="N", help="seeds of the splits (0)")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=[], help="default: the recorded scores")
    parser.add_argument("--log-loss", action="store_true", help="for classes, in place of the error rate")
    options = parser.parse_args()
    folder, recorded = Path(options.data or "") / "tables", {}
    if options.synthetic:
        entries = {name: synthetic_entry(name) for name in TABLES}
    elif (folder / "baselines.json").is_file():
        recorded = json.loads((folder / "baselines.json").read_bytes())
        index = json.loads((folder / "index.json").read_bytes())
        entries = {entry["file"]: entry for entry in index if entry["file"] in recorded}
    else:
        parser.error("name the folder that holds tables/baselines.json, here or in NORON_DATA")
    if not set(tables := options.tables or list(entries)) <= set(entries):
        parser.error(f"the tables are {', '.join(entries)}")
    from_record = bool(recorded) and options.splits == [0] and not (options.peers or options.log_loss)

    print(describe_setup(["noron", *map(PEERS.get, options.peers)]))
    scores = {}
    with ExitStack() as stack:
        processes = {tool: stack.enter_context(own_process()) for tool in ["noron", *options.peers]}
        for table in tables:
            for split in options.splits:
                print(label := table + f", split {split}" * (options.splits != [0]), file=sys.stderr)
                scores[label] = {
                    tool: call(score, tool, folder, entries[table], split, options.log_loss)
                    for tool, call in processes.items()
                }
                scores[label] |= recorded[table] if from_record else {}
    print("\nHeld-out loss:\n")
    print_figure(scores, "loss", digits=4)
    print("\nCPU seconds of the fit" + " (the other tools' were recorded on another machine)" * from_record + ":\n")
    print_figure(scores, "seconds", digits=2)


if __name__ == "__main__":
    main()
