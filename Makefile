# Every target sets up what it needs, in VENV, without root.
# STACK=mpich or STACK=openmpi takes MPI and a parallel HDF5 from conda-forge, and builds h5py on them.
STACK :=
# PYTHON selects an interpreter. By default, scripts/find-python finds the one in .python-version.
export PYTHON
CONDA ?= micromamba
VENV ?= .venv$(STACK:%=-%)
HAND_OFF_VENV ?= .venv-hand-off
RANKS ?= 2
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
PIP_INSTALL := -m pip install --quiet
KERNELS := $(shell find kernels -name '*.pyx' -o -name '*.pxd' -o -name '*.pxi' -o -name '*.h')

.PHONY: install demo test test-mpi bench validate lint test-install clean
.PHONY: create-venv create-hand-off-venv create-peers-venv

# In a second make, which sees that a fresh installation has already built the kernels.
install: $(VENV)/.installed
	@$(MAKE) --no-print-directory --silent $(VENV)/.built

ifeq ($(STACK),)
PROJECT := .[mpich]

# Phony and order-only: every make checks the environment's Python version, and reinstalls nothing.
create-venv:
	@scripts/create-venv $(VENV)

$(VENV)/.installed: | create-venv
else
$(VENV)/.created: environment.yml
	mkdir -p build
	sed 's/mpi_mpich/mpi_$(STACK)/' $< >build/environment-$(STACK).yml
	$(CONDA) env create --quiet --yes --prefix $(abspath $(VENV)) --file build/environment-$(STACK).yml
	touch $@

# Not the mpich extra, which would overwrite the MPI that h5py is linked to.
PROJECT := .

$(VENV)/.installed: $(VENV)/.parallel-h5py

# From source, because conda-forge's MPI builds of h5py do not resolve for every Python version.
# MPICH_CC and OMPI_CC make mpicc call the system's compiler instead of conda's.
$(VENV)/.parallel-h5py: $(VENV)/.created
	$(BIN)/python $(PIP_INSTALL) --group build pkgconfig
	MPICH_CC='$(CC)' OMPI_CC='$(CC)' CC=$(BIN)/mpicc CFLAGS='-O1 -g0' \
		HDF5_MPI=ON HDF5_DIR=$(abspath $(VENV)) \
		$(BIN)/python $(PIP_INSTALL) --no-build-isolation --no-cache-dir --no-binary h5py h5py
	$(BIN)/python -c 'import h5py; assert h5py.get_config().mpi, "h5py was built without MPI"'
	touch $@

# PyPI's serial h5py, off the import path, for the tests that pass checkpoints between builds.
$(VENV)/serial-h5py: $(VENV)/.created
	$(BIN)/python $(PIP_INSTALL) --upgrade --no-deps --only-binary h5py --target $@ h5py

test test-mpi: $(VENV)/serial-h5py
test test-mpi: export CHIRPSIEVE_SERIAL_H5PY := $(abspath $(VENV))/serial-h5py
endif

$(VENV)/.installed: pyproject.toml
	$(BIN)/python $(PIP_INSTALL) --group build
	$(BIN)/python $(PIP_INSTALL) --no-build-isolation --editable '$(PROJECT)'
	touch $@ $(VENV)/.built

# A dependency group. pip check fails if its pins moved a library below chirpsieve's minimum version.
$(VENV)/.group-%: $(VENV)/.installed
	$(BIN)/python $(PIP_INSTALL) --group $*
	$(BIN)/python -m pip check
	touch $@

# bilby and PESummary, which the hand-off tests run in subprocesses.
create-hand-off-venv:
	@scripts/create-venv $(HAND_OFF_VENV)

$(HAND_OFF_VENV)/.installed: pyproject.toml | create-hand-off-venv
	$(@D)/bin/python $(PIP_INSTALL) --only-binary :all: --group hand-off
	touch $@

$(VENV)/.built: setup.py $(KERNELS)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

demo: install
	$(BIN)/mpirun -n $(RANKS) $(BIN)/chirpsieve run configs/demo.yaml --out runs/demo

test: export CHIRPSIEVE_HAND_OFF_PYTHON := $(abspath $(HAND_OFF_VENV))/bin/python
test: install $(VENV)/.group-test $(HAND_OFF_VENV)/.installed
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

test-mpi: install $(VENV)/.group-test
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile -m mpi

# Simulated events, and every config.yaml under CHIRPSIEVE_CASES. BENCH takes benchmarks/main.py's options.
bench: install .venv-peers/.installed
	$(BIN)/python benchmarks/main.py $(wildcard $(CHIRPSIEVE_CASES:%=%/*/config.yaml)) \
		--out runs/bench --peer-python .venv-peers/bin/python $(BENCH)

# Resumable. The second campaign borrows the noise of these directories under CHIRPSIEVE_CASES.
REAL_NOISE ?= bursts gw190413 gw190514 gw191109 loud_blip tomte
validate: install $(VENV)/.group-test
	PYTHONPATH=tests $(BIN)/python validation/main.py --out runs/validation --ranks $(RANKS) \
		$(foreach cases,$(CHIRPSIEVE_CASES),$(REAL_NOISE:%=$(cases)/%/config.yaml)) $(VALIDATE)
	$(BIN)/python validation/mutants.py

create-peers-venv:
	@scripts/create-venv .venv-peers

.venv-peers/.installed: pyproject.toml | create-peers-venv
	$(@D)/bin/python $(PIP_INSTALL) --prefer-binary --group benchmark-peers
	touch $@

lint: install $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/cython-lint $(filter-out %.h,$(KERNELS))

test-install:
	scripts/test-install

clean:
	rm -rf build dist $(VENV)/.built
	find kernels -name '*.so' -delete
