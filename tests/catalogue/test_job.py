import csv
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from preemption import (
    CHECKPOINT_MESSAGE,
    count_log_matches,
    kill_processes,
    launch_job,
    list_process_tree,
    wait_until,
)
from support import BIN, ENVIRONMENT, create_small_event, read_datasets, run_chirpsieve

UNSAFE_NAME = '=HYPERLINK("x")<script>/../$(touch y)'
SCRIPT = Path(__file__).parents[2] / "jobs" / "slurm-array.sh"
DEFAULTS = create_small_event(
    sampler={"temperatures": 2, "max_sweeps": 16}, checkpoint={"interval": 0}, simulation={}
)
EVENTS = [
    {"name": "merger", "simulation": create_small_event()["simulation"]},
    {"name": "broken", "detectors": {"H1": {"strain": "none.gwf"}}},
    {"name": UNSAFE_NAME, "models": ["noise"], "injection": None, "detectors": ["L1"]},
]


def write_catalogue(directory, events=EVENTS):
    path = directory / "my events.yaml"
    path.write_text(yaml.safe_dump({"defaults": DEFAULTS, "events": events}))
    return path


def read_index_rows(output_directory):
    with (output_directory / "events.csv").open() as file:
        return list(csv.DictReader(file))


def read_event_datasets(output_directory):
    return {
        path.parent.name: read_datasets(path.parent)
        for path in output_directory.glob("*/result.h5")
    }


@pytest.fixture(scope="module")
def reference_job(tmp_path_factory):
    """The catalogue file, output directory and process of an uninterrupted single-rank job."""
    directory = tmp_path_factory.mktemp("catalogue")
    path = write_catalogue(directory)
    process = run_chirpsieve("catalogue", path, "--out", directory / "out", expected_status=2)
    return path, directory / "out", process


def test_failed_event_is_reported_and_the_others_are_indexed(reference_job):
    path, output_directory, process = reference_job
    cause = f"detectors.H1.strain: no such file: {path.parent}/none.gwf"
    assert process.stderr == f"chirpsieve: broken: {cause}\n"
    merger, broken, noise = rows = read_index_rows(output_directory)
    assert [row["state"] for row in rows] == ["unconverged", "failed", "unconverged"]
    summary = json.loads((output_directory / "merger/summary.json").read_text())
    assert float(merger["chirp_mass_95"]) == summary["binary"]["chirp_mass"]["95%"]
    assert float(merger["glitch_snr_L1"]) == summary["glitch"]["L1"]["snr"]["median"]
    assert (broken["note"], noise["chirp_mass"]) == (cause, "")
    assert float(noise["excess_power_p_L1"]) > 0
    status = run_chirpsieve("status", output_directory).stdout
    assert status.startswith("3 event(s): 2 unconverged, 1 failed")
    assert cause in status


def test_index_reports_the_snr_of_the_injected_glitch(reference_job):
    assert float(read_index_rows(reference_job[1])[0]["glitch_snr_L1"]) == pytest.approx(25, abs=4)


def test_unsafe_name_is_escaped_and_stays_inside_the_output_directory(reference_job):
    path, output_directory, _ = reference_job
    page, row = (output_directory / "index.html").read_text(), read_index_rows(output_directory)[2]
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert row["name"] == f"'{UNSAFE_NAME}"
    assert f'href="{row["folder"]}/report.html"' in page
    assert (output_directory / row["folder"] / "report.html").exists()
    assert set(path.parent.iterdir()) == {path, output_directory}


def test_finished_events_are_skipped_until_their_settings_change(reference_job):
    path, output_directory, _ = reference_job
    log = (output_directory / "merger/run.log").read_text()
    arguments = ["catalogue", path, "--out", output_directory, "--index", 0]
    assert "merger" not in run_chirpsieve(*arguments).stdout
    message = run_chirpsieve(*arguments, "--set", "glitch.q_max=50", expected_status=2).stderr
    assert "glitch.q_max was 40" in message
    assert (output_directory / "merger/run.log").read_text() == log
    run_chirpsieve(*arguments)
    assert read_index_rows(output_directory)[0]["state"] == "unconverged"


