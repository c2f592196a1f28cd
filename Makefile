PYTHON ?= python3
PYTHON_VERSION := $(shell cat .python-version)
BIN := .venv/bin
CHAPTER ?= *
COMMA := ,
LOCKED := --build-constraints requirements-dev.txt
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python $(LOCKED)
# One set of versions for every system. Only wheels are installed, so nothing is ever compiled:
# the two exceptions are pure Python.
LOCK = $(BIN)/uv pip compile --quiet --universal --python-version $(PYTHON_VERSION) \
	--only-binary :all: --no-binary odfpy --no-binary coarsened-bayes --emit-build-options \
	--fork-strategy fewest --no-annotate --custom-compile-command "make lock"
BUILD := $(BIN)/jupyter-book build . --all --warningiserror --nitpick --keep-going
# One process to a core, so one BLAS thread to a process.
PYTEST := OPENBLAS_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 $(BIN)/pytest --numprocesses auto
NBVAL := $(PYTEST) --nbval --dist loadfile
FRESH_OUTPUTS := _build/outputs
DOWNLOADS := _build/downloads

# Chapters run on the environment's own kernel.
export PATH := $(CURDIR)/$(BIN):$(PATH)
# uv compiles no bytecode, so without a cache every process would compile SciPy afresh.
unexport PYTHONDONTWRITEBYTECODE

.NOTPARALLEL:
.PHONY: book site pdf outputs wheel refresh lint bench calibration lock upgrade
.PHONY: test test-fast test-unit test-chapters test-site test-install test-downloads

book: outputs
	BOOK_OUTPUTS=$(FRESH_OUTPUTS) $(BUILD)

site: .venv/book.installed
	$(BUILD)

pdf: outputs
	BOOK_OUTPUTS=$(FRESH_OUTPUTS) $(BUILD) --builder pdflatex

outputs: .venv/book.installed
	$(BIN)/python tools/execute_notebooks.py --into $(FRESH_OUTPUTS)

wheel: .venv/uv.installed
	$(BIN)/uv build --wheel $(LOCKED)

refresh: .venv/book.installed
	$(BIN)/python tools/execute_notebooks.py chapters/$(CHAPTER).ipynb

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/bench.installed
	$(BIN)/python -m benchmarks.timing

calibration: .venv/bench.installed
	$(BIN)/python -m benchmarks.calibration

lock: .venv/uv.installed
	$(LOCK) pyproject.toml --extra book --group site --group dev -o requirements-dev.txt
	$(LOCK) pyproject.toml --extra bench -c requirements-dev.txt -o requirements-bench.txt
	$(LOCK) --group site -c requirements-dev.txt -o requirements-site.txt
	echo "-e .[book]" | $(LOCK) - -c requirements-dev.txt -o requirements.txt

upgrade: LOCK += --upgrade
upgrade: lock

test: test-unit test-chapters

test-fast: .venv/dev.installed
	$(PYTEST) --dist worksteal -m "not slow and not browser and not network"

test-unit: .venv/dev.installed
	$(PYTEST) --dist worksteal

test-chapters: .venv/dev.installed
	$(NBVAL) chapters/$(CHAPTER).ipynb

test-site: .venv/dev.installed
	$(PYTEST) --dist worksteal -m browser tests/browser

test-install: .venv/dev.installed
	$(PYTEST) -m network tests/install

# The site's notebooks, in a separate directory, on a kernel that has only the `book` extra.
# The pins install nothing: they only choose the versions that gave the stored digits.
test-downloads: .venv/dev.installed
	rm -rf $(DOWNLOADS)
	mkdir -p $(DOWNLOADS)/notebooks
	cp _build/html/_sources/chapters/$(CHAPTER).ipynb $(DOWNLOADS)/notebooks
	$(BIN)/uv venv --quiet --python $(BIN)/python $(DOWNLOADS)/env
	$(BIN)/uv pip install --quiet --python $(DOWNLOADS)/env --constraints requirements-dev.txt \
		$(LOCKED) --refresh-package coarsened-bayes ".[book]"
	$(DOWNLOADS)/env/bin/python -m ipykernel install --sys-prefix --name downloads
	JUPYTER_PATH=$(CURDIR)/$(DOWNLOADS)/env/share/jupyter \
		$(NBVAL) --nbval-kernel-name downloads $(DOWNLOADS)/notebooks

# A change of .python-version replaces the environment.
.venv/uv.installed: .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < ($(subst .,$(COMMA),$(PYTHON_VERSION))))' || { \
		echo "Python $(PYTHON_VERSION) or later is required; $(PYTHON) is $$($(PYTHON) --version 2>&1)." \
			"Install it, and run make with PYTHON=python$(PYTHON_VERSION)." >&2; \
		exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --only-binary :all: uv==0.14.1
	touch $@

.venv/book.installed: requirements.txt requirements-site.txt pyproject.toml .venv/uv.installed
	$(INSTALL) -r requirements.txt -r requirements-site.txt
	touch $@

.venv/dev.installed: requirements-dev.txt .venv/book.installed
	$(INSTALL) -r requirements-dev.txt
	touch $@

.venv/bench.installed: requirements-bench.txt .venv/book.installed
	$(INSTALL) -r requirements-bench.txt
	touch $@
