# Each target creates .venv first, if it is missing.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo english test check

install: $(VENV)/.installed

$(VENV)/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

$(VENV)/.installed-dev: requirements-dev.txt $(VENV)/.installed
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

demo: $(VENV)/.installed
	$(BIN)/python run_ner.py demo --output_dir out/demo --overwrite_output_dir
	$(BIN)/healthner tag out/demo docs/examples.txt --format text

english: $(VENV)/.installed
	$(BIN)/python run_ner.py english --output_dir out/english $(FLAGS)
	$(BIN)/healthner tag out/english docs/examples.txt --format text

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n 2 --dist loadfile --cov

check: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
