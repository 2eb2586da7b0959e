"""The scripts in jobs/, with mocks of the schedulers and the launcher."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from preemption import wait_until

JOBS = Path(__file__).parents[2] / "jobs"
SPECIAL_CHARACTERS = "-a b, 'c' \"d\" $(touch ran) `touch ran` $HOME;*\\é"
OPTIONS = ["--set", f"name={SPECIAL_CHARACTERS}"]
# Records its arguments and input. As mpirun it then exits with $STATUS, or waits for a signal.
MOCK_COMMAND = """#!/bin/bash
trap 'exit 77' USR1
name=$(basename "$0")
if [[ $name == condor_submit ]]; then cat >"$CALLS/input"; fi
printf '%s\\0' "$@" >>"$CALLS/$name"
[[ $name != mpirun ]] && exit
while [[ -z $STATUS ]]; do sleep 0.02; done
exit "$STATUS"
"""


class MockCluster:
    def __init__(self, directory):
        self.calls_directory, bin_directory = directory / "calls", directory / "bin"
        self.working_directory = directory / SPECIAL_CHARACTERS
        for subdirectory in (self.calls_directory, bin_directory, self.working_directory):
            subdirectory.mkdir()
        for name in ("mpirun", "scontrol", "qsub", "condor_submit"):
            (bin_directory / name).write_text(MOCK_COMMAND)
            (bin_directory / name).chmod(0o755)
        self.config = self.working_directory / f"{SPECIAL_CHARACTERS}.yaml"
        self.run_directory = self.working_directory / SPECIAL_CHARACTERS
        self.config.touch()
        self.environment = os.environ | {
            "PATH": f"{bin_directory}:{os.environ['PATH']}",
            "CALLS": str(self.calls_directory),
            "SLURM_NTASKS": "3",
            "SLURM_JOB_ID": "42",
            "RANKS": "3",
            "HOURS": "2",
        }

    def start_process(self, *command, **variables):
        return subprocess.Popen(
            command, cwd=self.working_directory, env=self.environment | variables
        )

    def submit_script(self, script, **variables):
        return self.start_process(
            JOBS / script, self.config.name, self.run_directory.name, *OPTIONS, **variables
        )

    def read_arguments(self, tool):
        path = self.calls_directory / tool
        return path.read_text().split("\0")[:-1] if path.exists() else []

    def get_expected_command(self):
        paths = [str(self.config), "--out", str(self.run_directory)]
        return ["chirpsieve", "run", *paths, "--max-time", "115m", *OPTIONS]


@pytest.fixture
def cluster(tmp_path):
    yield MockCluster(tmp_path)
    assert not list(tmp_path.rglob("ran"))


@pytest.mark.parametrize("status", [0, 1, 2, 77])
def test_slurm_requeues_only_on_77(cluster, status):
    assert cluster.submit_script("slurm.sh", STATUS=str(status)).wait(60) == status
    paths = [str(cluster.config), f"--out={SPECIAL_CHARACTERS}"]
    expected = ["-n", "3", "chirpsieve", "run", *paths, *OPTIONS]
    assert cluster.read_arguments("mpirun") == expected
    assert cluster.read_arguments("scontrol") == (["requeue", "42"] if status == 77 else [])


@pytest.mark.parametrize("cancelled", [False, True])
def test_slurm_forwards_sigusr1_and_requeues_unless_cancelled(cluster, cancelled):
    job = cluster.submit_script("slurm.sh")
    assert wait_until(lambda: cluster.read_arguments("mpirun"), job)
    if cancelled:
        job.send_signal(signal.SIGTERM)
    job.send_signal(signal.SIGUSR1)
    assert job.wait(60) == 77
    assert cluster.read_arguments("scontrol") == ([] if cancelled else ["requeue", "42"])


@pytest.mark.parametrize("status", [0, 1, 77])
def test_pbs_submits_a_successor_only_on_77(cluster, status):
    assert cluster.submit_script("pbs.sh").wait(60) == 0
    job = cluster.start_process("bash", cluster.run_directory / "pbs-job.sh", STATUS=str(status))
    assert job.wait(60) == status
    assert cluster.read_arguments("mpirun") == ["-n", "3", *cluster.get_expected_command()]
    assert cluster.read_arguments("qsub") == ["pbs-job.sh"] * (2 if status == 77 else 1)


def test_htcondor_keeps_paths_out_of_the_submit_language(cluster):
    assert cluster.submit_script("htcondor.sh").wait(60) == 0
    assert "$" not in (cluster.calls_directory / "input").read_text()
    job = cluster.start_process(cluster.run_directory / "htcondor-job.sh", STATUS="77")
    assert job.wait(60) == 77
    expected = ["-n", "3", "--bind-to", "none", *cluster.get_expected_command()]
    assert cluster.read_arguments("mpirun") == expected


@pytest.mark.parametrize("script", ["pbs.sh", "htcondor.sh"])
def test_invalid_arguments_submit_no_job(cluster, script):
    assert cluster.submit_script(script, HOURS="0.5").wait(60) == 2
    cluster.config.unlink()
    assert cluster.submit_script(script).wait(60) == 2
    assert not list(cluster.calls_directory.iterdir())
    assert not cluster.run_directory.exists()
