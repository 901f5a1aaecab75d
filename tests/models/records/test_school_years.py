"""Terms that come round again each year, in the forms in which schools keep them. All data is synthetic."""

import numpy as np
import polars as pl
import pytest

import noron

STUDENTS, SUBJECTS = 40, ["Toán", "Văn", "Anh", "Lý", "Hóa", "Sử"]
YEAR, TERM = pl.col("Năm"), pl.col("Học kỳ")


def marks(subjects=1, years=3, seed=0):
    """Each student's marks drift, so averaging the years would show."""
    random = np.random.default_rng(seed)
    rows = [
        (
            f"HS{student:03}",
            2021 + term // 2,
            f"HK{1 + term % 2}",
            subject,
            level + drift * term + random.normal(0, 0.6),
        )
        for student, (level, drift) in enumerate(random.normal([6, 0], [1, 0.3], (STUDENTS, 2)))
        for term in range(2 * years)
        for subject in SUBJECTS[:subjects]
    ]
    frame = pl.DataFrame(rows, ["Mã", "Năm", "Học kỳ", "Môn", "Điểm"], orient="row").with_columns(
        pl.col("Điểm").round(1)
    )
    return frame if subjects > 1 else frame.drop("Môn")


def finished(source, **options):
    return noron.train(source, "Điểm", ahead=1, hidden=[2], epochs=1, **options).assemble(
        source, answered=True, **options
    )


def learned(source):
    """Return the answers of the rows that are learned from, each with the last mark before it."""
    return sorted(finished(source).select("Mã", "Điểm", "Điểm, last học kỳ").rows())


def in_files(frame, folder, name):
    parts = {folder / name(year): part.drop("Năm") for (year,), part in frame.group_by("Năm", maintain_order=True)}
    for path, part in parts.items():
        part.write_csv(path)
    return [*parts]


@pytest.mark.parametrize("subjects", [1, 3])
@pytest.mark.parametrize(
    "column",
    [
        (YEAR - 2011).alias("Khối"),
        pl.format("{}A{}", YEAR - 2011, pl.col("Mã").str.tail(1)).alias("Lớp"),
        pl.format("Grade {}", YEAR - 2013).alias("Class"),
        pl.format("{}-{}", YEAR, YEAR + 1).alias("NH"),
    ],
    ids=["level", "class", "in words", "an unknown heading"],
)
def test_a_column_that_holds_the_year_gives_the_history_of_a_plain_year(column, subjects):
    plain = marks(subjects)
    shuffled = plain.with_columns(column).drop("Năm").sample(fraction=1, shuffle=True, seed=0)

    assert (found := learned(shuffled)) == [pytest.approx(row) for row in learned(plain)]
    assert len(found) == 5 * STUDENTS


@pytest.mark.parametrize(
    ("name", "next_term"),
    [
        (lambda year: f"điểm 10A {year}-{year + 1}.csv", "2024-2025 HK1"),
        (lambda year: f"năm {year}.csv", "2024 HK1"),
        (lambda year: f"lop {year - 2012}.csv", "12 HK1"),
    ],
    ids=["school years", "years", "levels"],
)
def test_so_do_the_names_of_stacked_files_and_the_last_can_be_predicted_alone(name, next_term, tmp_path):
    files = in_files(marks(), tmp_path, name)
    assert learned(files[::-1]) == learned(marks())

    noron.train(files, "Điểm", ahead=1).save(tmp_path / "model.noron")
    model = noron.load(tmp_path / "model.noron")

    assert [model.predict(each)["Học kỳ"].unique().to_list() for each in (files, files[-1])] == [[next_term]] * 2
    with pytest.raises(noron.NoronError, match=r"'mới\.csv' has none"):
        model.predict(files[-1].rename(tmp_path / "mới.csv"))


@pytest.mark.parametrize("named", [["Học kỳ", "Năm"], ["Học kỳ"]], ids=["with its year", "beside a column of years"])
def test_a_file_may_be_named_for_its_term(named, tmp_path):
    for values, part in marks().group_by(named):
        part.drop(named).write_csv(tmp_path / f"{' '.join(map(str, values))}.csv")

    rows = finished(sorted(tmp_path.iterdir()))

    assert sorted(rows.select("Mã", "Điểm", "latest Điểm").rows()) == learned(marks())


@pytest.mark.parametrize("subjects", [1, 3])
def test_terms_that_start_again_with_no_year_are_refused(subjects):
    with pytest.raises(noron.NoronError, match=f"starts column 'Học kỳ' again at row {2 * subjects + 1},"):
        learned(marks(subjects).drop("Năm"))


def test_so_are_files_for_years_that_their_names_do_not_give(tmp_path):
    files = in_files(marks(years=2), tmp_path, {2021: "năm ngoái.csv", 2022: "năm nay.csv"}.get)

    with pytest.raises(noron.NoronError, match="nothing says which year"):
        learned(files)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "arranged",
    [
        lambda frame: frame.sort("Mã", "Môn", TERM),
        lambda frame: frame.sort("Môn", "Mã", TERM).with_columns(pl.col("Môn").rank("dense")),
        lambda frame: frame.sample(fraction=1, shuffle=True, seed=0).drop("Môn"),
        lambda frame: frame.with_columns(Grade=pl.col("Điểm").round()),
        lambda frame: frame.with_columns(Lớp=10 + pl.col("Mã").str.tail(1).cast(int) % 3),
    ],
    ids=["by subject", "by a subject's number", "shuffled", "a grade that is a mark", "classes that stay"],
)
def test_the_subjects_of_one_year_are_still_summed_up_in_their_term(arranged, seed):
    assert len(learned(arranged(marks(subjects=6, years=1, seed=seed).drop("Năm")))) == STUDENTS


def test_a_related_table_is_seen_only_up_to_the_same_term_of_the_same_year():
    def by_level(frame):
        return frame.with_columns(Khối=YEAR - 2011).drop("Năm")

    absences = marks(seed=1).rename({"Điểm": "Vắng"})
    plain, found = (
        finished(form(marks()), related=[form(absences)]).drop("Học kỳ") for form in (lambda frame: frame, by_level)
    )

    assert any("Vắng" in name for name in found.columns)
    assert found.equals(plain)
