# Each target sets up what it needs in .venv. All it takes is Python 3.11 or later: make demo PYTHON=python3.13
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
BENCHMARKS := training predicting table_speed reasons classical forecasting reading scale dmx exports studio
ON_PUBLIC_DATA := compact commands accuracy records classic_digits digits digit_pages forms
unexport PYTHONDONTWRITEBYTECODE  # The tests start many processes, which would each compile every module anew.

.PHONY: demo lint test test-windows bench constraints

demo: .venv/has-noron
	$(BIN)/python examples/school_records.py demo
	$(BIN)/noron train demo/records.xlsx --sheet all --related Marks --target Mark --ahead 1 -o demo/next-term.noron
	$(BIN)/noron predict demo/next-term.noron demo/records.xlsx --sheet all --outcome "<5" --top 30 -o demo/counselling.xlsx --force
	$(BIN)/python examples/school_sheet.py demo
	$(BIN)/noron train demo/last-year.csv --target Result -o demo/result.noron
	$(BIN)/noron predict demo/result.noron demo/next-term.csv -o demo/predictions.csv --force
	$(BIN)/noron report demo/result.noron -o demo/report.html --force

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

# WINDOWS_PYTHON starts a Windows Python, such as one under Wine, that has this clone and its dev group installed.
# The tests' own files are UTF-8. Where noron itself leaves an encoding to the code page, the warning fails the test.
test-windows:
	$(if $(WINDOWS_PYTHON),,$(error Name Windows' Python: make test-windows WINDOWS_PYTHON="wine python.exe"))
	$(WINDOWS_PYTHON) -X utf8 -X warn_default_encoding -m pytest $(TESTS)

# A missed target fails it, but only after all have run.
bench: .venv/has-dev .venv/has-peers
	$(if $(NORON_DATA),,@echo "Left out, since NORON_DATA is not set: $(ON_PUBLIC_DATA)")
	@status=0; for name in $(BENCHMARKS) $(if $(NORON_DATA),$(ON_PUBLIC_DATA)); do \
		$(BIN)/python benchmarks/$$name.py || status=1; done; exit $$status

# Run this after changing a dependency. Pins that still fit are kept; delete constraints.txt first to renew them all.
constraints: .venv/has-pip
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--quiet --no-header --no-annotate -o constraints.txt

# pip reads dependency groups from 25.1 on.
.venv/has-pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("noron needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv .venv
	$(INSTALL) "pip>=25.1"
	@touch $@

.venv/has-noron: .venv/has-pip pyproject.toml constraints.txt
	$(INSTALL) -c constraints.txt --editable .
	@touch $@

.venv/has-dev: .venv/has-noron
	$(INSTALL) --no-compile -c constraints.txt --group dev
	@touch $@

# Without the constraints, since statsforecast needs an older pandas. Whatever else is installed stays.
.venv/has-peers: .venv/has-dev
	$(INSTALL) --no-compile --group peers
	@touch $@
