"""Jobs that are killed, signalled or fail, under each MPI and HDF5 build."""

import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest

from chirpsieve.io.names import CHECKPOINT_FILE, PREVIOUS_CHECKPOINT_FILE
from preemption import (
    CHECKPOINT_EVERY_BATCH,
    CHECKPOINT_MESSAGE,
    ONE_BATCH,
    SERIAL_H5PY_ENVIRONMENT,
    UNREACHABLE_TARGET,
    count_log_matches,
    find_partial_checkpoints,
    kill_repeatedly,
    launch_run,
    read_sweep_count,
)
from support import ENVIRONMENT, build_command, read_datasets, run_chirpsieve

pytestmark = pytest.mark.mpi

KILL_DURING_SECOND_WRITE = """
import os, signal, h5py
def flush_only_once(file, flush=h5py.File.flush):
    h5py.File.flush = lambda file: os.kill(os.getpid(), signal.SIGKILL)
    flush(file)
h5py.File.flush = flush_only_once
"""
# The kernel then fails that rank's writes, as on a full disk or an exceeded quota.
LIMIT_FILE_SIZE_ON_RANK = """
import resource
from mpi4py import MPI
if MPI.COMM_WORLD.rank == {}:
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
"""
RAISE_ON_RANK = """
from mpi4py import MPI
from chirpsieve.sampler.ladder import Ladder
if MPI.COMM_WORLD.rank == {}:
    Ladder.execute_command = lambda *_: 1 / 0
"""
EXTRA_SWEEPS = ["--set", "sampler.max_sweeps=44"]


def test_killed_jobs_give_the_samples_of_an_uninterrupted_run(
    short_config, reference_run, tmp_path
):
    run = tmp_path / "at 12:00"  # MPI-IO can parse the text before a colon as a file system type
    arguments = ["run", short_config, "--out", run, *CHECKPOINT_EVERY_BATCH]
    command = build_command(*arguments, ranks=2, fault=KILL_DURING_SECOND_WRITE)
    subprocess.run(command, env=ENVIRONMENT, stdin=subprocess.DEVNULL, timeout=400)
    assert find_partial_checkpoints(run)
    assert count_log_matches(run, CHECKPOINT_MESSAGE) == 1

    checkpoint_count = count_log_matches(reference_run, CHECKPOINT_MESSAGE) - 2
    kill_repeatedly(short_config, run, np.random.default_rng(0), 4, checkpoint_count)
    run_chirpsieve(*arguments, ranks=2)
    assert read_datasets(run) == read_datasets(reference_run)
    assert {path.name for path in run.iterdir()} == {path.name for path in reference_run.iterdir()}


@pytest.mark.skipif(
    SERIAL_H5PY_ENVIRONMENT == ENVIRONMENT, reason="needs make's STACK=mpich or openmpi"
)
def test_serial_and_parallel_h5py_resume_each_others_checkpoints(
    short_config, reference_run, tmp_path
):
    assert h5py.get_config().mpi
    assert_serial = [sys.executable, "-c", "import h5py; assert not h5py.get_config().mpi"]
    subprocess.run(assert_serial, env=SERIAL_H5PY_ENVIRONMENT, check=True)
    arguments = ["run", short_config, "--out", tmp_path]
    # Five ranks leave one with no chain to write.
    for ranks, environment in ((5, ENVIRONMENT), (3, SERIAL_H5PY_ENVIRONMENT)):
        run_chirpsieve(
            *arguments, *ONE_BATCH, ranks=ranks, environment=environment, expected_status=77
        )
    run_chirpsieve(*arguments, ranks=2)
    assert read_datasets(tmp_path) == read_datasets(reference_run)


def test_sigusr1_to_the_launcher_writes_a_checkpoint(short_config, copied_run):
    before = read_sweep_count(copied_run)
    with launch_run(short_config, copied_run, *UNREACHABLE_TARGET, ranks=2) as job:
        job.send_signal(signal.SIGUSR1)
        assert job.wait(200) == 77
    assert read_sweep_count(copied_run) > before


def test_signal_during_initialization_exits_77_and_releases_the_lease(short_config, tmp_path):
    fault = (
        "import signal, chirpsieve.run.state as state\n"
        "state.create_setup = lambda *_, **__: signal.raise_signal(signal.SIGUSR1)"
    )
    run_chirpsieve("run", short_config, "--out", tmp_path, ranks=2, fault=fault, expected_status=77)
    assert count_log_matches(tmp_path, "Interrupted") == 1
    assert run_chirpsieve("status", tmp_path).stdout.startswith("stopped")


@pytest.mark.parametrize("rank", [0, 1])
def test_full_disk_preserves_both_checkpoints(short_config, reference_run, copied_run, rank):
    if rank and not h5py.get_config().mpi:
        pytest.skip("with a serial h5py, only the master writes")
    arguments = ["run", short_config, "--out", copied_run, *EXTRA_SWEEPS]
    process = run_chirpsieve(
        *arguments, ranks=2, fault=LIMIT_FILE_SIZE_ON_RANK.format(rank), expected_status=1
    )
    assert process.stderr.count("cannot write a checkpoint, but the last one is intact") == 1
    assert not find_partial_checkpoints(copied_run)
    for name in (CHECKPOINT_FILE, PREVIOUS_CHECKPOINT_FILE):
        assert (copied_run / name).read_bytes() == (reference_run / name).read_bytes()


@pytest.mark.parametrize("rank", [0, 1])
def test_error_on_one_rank_terminates_all_ranks(short_config, copied_run, rank):
    arguments = ["run", short_config, "--out", copied_run, *EXTRA_SWEEPS]
    # This returns only once every rank has closed its output.
    process = run_chirpsieve(
        *arguments, ranks=3, fault=RAISE_ON_RANK.format(rank), expected_status=1
    )
    assert "ZeroDivisionError" in process.stderr
