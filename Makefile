# Every target does its own set-up: a virtual environment in .venv, and SWI-Prolog if it is missing.

PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, which would each compile tbrl if bytecode were not cached.
# Each worker has one core, on which BLAS threads would only spin.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist worksteal

.PHONY: demo test test-slow lint bench prolog

demo: .venv/.core prolog
	$(BIN)/tbrl solve fill_the_gaps

test: .venv/.extras prolog
	$(PYTEST) -m "not slow" --example-share 0.25

test-slow: .venv/.extras prolog
	$(PYTEST) -m "slow or hypothesis"

lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.extras prolog
	$(BIN)/python benchmarks/speed.py --write

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15))' || \
		{ echo "tbrl needs Python 3.15 or later. Name one with: make PYTHON=python3.15" >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(call install,Python's venv module,python3-venv,python)
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.extras: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[all,dev]'
	@touch $@ .venv/.core

prolog:
	@command -v swipl >/dev/null || $(call install,SWI-Prolog,swi-prolog-nox,swi-prolog)

# $(call install,what,apt package,Homebrew formula)
install = if command -v apt-get >/dev/null; then \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		echo "$(1) is missing. Installing it with: $${sudo:+sudo }apt-get install $(2)"; \
		$$sudo apt-get update -qq; \
		$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(2); \
	elif command -v brew >/dev/null; then \
		echo "$(1) is missing. Installing it with: brew install $(3)"; \
		brew install $(3); \
	else \
		echo "$(1) is missing, and there is no apt-get or Homebrew to install it with." >&2; exit 1; \
	fi
