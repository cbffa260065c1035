# Use the active virtual or conda environment (never conda's base), or else make .venv.
CONDA := $(if $(filter-out base,$(CONDA_DEFAULT_ENV)),$(CONDA_PREFIX))
ENV := $(or $(VIRTUAL_ENV),$(CONDA),.venv)
PYTHON ?= python3
RUN := "$(ENV)/bin/python" -m
SIMBIAS := "$(ENV)/bin/simbias"
# What the environment was last set up from: this folder, and these two files.
WANTED := $(CURDIR) $(shell cat pyproject.toml constraints.txt | cksum)

.PHONY: book lab test check lint benchmarks verdicts env

book: env
	$(SIMBIAS) build

lab: env
	$(RUN) jupyterlab --notebook-dir=. $(LABFLAGS) book/compositional/mappings.ipynb

test: env
	$(RUN) pytest -q -n 2 --dist loadfile

check: book
	$(RUN) pytest -q -n 2 checks

lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

# Older OpenBLAS builds are sometimes held to a slow kernel by these variables.
benchmarks: env
	for file in benchmarks/time_*.py; do \
		env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "$(ENV)/bin/python" $$file || exit; \
	done

verdicts: book
	"$(ENV)/bin/python" checks/verdicts.py

env:
	@test -x "$(ENV)/bin/python" || $(PYTHON) -m venv "$(ENV)"
	@if [ "$$(cat "$(ENV)/.simbias" 2>/dev/null)" != "$(WANTED)" ]; then \
		echo "Installing into $(ENV)" && \
		$(RUN) pip install --quiet -c constraints.txt -e ".[dev,lab]" && \
		$(RUN) simbias.gp.install && \
		echo "$(WANTED)" > "$(ENV)/.simbias"; \
	fi