@pytest.mark.mpi
def test_samples_are_independent_of_ranks_kills_and_signals(reference_job, tmp_path):
    path, output_directory, _ = reference_job
    arguments, merger = ["catalogue", path, "--out", tmp_path], tmp_path / "merger"
    with launch_job(*arguments, ranks=2) as job:
        assert wait_until(lambda: count_log_matches(merger, CHECKPOINT_MESSAGE), job)
        kill_processes(list_process_tree(job))
    checkpoint_count = count_log_matches(merger, CHECKPOINT_MESSAGE)
    with launch_job(*arguments, "--ranks-per-event", 2, ranks=4) as job:
        assert wait_until(
            lambda: count_log_matches(merger, CHECKPOINT_MESSAGE) > checkpoint_count, job
        )
        job.send_signal(signal.SIGUSR1)
        assert job.wait(100) == 77
    assert read_index_rows(tmp_path)[0]["state"] == "stopped"
    run_chirpsieve(*arguments, ranks=3, expected_status=2)
    assert len(read_event_datasets(output_directory)) == 2
    assert read_event_datasets(tmp_path) == read_event_datasets(output_directory)


@pytest.mark.mpi
def test_error_on_one_rank_of_a_ladder_fails_only_its_event(reference_job, tmp_path):
    fault = """
import os
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from chirpsieve.sampler.commands import SampleCommand
from chirpsieve.sampler.ladder import Ladder
original = Ladder.execute_command
def execute_command(self, command):
    is_sampling = isinstance(command, SampleCommand)
    if self.config.name == "failing" and is_sampling and self.communicator.rank:
        raise ZeroDivisionError("injected")
    return original(self, command)
Ladder.execute_command = execute_command
"""
    path = write_catalogue(tmp_path, [EVENTS[2] | {"name": "failing"}, EVENTS[2]])
    arguments = ["catalogue", path, "--out", tmp_path / "out", "--ranks-per-event", 3]
    process = run_chirpsieve(*arguments, ranks=3, expected_status=1, fault=fault)
    # Open MPI's launcher adds lines of its own.
    messages = [line for line in process.stderr.splitlines() if line.startswith("chirpsieve: ")]
    assert messages == ["chirpsieve: failing: RankError: ZeroDivisionError: injected"]
    ((name, samples),) = read_event_datasets(tmp_path / "out").items()
    assert samples == read_event_datasets(reference_job[1])[name]


def test_array_task_runs_its_event_and_requeues_only_itself(reference_job, tmp_path):
    path, reference, _ = reference_job
    (tmp_path / "scontrol").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/requeued\n')
    (tmp_path / "scontrol").chmod(0o755)
    environment = ENVIRONMENT | {
        "PATH": f"{tmp_path}:{BIN}:{os.environ['PATH']}",
        "SLURM_NTASKS": "1",
        "SLURM_ARRAY_JOB_ID": "41",
    }

    def run_task(index, *options):
        command = ["bash", SCRIPT, path, tmp_path / "an array", *options]
        task_environment = environment | {"SLURM_ARRAY_TASK_ID": str(index)}
        return subprocess.run(
            command, env=task_environment, stdin=subprocess.DEVNULL, timeout=200
        ).returncode

    assert [run_task(2, "--max-time", "0"), run_task(2), run_task(3)] == [77, 0, 2]
    assert (tmp_path / "requeued").read_text() == "requeue 41_2\n"
    rows = read_index_rows(tmp_path / "an array")
    assert [row["state"] for row in rows] == ["waiting", "waiting", "unconverged"]
    expected = {rows[2]["folder"]: read_event_datasets(reference)[rows[2]["folder"]]}
    assert read_event_datasets(tmp_path / "an array") == expected


@pytest.mark.mpi
def test_invalid_defaults_print_one_message_and_write_nothing(tmp_path):
    arguments = [write_catalogue(tmp_path), "--out", tmp_path / "out", "--set", "sampler.sed=1"]
    process = run_chirpsieve("catalogue", *arguments, ranks=2, expected_status=2)
    assert process.stderr.count("did you mean seed?") == 1
    assert not (tmp_path / "out").exists()


def test_check_accepts_a_catalogue(reference_job):
    process = run_chirpsieve("check", reference_job[0], expected_status=2)
    assert process.stdout.count("are fit to run") == 2
    assert "1 of 3 event(s) failed\n[1] broken: detectors.H1.strain: no such" in process.stderr
