"""Write a synthetic school's workbook: a sheet for each class, and one long sheet of marks by term and subject.

python examples/school_records.py FOLDER

Beside it is each student's mark in a mock exam. Nobody in it is real. Each student has an ability that drifts. Some
begin to miss lessons, and their marks fall the term after.
"""

import argparse
import random
from pathlib import Path

import xlsxwriter

from noron.tables.school_sheet import FAMILY_NAMES, GIVEN_NAMES, MIDDLE_NAMES

TERMS = [f"HK{half} {year}-{year + 1}" for year in (2022, 2023, 2024) for half in (1, 2)]
SUBJECTS = {"Maths": -0.4, "Literature": 0.1, "English": -0.2, "Physics": 0.0, "History": 0.5}
CLASSES = {"12A1": 0, "12A2": 0, "12A3": 0, "12A4": 0, "11A1": 2, "11A2": 2, "11A3": 2, "11A4": 2}  # Their first terms.
CLASS_SIZE = 40


def marks_of(student, first_term, rng):
    ability, talents = rng.gauss(6.9, 1.0), {subject: rng.gauss(0, 0.6) for subject in SUBJECTS}
    is_drifting = False
    for term in TERMS[first_term:]:
        ability += rng.gauss(0, 0.25) - 0.9 * is_drifting
        is_drifting = rng.random() < (0.6 if is_drifting else 0.06)
        for subject, ease in SUBJECTS.items():
            mark = round(min(max(ability + ease + talents[subject] + rng.gauss(0, 0.5), 0), 10), 1)
            absences = int(rng.gammavariate(4 if is_drifting else 1, 1))
            yield student, term, subject, None if rng.random() < 0.01 else mark, absences


def write_records(path, seed=0):
    rng, marks = random.Random(seed), []
    with xlsxwriter.Workbook(path) as book:
        for place, (name, first_term) in enumerate(CLASSES.items()):
            sheet = book.add_worksheet(name)
            sheet.write(0, 0, f"Class list {name}")
            sheet.write_row(2, 0, ["No.", "Student ID", "Name", "Sex", "Distance (km)"])
            for number in range(1, CLASS_SIZE + 1):
                student = f"HS{place * CLASS_SIZE + number:04d}"
                full_name = " ".join(map(rng.choice, (FAMILY_NAMES, MIDDLE_NAMES, GIVEN_NAMES)))
                facts = rng.choice(["Nam", "Nữ"]), round(rng.gammavariate(2, 2), 1)
                sheet.write_row(2 + number, 0, [number, student, full_name, *facts])
                marks += marks_of(student, first_term + (rng.random() < 0.05), rng)  # A few came a term late.
        sheet = book.add_worksheet("Marks")
        for row, cells in enumerate([("Student ID", "Term", "Subject", "Mark", "Absences"), *marks]):
            sheet.write_row(row, 0, cells)
    latest = {student: mark for student, _, subject, mark, _ in marks if subject == "Maths" and mark is not None}
    exam = (f"{student},{min(max(mark + rng.gauss(0, 0.7), 0), 10):.1f}\n" for student, mark in latest.items())
    path.with_name("exam.csv").write_text("Student ID,Mock exam\n" + "".join(exam), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where records.xlsx and exam.csv are written")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    write_records(folder / "records.xlsx")
    print(f"Wrote records.xlsx and exam.csv, of synthetic students, to {folder}")
