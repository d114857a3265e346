PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
COMPILED := setup.py $(wildcard csrc/*.* csrc/*/*.* fastembed/_core/*.pyx fastembed/_core/*.pxd)

# Passed through the environment, so that no file name is read as shell code.
export CORPUS

.PHONY: demo test test-all lint bench install clean

demo: install
	@$(BIN)/python examples/demo.py $${CORPUS:+"$$CORPUS"}

test: $(VENV)/.test
	$(BIN)/python -m pytest $(ARGS)

test-all: $(VENV)/.test-all test

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m pytest benchmarks $${CORPUS:+--corpus "$$CORPUS"} $(ARGS)

install: $(VENV)/.installed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# The packages of one extra, without compiling ours a second time.
$(VENV)/.test $(VENV)/.test-all $(VENV)/.bench $(VENV)/.lint: $(VENV)/.%: pyproject.toml | install
	$(BIN)/python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))\
	['project']['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(BIN)/python -m pip install --quiet --requirement $@.txt
	@touch $@

clean:
	rm -rf $(VENV) build *.egg-info fastembed/_core/*.so
