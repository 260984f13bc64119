PYTHON ?= $(shell command -v python3.11 || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo serve test lint pins

demo: $(VENV)/.installed ## Install the bare package and analyse the example reports
	@$(BIN)/hilum analyze examples

serve: $(VENV)/.installed-serve ## Serve the API and the review page, on the example reports
	@$(BIN)/hilum serve examples

test: lint ## Install everything, check the code and run the tests. Those of the page need chromium on PATH
	$(BIN)/pytest -q -rs

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins: ## Record the versions in the development environment
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e . >&2
	$(BIN)/python -m compileall -q src
	@touch $@

$(VENV)/.installed-serve: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[serve]' >&2
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	@touch $@
