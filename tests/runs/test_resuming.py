"""Repeating `chirpsieve run` on a directory that already contains a run."""

import json
import shutil
import signal
from contextlib import ExitStack

import h5py
import numpy as np
import pytest
from gwpy.timeseries import TimeSeries

from chirpsieve.io.names import CHECKPOINT_FILE, PREVIOUS_CHECKPOINT_FILE
from preemption import (
    CHECKPOINT_EVERY_BATCH,
    CHECKPOINT_MESSAGE,
    ONE_BATCH,
    START_MESSAGE,
    UNREACHABLE_TARGET,
    count_log_matches,
    launch_job,
    launch_run,
    read_files,
    read_sweep_count,
    wait_until,
)
from support import TRIGGER, read_datasets, read_samples, run_chirpsieve, write_config


def truncate_file(path):
    path.write_bytes(path.read_bytes()[:-1000])


def write_strain(directory, seed):
    noise = 1e-22 * np.random.default_rng(seed).standard_normal(16 * 512)
    series = TimeSeries(noise, t0=round(TRIGGER) - 8, sample_rate=512, name="H1:STRAIN")
    series.write(directory / "strain.h5", format="hdf5", overwrite=True)


def write_noise_config(directory):
    """Write a strain file, and the config of a noise-only fit that converges in seconds."""
    directory.mkdir()
    write_strain(directory, seed=0)
    tree = {
        "trigger_time": TRIGGER,
        "detectors": {"H1": {"strain": "strain.h5"}},
        "segment": {"duration": 2, "post_trigger": 1, "sample_rate": 256},
        "models": ["noise"],
        "sampler": {"ladders": 2, "temperatures": 1, "effective_samples": 20},
    }
    return write_config(directory, tree)


@pytest.mark.parametrize(
    "signal_number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"]
)
def test_signal_writes_a_checkpoint(short_config, copied_run, signal_number):
    before = read_sweep_count(copied_run)
    with launch_run(short_config, copied_run, *UNREACHABLE_TARGET) as job:
        job.send_signal(signal_number)
        assert job.wait(200) == 77
    assert read_sweep_count(copied_run) > before


def test_finished_run_is_not_modified(short_config, reference_run, copied_run):
    assert "already finished" in run_chirpsieve("run", short_config, "--out", copied_run).stdout
    assert read_files(copied_run) | {"run.log": b""} == read_files(reference_run) | {"run.log": b""}


def test_corrupt_checkpoint_falls_back_to_the_previous_with_a_warning(
    short_config, reference_run, copied_run
):
    truncate_file(copied_run / CHECKPOINT_FILE)
    (copied_run / "result.h5").unlink()
    stdout = run_chirpsieve("run", short_config, "--out", copied_run).stdout
    for text in (stdout, (copied_run / "run.log").read_text()):
        assert f"{CHECKPOINT_FILE} is damaged" in text
        assert f"falling back to {PREVIOUS_CHECKPOINT_FILE}" in text
    assert read_datasets(copied_run) == read_datasets(reference_run)


def test_two_corrupt_checkpoints_are_rejected_and_not_overwritten(short_config, copied_run):
    for name in (CHECKPOINT_FILE, PREVIOUS_CHECKPOINT_FILE):
        truncate_file(copied_run / name)
    before = read_files(copied_run)
    message = run_chirpsieve("run", short_config, "--out", copied_run, expected_status=2).stderr
    assert f"{CHECKPOINT_FILE} is damaged" in message
    assert f"{PREVIOUS_CHECKPOINT_FILE} is damaged" in message
    assert read_files(copied_run) == before


def test_changed_priors_and_models_are_rejected_by_key(short_config, reference_run, copied_run):
    changes = ["--set", "cbc.spin_max=0.5", "models=[cbc, noise]"]
    message = run_chirpsieve(
        "run", short_config, "--out", copied_run, *changes, expected_status=2
    ).stderr
    assert "cbc.spin_max was 0.99 and is now 0.5" in message
    assert 'models was ["cbc", "glitch", "noise"] and is now ["cbc", "noise"]' in message
    assert read_files(copied_run) == read_files(reference_run)


