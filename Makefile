PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
COMPILED := setup.py $(wildcard csrc/*.* csrc/*/*.* fastembed/_core/*.pyx fastembed/_core/*.pxd)

# Passed through the environment, so that no file name is read as shell code.
export CORPUS

.PHONY: demo test test-all lint bench docs install clean
.PHONY: sanitize fuzz test-arm test-no-avx dist test-dist

demo: install
	@$(BIN)/python examples/demo.py $${CORPUS:+"$$CORPUS"}

PARALLEL ?= --numprocesses auto --maxprocesses 4 --dist loadfile

test: $(VENV)/.test
	$(BIN)/python -m pytest $(PARALLEL) $(ARGS)

test-all: $(VENV)/.test-all test

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m pytest benchmarks $${CORPUS:+--corpus "$$CORPUS"} $(ARGS)

docs: $(VENV)/.test
	$(BIN)/python -m scripts.api_reference
	$(BIN)/python -m scripts.speed_chart

# $(call build_apart,NAME) builds the package into build/NAME/lib. Commands run from that folder, so
# that they and their children import that build and no other.
build_apart = $(BIN)/python setup.py -q build --build-base build/$(1) --build-lib build/$(1)/lib
inside = cd build/$(1)/lib && PYTHONPATH="$(CURDIR)/build/$(1)/lib:$(CURDIR)"
PYTEST_APART = -m pytest -o pythonpath=

# One build serves both: atheris has the sanitizers' runtime, and follows the coverage counters.
# Without the pragmas no loop is unrolled, which with checks in it would compile for many minutes.
CLANG ?= clang
SANITIZERS := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
	-fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth -O1 -gline-tables-only \
	-D_Pragma(x)= -Wno-builtin-macro-redefined
SANITIZED = $(call inside,sanitize) PYTHONMALLOC=malloc UBSAN_OPTIONS=print_stacktrace=1 \
	ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0:allocator_may_return_null=1 \
	LD_PRELOAD="$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
	$(BIN)/python
TESTS ?= tests
FUZZ_SECONDS ?= 180

.PHONY: sanitized-build
sanitized-build: $(VENV)/.test $(VENV)/.platforms
	CC="$(CLANG)" CFLAGS="$(SANITIZERS)" $(call build_apart,sanitize)

SANITIZED_TESTS = $(SANITIZED) $(PYTEST_APART) --capture=sys -m "not (corpus or native)" $(ARGS) \
	$(addprefix "$(CURDIR)"/,$(TESTS))

# The tests that fork get a process to themselves: after other tests, a sanitized child can hang.
# Status 5 means that TESTS has none of them.
sanitize: sanitized-build
	$(SANITIZED_TESTS) $(PARALLEL) -k "not forked_child"
	$(SANITIZED_TESTS) -k forked_child || test $$? = 5

fuzz: sanitized-build
	$(SANITIZED) -m fuzz $(FUZZ_SECONDS) $(TARGETS)

ARM_CC ?= aarch64-linux-gnu-gcc
# Only these files are named, because an emulator takes a minute to import the rest.
KERNEL_TESTS = -m "kernel and not corpus" $(ARGS) \
	$(addprefix "$(CURDIR)"/,$(shell grep -rlwE --include='test_*.py' 'isa|mark.kernel' $(TESTS)))

build/arm/python: platforms/arm.sh | $(BIN)/python
	platforms/arm.sh $(BIN)/python build/arm

test-arm: $(VENV)/.platforms build/arm/python
	CC="$(ARM_CC)" LDSHARED="$(ARM_CC) -shared" _PYTHON_HOST_PLATFORM=linux-aarch64 \
		CPPFLAGS="-idirafter build/arm/root/usr/include" $(call build_apart,arm)
	$(call inside,arm) FASTEMBED_EXPECTED_ISA=neon ../python $(PYTEST_APART) $(KERNEL_TESTS)

test-no-avx: $(VENV)/.test
	env -u OPENBLAS_CORETYPE FASTEMBED_EXPECTED_ISA=portable qemu-x86_64 -cpu Nehalem \
		$(BIN)/python -m pytest $(KERNEL_TESTS)

# The wheel is built from the sdist, which shows that the sdist is whole.
dist: $(VENV)/.platforms
	rm -rf dist build/wheel
	LDSHARED="$(CC) -shared" $(BIN)/python -m build --outdir build/wheel
	PATH="$(BIN):$$PATH" auditwheel repair --wheel-dir dist build/wheel/*.whl
	mv build/wheel/*.tar.gz dist
	$(BIN)/abi3audit --strict --summary dist/*.whl

test-dist: $(VENV)/.platforms
	$(BIN)/python -m pytest platforms $(ARGS)

install: $(VENV)/.installed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# The packages of one extra, without compiling ours a second time.
EXTRAS := $(addprefix $(VENV)/.,test test-all bench lint)
$(EXTRAS): | install
$(EXTRAS) $(VENV)/.platforms: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))\
	['project']['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(BIN)/python -m pip install --quiet --requirement $@.txt
	@touch $@

clean:
	rm -rf $(VENV) build dist *.egg-info fastembed/_core/*.so
