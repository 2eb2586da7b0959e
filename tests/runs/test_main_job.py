import contextlib
import json
import os
import pty
import subprocess

import numpy as np
import pytest

from support import (
    ENVIRONMENT,
    TRIGGER,
    build_command,
    create_environment_without_mpi,
    create_small_event,
    read_datasets,
    read_samples,
    run_chirpsieve,
    write_config,
)


def read_summary(run_directory):
    return json.loads((run_directory / "summary.json").read_text())


@pytest.mark.mpi
def test_samples_are_identical_for_any_rank_count_and_without_mpi(tmp_path):
    config = write_config(tmp_path, create_small_event())
    environment = create_environment_without_mpi(tmp_path)
    run_chirpsieve("run", config, "--out", tmp_path / "serial", environment=environment)
    # Three ranks split one ladder and not the other; eight have a chain each.
    for ranks in (3, 8):
        process = run_chirpsieve("run", config, "--out", tmp_path / str(ranks), ranks=ranks)
        assert f"on {ranks} rank(s)" in process.stdout
        assert read_datasets(tmp_path / str(ranks)) == read_datasets(tmp_path / "serial")


def test_merger_is_separated_from_an_overlapping_glitch(tmp_path):
    config = write_config(tmp_path, create_small_event(sampler={"effective_samples": 200}))
    run_chirpsieve("run", config, "--out", tmp_path / "run")
    samples = read_samples(tmp_path / "run")
    assert read_summary(tmp_path / "run")["status"] == "converged"
    for name, truth in {"chirp_mass": 30.09, "geocent_time": TRIGGER, "glitch_snr_L1": 25}.items():
        assert 0.002 < np.mean(samples[name] < truth) < 0.998, name
    assert np.std(samples["chirp_mass"]) < 3
    assert np.median(samples["n_wavelets_H1"]) == 0
    assert np.median(samples["n_wavelets_L1"]) == 1


@pytest.mark.parametrize(
    "models", [["noise"], ["glitch", "noise"], ["cbc"], ["glitch"], ["cbc", "glitch"]], ids="+".join
)
def test_only_the_configured_models_are_sampled(tmp_path, models):
    event = create_small_event(models=models, sampler={"temperatures": 1, "max_sweeps": 24})
    process = run_chirpsieve("run", write_config(tmp_path, event), "--out", tmp_path / "run")
    samples = read_samples(tmp_path / "run")
    columns = {"cbc": "chirp_mass", "glitch": "glitch_snr_L1", "noise": "mean_log_psd_L1"}
    for model, column in columns.items():
        assert (column in samples.dtype.names and np.ptp(samples[column]) > 0) == (model in models)
    assert read_summary(tmp_path / "run")["status"] == "unconverged"
    assert "Finished, unconverged" in process.stdout


def test_chirp_mass_search_runs_once_and_is_reused_on_resume(tmp_path):
    event = create_small_event(
        cbc={"approximant": "IMRPhenomXAS", "search_window": 0},
        segment={"duration": 4},
        sampler={"max_sweeps": 16},
    )
    arguments = "run", write_config(tmp_path, event), "--out", tmp_path / "run"
    first = run_chirpsieve(*arguments, "--max-time", "0", expected_status=77).stdout
    second = run_chirpsieve(*arguments).stdout
    assert "The search finds a chirp mass" in first
    assert "The search" not in second
    assert "Automatic settings: " in (tmp_path / "run" / "run.log").read_text()
    assert 22 < np.median(read_samples(tmp_path / "run")["chirp_mass"]) < 40


@pytest.mark.mpi
@pytest.mark.parametrize(
    ("setting", "expected_text"),
    [
        ("segment.durration=4", "segment.durration"),
        ("detectors.L1.strain=missing.gwf", "missing.gwf"),
        ("cbc.approximant=IMRPhenomQ", "cbc.approximant"),
        ("glitch.window=[40, 50]", "glitch.window"),
    ],
)
def test_invalid_input_prints_one_message_and_creates_no_directory(
    tmp_path, setting, expected_text
):
    arguments = "run", write_config(tmp_path, create_small_event()), "--out", tmp_path / "run"
    process = run_chirpsieve(*arguments, "--set", setting, ranks=2, expected_status=2)
    assert process.stderr.count("chirpsieve: ") == 1
    assert expected_text in process.stderr
    assert "Traceback" not in process.stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.mpi
def test_progress_is_a_bar_on_a_terminal_and_plain_lines_in_a_log(tmp_path):
    config = write_config(tmp_path, create_small_event(models=["noise"]))
    batch_output = run_chirpsieve("run", config, "--out", tmp_path / "batch", ranks=2).stdout
    assert "searching for starting points" in batch_output
    assert not set(batch_output) & set("\x1b\r")

    master_fd, terminal_fd = pty.openpty()
    with subprocess.Popen(
        build_command("run", config, "--out", tmp_path / "terminal", ranks=2),
        stdin=subprocess.DEVNULL,
        stdout=terminal_fd,
        env=ENVIRONMENT | {"TERM": "xterm"},
    ) as job:
        os.close(terminal_fd)
        output = b""
        with contextlib.suppress(OSError):  # reading a closed terminal raises EIO
            while True:
                output += os.read(master_fd, 4096)
        os.close(master_fd)
    assert job.returncode == 0
    assert b"\x1b[2K" in output
    assert b"R-hat" in output