def test_moved_run_resumes_but_changed_data_are_rejected(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    config = write_noise_config(old)
    run_chirpsieve("run", config, "--out", old / "run", *ONE_BATCH, expected_status=77)
    shutil.move(old, new)
    arguments = ["run", new / config.name, "--out", new / "run", *ONE_BATCH]
    assert "Resuming" in run_chirpsieve(*arguments, expected_status=77).stdout

    write_strain(new, seed=1)
    before = read_files(new)
    message = run_chirpsieve(*arguments, expected_status=2).stderr
    assert "detectors.H1.strain holds other data" in message
    assert read_files(new) == before


def test_higher_sample_target_extends_a_converged_run(tmp_path):
    run = tmp_path / "run"
    arguments = ["run", write_noise_config(tmp_path / "inputs"), "--out", run]
    run_chirpsieve(*arguments)
    first = read_samples(run)
    convergence = json.loads((run / "summary.json").read_text())["convergence"]
    target = 2 * round(min(convergence["effective_samples"].values()))
    run_chirpsieve(*arguments, "--set", f"sampler.effective_samples={target}")
    assert count_log_matches(run, "Finished, converged") == 2
    extended = read_samples(run)
    assert len(extended) > len(first)
    assert extended[extended["sweep"] <= first["sweep"].max()].tobytes() == first.tobytes()


def test_one_of_several_concurrent_jobs_runs_and_reports_its_status(short_config, copied_run):
    """A launcher from a different MPI implementation starts its ranks as separate jobs."""
    options = [*UNREACHABLE_TARGET, *CHECKPOINT_EVERY_BATCH]
    arguments = ["run", short_config, "--out", copied_run, *options]
    checkpoint_count = count_log_matches(copied_run, CHECKPOINT_MESSAGE)
    with ExitStack() as stack:
        jobs = [stack.enter_context(launch_job(*arguments)) for _ in range(3)]
        for job in jobs:
            wait_until(lambda: sum(other.poll() is None for other in jobs) == 1, job)
        (lease_holder,) = (job for job in jobs if job.poll() is None)
        for job in set(jobs) - {lease_holder}:
            assert job.returncode == 2
            assert "the launcher belongs to another MPI" in job.stderr.read()

        assert wait_until(
            lambda: count_log_matches(copied_run, CHECKPOINT_MESSAGE) > checkpoint_count,
            lease_holder,
        )
        assert count_log_matches(copied_run, START_MESSAGE) == 2
        assert wait_until(lambda: read_seconds_left(copied_run), lease_holder)
        status = run_chirpsieve("status", copied_run).stdout
        for part in ("running", "time left", "R-hat", "acceptance rates", "swap rates"):
            assert part in status
        assert "another job" in run_chirpsieve("products", copied_run, expected_status=2).stderr
        lease_holder.send_signal(signal.SIGUSR1)
        assert lease_holder.wait(200) == 77
    assert "stopped" in run_chirpsieve("status", copied_run).stdout


def read_seconds_left(run):
    return json.loads((run / "status.json").read_text())["seconds_left"]


def test_products_of_an_unfinished_run_are_marked(tmp_path):
    run, output_directory = tmp_path / "run", tmp_path / "snapshot"
    arguments = ["run", write_noise_config(tmp_path / "inputs"), "--out", run]
    run_chirpsieve(*arguments)
    run_chirpsieve(*arguments, *UNREACHABLE_TARGET, *ONE_BATCH, expected_status=77)
    before = read_files(run)
    run_chirpsieve("products", run, "--out", output_directory)
    assert read_files(run) == before
    assert read_samples(output_directory)["sweep"].max() == read_sweep_count(run) - 1
    assert json.loads((output_directory / "summary.json").read_text())["status"] == "unfinished"
    with h5py.File(output_directory / "result.h5") as file:
        assert file.attrs["status"] == "unfinished"
    for name in ("psd/H1.dat", "report.html"):
        assert "unfinished" in (output_directory / name).read_text()
