ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
# Every job is a new process, which without bytecode would take seconds longer to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run setup test quick lint benchmark lock

run: setup
	$(BIN)/dmmd serve $(ARGS)

setup: .venv/installed

# Three processes keep two cores busy, since browser tests often wait.
test: .venv/installed-for-tests
	$(BIN)/python scripts/ensure_chromium.py
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 3 --dist worksteal $(if $(ALL),,-m "not thorough") $(ARGS)

# About a minute, with no browser.
QUICK := tests/render tests/test_contract.py tests/test_cli.py tests/analysis/test_compare.py tests/stats/test_coreset.py
quick: .venv/installed-for-tests
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 3 --dist worksteal $(QUICK) $(ARGS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-for-tests
	$(BIN)/python -m benchmarks $(ARGS)

# After a change to the dependencies in pyproject.toml.
lock: setup
	$(BIN)/pip install --quiet uv
	$(BIN)/uv lock
	$(BIN)/uv export --quiet --no-hashes --no-annotate --no-emit-project --no-dev --extra s3 -o requirements.txt
	$(BIN)/uv export --quiet --no-hashes --no-annotate --no-emit-project --only-dev -o tests/requirements.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("Python 3.11 to 3.14 is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing the packages. This takes a minute or two, once."
	$(BIN)/pip install --quiet -r requirements.txt -e .
	@touch $@

.venv/installed-for-tests: .venv/installed tests/requirements.txt
	$(BIN)/pip install --quiet -r tests/requirements.txt
	@touch $@
