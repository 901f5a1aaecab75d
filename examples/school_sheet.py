"""Write the synthetic school sheets that the walk-through and the studio use.

python examples/school_sheet.py FOLDER
"""

import argparse
from pathlib import Path

from noron.tables.school_sheet import write_last_year, write_next_term

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("folder", type=Path, help="where last-year.csv and next-term.csv are written")
folder = parser.parse_args().folder
folder.mkdir(parents=True, exist_ok=True)
write_last_year(folder / "last-year.csv")
write_next_term(folder / "next-term.csv")
print(f"Wrote last-year.csv and next-term.csv, both of synthetic students, to {folder}")
