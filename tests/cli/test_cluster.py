import json
import subprocess
import sys
from pathlib import Path

import pytest

import noron


def test_cluster_prints_the_groups_and_writes_them_beside_the_unchanged_cells(run):
    status, out, err = run("cluster old.csv -o groups.csv --groups 3 --ignore result --seed 2")

    found = noron.cluster("old.csv", groups=3, ignore="Result", seed=2)
    assert (status, out) == (0, f"{found}\n")
    assert all(words in out for words in ("Group 3:", "Name: it holds names", "Result: you asked to ignore it"))
    assert "Wrote the groups of 40 rows to groups.csv" in err
    before, after = (Path(name).read_text("utf-8-sig").splitlines() for name in ("old.csv", "groups.csv"))
    added = [("noron_group", "noron_map_row", "noron_map_column"), *found.rows()[:, -3:].rows()]
    assert after == [",".join([line, *map(str, more)]) for line, more in zip(before, added, strict=True)]


def test_cluster_prints_json_alone(run):
    assert json.loads(run("cluster old.csv --json").out) == {"output": None} | noron.cluster("old.csv").to_dict()


@pytest.mark.parametrize(
    ("options", "words"),
    [("-o new.csv", "already exists"), ("-o old.csv --force", "own input"), ("-o a.doc", "must end in")],
)
def test_cluster_refuses_a_bad_output_before_it_starts(run, options, words):
    status, out, err = run(f"cluster old.csv {options}")

    assert (status, out) == (1, "")
    assert words in err
    assert "Mapping" not in err


def test_clustering_loads_no_scikit_learn(folder):
    code = "import sys, noron.cli.clusters; noron.cluster('old.csv').rows(); print('sklearn' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
