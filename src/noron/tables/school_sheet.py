"""Two synthetic sheets of a vocational school: last year's, with results, and next term's, without.

Nobody in them is real. The result follows ``expected_mark`` plus noise; the id, name and birth date play no part.
"""

import csv
import math
import random
from datetime import date, timedelta
from pathlib import Path

FAMILY_NAMES = ["Nguyễn", "Trần", "Lê", "Phạm", "Hoàng", "Huỳnh", "Phan", "Vũ", "Võ", "Đặng", "Bùi", "Đỗ"]
MIDDLE_NAMES = ["Văn", "Thị", "Minh", "Ngọc", "Thanh", "Hữu", "Đức", "Thu", "Quốc", "Gia"]
GIVEN_NAMES = ["An", "Bình", "Châu", "Dũng", "Giang", "Hà", "Hải", "Hương", "Khoa", "Lan", "Linh", "Phúc", "Thảo"]
# Each major with what it adds to a mark: cookery, accounting, mechanics, electrics and computing.
MAJORS = {"Nấu ăn": 0.6, "Kế toán": 0.2, "Cơ khí": 0.0, "Điện công nghiệp": -0.2, "Tin học": -0.5}
# Each shift with the most that absences can cost in it: morning, afternoon and evening.
SHIFTS = {"Sáng": 2.0, "Chiều": 2.0, "Tối": 3.5}
# Each result with the lowest mark that earns it: very good, good, average and weak.
BANDS = {"Giỏi": 8.0, "Khá": 6.5, "Trung bình": 5.0, "Yếu": -math.inf}
NOISE = 0.35
BLANK_SHARE = 0.03

Row = dict[str, str]


def expected_mark(*, major: str, shift: str, entry: float, absences: int, midterm: float, income: int) -> float:
    """Return the final mark out of ten, before noise. A few absences cost little; the harm sets in around eight."""
    missed = SHIFTS[shift] / (1 + math.exp((8 - absences) / 1.5))
    means = 0.3 * math.log(income / 10_000_000)
    return 0.8 + 0.7 * midterm + 0.25 * entry + MAJORS[major] + means - missed


def make_rows(count: int, seed: int, *, first_id: int = 1) -> list[Row]:
    """Return ``count`` students as a sheet would hold them: every cell is text, and a few are blank."""
    rng = random.Random(seed)
    return [_student(number, rng) for number in range(first_id, first_id + count)]


def _student(number: int, rng: random.Random) -> Row:
    def mark_near(mean: float, spread: float) -> float:
        return round(min(max(rng.gauss(mean, spread), 0.0), 10.0), 1)

    def seldom_blank(value: float) -> str:
        return "" if rng.random() < BLANK_SHARE else str(value)

    major, shift = rng.choice(list(MAJORS)), rng.choice(list(SHIFTS))
    entry = mark_near(6.5, 1.2)
    midterm = mark_near(2.6 + 0.6 * entry, 1.3)
    absences = int(rng.gammavariate(1.5, 3.5))
    income = int(round(rng.lognormvariate(math.log(10_000_000), 0.5), -5))  # Đồng a month.
    mark = expected_mark(major=major, shift=shift, entry=entry, absences=absences, midterm=midterm, income=income)
    mark += rng.gauss(0, NOISE)
    return {
        "Student ID": f"{number:06d}",
        "Name": " ".join(rng.choice(names) for names in (FAMILY_NAMES, MIDDLE_NAMES, GIVEN_NAMES)),
        "Birth date": str(date(2003, 1, 1) + timedelta(days=rng.randrange(5 * 365))),
        "Major": major,
        "Shift": shift,
        "Entry mark": seldom_blank(entry),
        "Absences": str(absences),
        "Midterm mark": str(midterm),
        "Family income": seldom_blank(income),
        "Result": next(band for band, lowest in BANDS.items() if mark >= lowest),
    }


def write_sheet(path: Path, rows: list[Row], *, without: str | None = None) -> None:
    """Write the rows as CSV, with the byte-order mark that Excel needs to show Vietnamese."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, [column for column in rows[0] if column != without], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def write_last_year(path: Path) -> None:
    write_sheet(path, make_rows(600, seed=0))


def write_next_term(path: Path) -> None:
    write_sheet(path, make_rows(120, seed=1, first_id=601), without="Result")
