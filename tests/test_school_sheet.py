import csv
import subprocess
import sys
from collections import Counter
from pathlib import Path

from noron.tables.school_sheet import BANDS, expected_mark, make_rows


def test_a_seed_fixes_the_sheet():
    assert make_rows(20, 1) == make_rows(20, 1) != make_rows(20, 2)


def test_every_band_is_common():
    counts = Counter(row["Result"] for row in make_rows(600, 0))

    assert counts.keys() == BANDS.keys()
    assert min(counts.values()) > 60


def test_the_stated_rule_explains_most_results_but_not_all():
    def band_by_rule(row):
        mark = expected_mark(
            major=row["Major"],
            shift=row["Shift"],
            entry=float(row["Entry mark"]),
            absences=int(row["Absences"]),
            midterm=float(row["Midterm mark"]),
            income=int(row["Family income"]),
        )
        return list(BANDS)[sum(mark < lowest for lowest in (8, 6.5, 5))]

    complete = [row for row in make_rows(2000, 0) if all(row.values())]

    assert 1800 < len(complete) < 2000
    assert 0.8 < sum(band_by_rule(row) == row["Result"] for row in complete) / len(complete) < 0.9


def test_next_term_has_new_students_and_no_results(tmp_path):
    script = Path(__file__).parents[1] / "examples" / "school_sheet.py"
    subprocess.run([sys.executable, script, tmp_path / "new"], check=True)

    past, future = (
        list(csv.DictReader((tmp_path / "new" / name).read_text(encoding="utf-8-sig").splitlines()))
        for name in ("last-year.csv", "next-term.csv")
    )
    assert past == make_rows(600, 0)
    assert past[0].keys() - future[0].keys() == {"Result"}
    assert {row["Student ID"] for row in past}.isdisjoint(row["Student ID"] for row in future)
