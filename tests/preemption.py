"""Helpers that interrupt jobs. As a script, it runs the long version of the preemption test:

python tests/preemption.py CONFIG DIRECTORY [KILLS]
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from chirpsieve.io.atomic import TEMPORARY_PREFIX
from chirpsieve.io.names import CHECKPOINT_FILE, LOG_FILE
from chirpsieve.run.state import load_run_state
from support import ENVIRONMENT, build_command, read_datasets, run_chirpsieve

CHECKPOINT_EVERY_BATCH = ["--set", "checkpoint.interval=0"]
ONE_BATCH = ["--max-time", "0"]
UNREACHABLE_TARGET = ["--set", "sampler.max_sweeps=1000000", "sampler.effective_samples=100000"]
START_MESSAGE, CHECKPOINT_MESSAGE = " rank(s), with ", "Checkpoint written"
# The make targets of the parallel stacks set this variable to the location of PyPI's h5py.
_SERIAL_H5PY = os.environ.get("CHIRPSIEVE_SERIAL_H5PY")
SERIAL_H5PY_ENVIRONMENT = ENVIRONMENT | ({"PYTHONPATH": _SERIAL_H5PY} if _SERIAL_H5PY else {})
_TIMEOUT = 200  # s


def wait_until(condition, job, poll_interval=0.01):
    """Call `condition` every `poll_interval` seconds; return whether it held before `job` ended."""
    deadline = time.monotonic() + _TIMEOUT
    while not condition():
        if job.poll() is not None:
            return False
        assert time.monotonic() < deadline
        time.sleep(poll_interval)
    return True


def list_process_tree(job):
    """Return the PIDs of `job` and all its descendants."""
    pids = [job.pid]
    for pid in pids:
        with contextlib.suppress(OSError):
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                pids += map(int, children.read_text().split())
    return pids


def kill_processes(pids):
    """Send SIGKILL to all `pids`, which simulates the loss of a node."""
    for pid in reversed(pids):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@contextlib.contextmanager
def launch_job(*arguments, ranks=0):
    """Run chirpsieve with `arguments` on `ranks` in the background, and kill it after the block."""
    with subprocess.Popen(
        build_command(*arguments, ranks=ranks),
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                kill_processes(list_process_tree(job))


@contextlib.contextmanager
def launch_run(config, directory, *options, ranks=0):
    """Launch `chirpsieve run` on `config`, and yield once it holds the lease of `directory`."""
    start_count = count_log_matches(directory, START_MESSAGE)
    with launch_job("run", config, "--out", directory, *options, ranks=ranks) as job:
        started = wait_until(lambda: count_log_matches(directory, START_MESSAGE) > start_count, job)
        assert started, job.stderr.read()
        yield job


def count_log_matches(directory, text):
    """Count the occurrences of `text` in the log of the run `directory`."""
    path = directory / LOG_FILE
    return path.read_text().count(text) if path.exists() else 0


def read_sweep_count(directory):
    """Return the number of sampling sweeps in the last checkpoint of the run `directory`."""
    return load_run_state(directory).samples.sweep_count


def read_files(directory):
    """Return the bytes of every file under `directory` except the lease, by relative path."""
    paths = [path for path in directory.rglob("*") if path.is_file() and ".lease" not in path.parts]
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


def find_partial_checkpoints(directory):
    """Return the temporary checkpoint files in the run `directory`."""
    return set(directory.glob(f"{TEMPORARY_PREFIX}*{CHECKPOINT_FILE}"))


def kill_job(config, directory, ranks, checkpoint_count, delay):
    """Start a job, and kill it `delay` seconds after the run's checkpoint `checkpoint_count`.

    The job is killed earlier if it starts another checkpoint. Returns whether it died in mid-write.
    """
    stale_files = find_partial_checkpoints(directory)

    def is_writing():
        return bool(find_partial_checkpoints(directory) - stale_files)

    with launch_run(config, directory, *CHECKPOINT_EVERY_BATCH, ranks=ranks) as job:
        pids = list_process_tree(job)
        wait_until(
            lambda: count_log_matches(directory, CHECKPOINT_MESSAGE) >= checkpoint_count, job
        )
        deadline = time.monotonic() + delay
        is_running = wait_until(lambda: is_writing() or time.monotonic() > deadline, job, 1e-4)
        assert is_running, f"the job exited with status {job.returncode}: {job.stderr.read()}"
        kill_processes(pids)
    return is_writing()


def kill_repeatedly(config, directory, rng, kill_count, checkpoint_count):
    """Spread `kill_count` kills over a run's first `checkpoint_count` checkpoints.

    The jobs have 1, 2 and 4 ranks, in an order drawn from `rng`. Every second kill waits for a
    checkpoint write to start. Returns the number of kills that came in mid-write.
    """
    ranks = rng.permutation(np.resize([1, 2, 4], kill_count))
    delays = np.where(np.arange(kill_count) % 2, np.inf, rng.uniform(0, 0.5, kill_count))
    return sum(
        kill_job(config, directory, ranks[k], k * checkpoint_count // kill_count, delays[k])
        for k in range(kill_count)
    )


if __name__ == "__main__":
    config, directory = Path(sys.argv[1]), Path(sys.argv[2])
    kill_count = int(sys.argv[3]) if sys.argv[3:] else 50
    reference_run, killed_run = directory / "reference", directory / "killed"
    run_chirpsieve("run", config, "--out", reference_run, *CHECKPOINT_EVERY_BATCH, ranks=2)
    # Exclude the last checkpoints, or the run could finish before a late kill.
    checkpoint_count = count_log_matches(reference_run, CHECKPOINT_MESSAGE) - 3
    rng = np.random.default_rng(1)
    mid_write_count = kill_repeatedly(config, killed_run, rng, kill_count, checkpoint_count)
    run_chirpsieve("run", config, "--out", killed_run, ranks=2)
    is_identical = read_datasets(killed_run) == read_datasets(reference_run)
    print(
        f"{kill_count} kills over {checkpoint_count} checkpoints, {mid_write_count} in mid-write; "
        f"samples identical: {is_identical}"
    )
    sys.exit(not is_identical)
