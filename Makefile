# Every target sets up what it needs in .venv. Only Python 3.11 or newer, make and git are assumed.
PYTHON ?= python3
VENV ?= .venv
# Further arguments for the target's program, as in: make test ARGS='-k zuser'
ARGS ?=
IMAGE ?= grantkeeper:dev
# The first that works: a docker client may be installed with no engine behind it.
ENGINE ?= $(shell for each in docker podman buildah; do $$each info >/dev/null 2>&1 && echo $$each && break; done)

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Files go out in the order of testpaths, so the quick unit tests even out the workers at the end.
PYTEST := $(BIN)/python -m pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version=3.11 \
	--no-header --no-annotate

# The tests start Python hundreds of times, and each start would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test quick lint docs manifests lock soak bench image image-test
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "make %-11s %s\n", $$1, $$2}'

demo: $(VENV)/.sandbox ## Show grantkeeper at work on a real local cluster
	@$(BIN)/grantkeeper demo $(ARGS)

test: lint ## Run every check and test
	$(PYTEST) $(ARGS)

quick: lint ## Run lint and the unit tests, and report their branch coverage
	$(PYTEST) tests/unit --cov $(ARGS)

lint: $(VENV)/.dev ## Check style, types, layers, generated files and the docs' links
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python -m tests.lint_report
	$(BIN)/python -m devtools.generate --check
	$(BIN)/mkdocs build

docs: $(VENV)/.dev ## Serve the documentation on this machine
	$(BIN)/mkdocs serve $(ARGS)

manifests: $(VENV)/.sandbox ## Regenerate the CRDs, schemas, hooks, kustomize files and reference pages
	$(BIN)/python -m devtools.generate

soak: $(VENV)/.dev ## Run the tests in their long forms
	GRANTKEEPER_SOAK=1 $(PYTEST) $(ARGS)

bench: $(VENV)/.bench ## Run the benchmarks
	$(BIN)/python -m tests.benchmarks $(ARGS)

image: ## Build the container image; IMAGE names it
	$(or $(ENGINE),$(error Install and start docker, podman or buildah)) build --tag=$(IMAGE) $(ARGS) .

image-test: image $(VENV)/.dev ## Run the image's files against the sandbox, confined by bubblewrap
	IMAGE=$(IMAGE) IMAGE_ENGINE=$(ENGINE) $(BIN)/python -m pytest tests/image

# The runtime's versions are taken from the full lock, so the image runs what was tested.
lock: | $(BIN)/python ## Pin what pyproject.toml asks for; ARGS=--upgrade for newer versions
	$(INSTALL) uv
	$(COMPILE) --all-extras --output-file=requirements-dev.lock $(ARGS)
	$(COMPILE) --constraints=requirements-dev.lock --output-file=requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"grantkeeper needs Python 3.11 or newer: name one, as in make demo PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.sandbox: pyproject.toml requirements-dev.lock | $(BIN)/python
	$(INSTALL) --constraint=requirements-dev.lock --editable='.[sandbox]'
	@touch $@

$(VENV)/.dev: pyproject.toml requirements-dev.lock | $(BIN)/python
	$(INSTALL) --constraint=requirements-dev.lock --editable='.[sandbox,dev]'
	@touch $@ $(VENV)/.sandbox

$(VENV)/.bench: $(VENV)/.dev
	$(INSTALL) --constraint=requirements-dev.lock --editable='.[bench]'
	@touch $@
