from pathlib import Path

import pytest


def test_a_report_replaces_a_file_only_when_forced(run):
    Path("m.html").write_text("mine")
    assert "--force" in run("report m.noron -o m.html").err
    assert run("report m.noron").err.endswith("m-2.html\n")
    assert Path("m.html").read_text() == "mine"
    assert run("report m.noron new.csv --rows 1 -o m.html --force").status == 0
    assert "<td>000041</td>" in Path("m.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["m.noron", "new.csv"])
def test_a_report_never_replaces_its_own_input(run, name):
    before = Path(name).read_bytes()
    assert "own input" in run(f"report m.noron new.csv -o {name} --force").err
    assert Path(name).read_bytes() == before
