import math
from collections import Counter

import numpy as np
import polars as pl
import pytest

CASE = {"Shift": "Evening", "Absences": 5, "Band": 9.0, "Result": "Fail"}


def signal(node, case):
    """What an input neuron is fed, going by nothing but its own row. A Band is always in the last bucket."""
    [entry] = node["NODE_DISTRIBUTION"]
    value, share = case[node["ATTRIBUTE_NAME"]], entry["PROBABILITY"]
    if entry["VALUETYPE"] == 3:
        return (value - float(entry["ATTRIBUTE_VALUE"])) / math.sqrt(entry["VARIANCE"])
    has_state = entry["ATTRIBUTE_VALUE"].startswith(">=" if entry["VALUETYPE"] == 5 else value or "Missing")
    return (has_state - share) / math.sqrt(share * (1 - share))


@pytest.mark.parametrize(("model", "quantity"), [("Net", "Mark"), ("Line", "Absences")])
@pytest.mark.parametrize("case", [CASE, CASE | {"Shift": None, "Absences": 11, "Result": "Pass"}])
def test_predictions_can_be_recomputed_from_the_content(ask, model, quantity, case):
    signals, outputs = {"": 1.0}, {}
    for node in ask(f"SELECT * FROM {model}.CONTENT WHERE NODE_TYPE >= 21 AND NODE_TYPE <= 23").to_dicts():
        name, entries = node["NODE_UNIQUE_NAME"], node["NODE_DISTRIBUTION"]
        total = sum(
            signals[row["ATTRIBUTE_NAME"]] * float(row["ATTRIBUTE_VALUE"]) for row in entries if row["VALUETYPE"] == 7
        )
        if node["NODE_TYPE"] == 23:
            outputs[node["NODE_DESCRIPTION"]] = total, entries[-1]
        else:
            signals[name] = signal(node, case) if node["NODE_TYPE"] == 21 else math.tanh(total)
    source = ", ".join(f"{'NULL' if value is None else repr(value)} AS {name}" for name, value in case.items())

    [(estimate, table)] = ask(
        f"SELECT {quantity}, PredictHistogram(Result) FROM {model} NATURAL PREDICTION JOIN (SELECT {source}) AS t"
    ).rows()

    odds = np.exp([outputs[f"Result={row['Result'] or 'Missing'}"][0] for row in table])
    cases, (standard, entry) = sum(row["$SUPPORT"] for row in table), outputs[quantity]
    assert [row["$PROBABILITY"] for row in table] == pytest.approx((cases * odds / odds.sum() + 1) / (cases + 3))
    assert estimate == pytest.approx(float(entry["ATTRIBUTE_VALUE"]) + standard * math.sqrt(entry["VARIANCE"]))


@pytest.mark.parametrize(
    ("model", "networks", "has_hidden"), [("Net", 1, True), ("Line", 2, False), ("Kinds", 1, False)]
)
def test_the_nodes_form_sql_servers_tree(ask, model, networks, has_hidden):
    nodes = ask(f"SELECT NODE_NAME, NODE_TYPE, PARENT_UNIQUE_NAME, CHILDREN_CARDINALITY FROM {model}.CONTENT").rows()
    types, children = {name: kind for name, kind, *_ in nodes}, Counter(parent for *_, parent, _ in nodes)

    links = {(kind, name[0], types.get(parent)) for name, kind, parent, _ in nodes}

    always = {
        (1, "0", None),
        (24, "1", 1),
        (18, "3", 1),
        (21, "6", 18),
        (17, "2", 1),
        (19, "4", 17),
        (20, "5", 17),
        (23, "8", 20),
    }
    assert links == always | ({(22, "7", 19)} if has_hidden else set())
    assert len(types) == len(nodes)
    assert all(len(name) == 17 and count == children[name] for name, _, _, count in nodes)
    assert [name for name in types if types[name] == 17] == ["20000000000000000", "20000000100000000"][:networks]


def test_the_marginal_node_counts_the_training_cases(ask, training):
    rows = ask("SELECT FLATTENED NODE_DISTRIBUTION FROM Net.CONTENT WHERE NODE_TYPE = 24")
    entries = {
        name: group.drop(pl.first()).rows() for (name,), group in rows.group_by("NODE_DISTRIBUTION.ATTRIBUTE_NAME")
    }
    counts = Counter(training["Shift"])

    assert entries["Shift"][0] == ("Missing", counts[None], counts[None] / 120, 0, 1)
    assert set(entries["Shift"][1:]) == {(state, count, count / 120, 0, 4) for state, count in counts.items() if state}
    missing, (mean, *rest) = entries["Mark"]
    assert missing == ("Missing", 0, 0, 0, 1)
    assert [float(mean), *rest] == pytest.approx([training["Mark"].mean(), 120, 1, training["Mark"].var(ddof=0), 3])
    assert [row[-1] for row in entries["Band"]] == [1, 5, 5, 5, 5]
