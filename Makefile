# make run        set up, then classify real digits on the RTL
# make build      a bitstream for BOARD (ulx3s-85f or colorlight-i9) and MODEL; takes CALIBRATE, ARGS
# make [test]     set up, then run the regression; takes SIM, TEST, SINCE, SEED, WAVES, JOBS, DATA
# make ALL=1      the same with its longest tests, as in the gate
# make lint       format, types, imports and RTL lint
# make gate       all that a pull request must pass; STEPS picks a part
# make accept     take the present cycles, area, clocks, tests and coverage as the gate's baselines
# make nightly    the long tests from a fresh seed on both simulators, then mutate
# make route      the gate's step that routes the critical blocks on an ECP5; takes TEST
# make mutate     test the benches with MUTANTS random mistakes in the RTL; takes SEED and FILES
# make bench      the published figures; takes BENCH and DATA
# make debug      waves of the last failure: a test's, or that of a command in OUT

PYTHON ?= python3
SIM ?= verilator
JOBS ?= auto
OUT ?= out
BOARD ?= ulx3s-85f
MODEL ?= examples/mnist_int8.onnx
CALIBRATE ?= $(if $(filter examples/mnist_%,$(MODEL)),examples/mnist_500.npz)
MUTANTS ?= 300
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
# Whoever chooses tests or asks for more of them also gets those in tb/long_tests.txt.
QUICK = $(if $(TEST)$(SINCE)$(DATA)$(filter 1,$(ALL) $(NIGHTLY)),,-m "not long")

# The tests start Python some 600 times, and each would compile all that it imports again.
unexport PYTHONDONTWRITEBYTECODE
export SIM SEED TEST SINCE BASE WAVES DATA SHARD NIGHTLY JOBS

# Tests already run one on each core, where more threads only get in each other's way.
test gate mutate: export OMP_NUM_THREADS = 1
test gate mutate: export OPENBLAS_NUM_THREADS = 1

.PHONY: test run build lint gate accept nightly route mutate bench debug setup clean

# After a change, its nearest benches come first and alone: a verdict on them takes seconds.
test: setup
	$(if $(SINCE),$(if $(TEST),,PART=nearest $(BIN)/pytest -q -ra))
	$(if $(SINCE),$(if $(TEST),,PART=rest)) $(BIN)/pytest -q -ra -n $(JOBS) --dist worksteal $(QUICK) \
	  --junitxml build/$(SIM).xml
	$(if $(QUICK),@echo "The tests in tb/long_tests.txt were left out: make ALL=1 and make gate run them.")

run: .venv/.package
	$(BIN)/goldgate run examples/mnist_int8.onnx --inputs examples/mnist_500.npz --limit 100 \
	  --sim $(SIM) --out "$(OUT)" $(if $(filter 1,$(WAVES)),--waves)

build: .venv/.package
	$(BIN)/goldgate build "$(MODEL)" --board "$(BOARD)" --out "$(OUT)" \
	  $(if $(CALIBRATE),--calibrate "$(CALIBRATE)") $(ARGS)

lint: setup
	$(BIN)/python -m ci.gate lint

gate: setup
	$(BIN)/python -m ci.gate $(STEPS)

# Coverage is that of the last `make gate`.
accept: setup
	for step in $(or $(STEPS),benches cycles area route coverage); do \
	  $(BIN)/python -m ci.$$step --accept || exit; done

nightly: setup
	$(MAKE) --keep-going nightly-verilator nightly-icarus mutate \
	  SEED=$(or $(SEED),$(shell date +%Y%m%d))

nightly-%:
	$(MAKE) test NIGHTLY=1 SIM=$*

route: setup
	$(BIN)/python -m ci.route

mutate: setup
	$(BIN)/python -m scripts.mutate --count $(MUTANTS) --only "$(FILES)"

bench: setup
	$(BIN)/python -m scripts.bench $(BENCH)

debug: .venv/.package
	$(BIN)/goldgate debug "$$(dirname "$$(ls -t "$(OUT)/replay.json" \
	  "$(or $(BENCH_FOLDER),build)/last_failure/replay.json" 2>/dev/null | head -n 1)")"

setup: .venv/.requirements

clean:
	rm -rf build .mypy_cache .pytest_cache .ruff_cache .import_linter_cache .hypothesis

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.package: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# PyPI's PyTorch for Linux brings several GB of CUDA. So take a wheel that pip has at hand, or else
# the CPU build, with one short try because many machines can reach only PyPI or a mirror of it.
INSTALL = $(BIN)/python -m pip install --quiet --no-compile
INSTALL_TORCH = $(INSTALL) --no-deps $$(grep '^torch==' requirements.txt)

# pip would compile on one core, the packages' own tests too. A few of their files never compile.
.venv/.requirements: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL_TORCH) --no-index 2>/dev/null \
	  || $(INSTALL_TORCH) --index-url $(TORCH_INDEX) --retries 0 --timeout 10 2>/dev/null \
	  || echo "No PyTorch from $(TORCH_INDEX): taking PyPI's, which may bring CUDA."
	$(INSTALL) --requirement requirements.txt
	$(BIN)/python -m compileall -qq -j 0 -x '/tests?/' .venv/lib goldgate golden || true
	touch .venv/.package $@
