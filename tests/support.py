"""Small simulated problems, and helpers that run the command line."""

import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import yaml

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.io.names import RESULT_FILE
from chirpsieve.waveforms.approximant import compute_design_psd

TRIGGER = 1_400_000_000.3
# Far cheaper than the default, precessing one, and it needs no search for the time.
ALIGNED_PRIOR = {
    "approximant": "IMRPhenomXAS",
    "chirp_mass": [20, 50],
    "luminosity_distance": [100, 8000],
    "time_range": [-0.1, 0.1],
}
BIN = Path(sys.executable).parent
# By default Open MPI tries the network, and refuses to run as root or with more ranks than cores.
# MPICH ignores these variables.
ENVIRONMENT = os.environ | {
    "PYTHONDONTWRITEBYTECODE": "",  # or else every subprocess compiles the package again
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,sm",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def create_empty_segment(
    detectors=("H1", "L1"), duration=4.0, band=(20, 256), notch=None, post=None
):
    """Return a segment of zeros that ends about `post` seconds after the trigger.

    `duration` is in seconds, and `band` and `notch` are (low, high) in Hz.
    """
    first_bin, last_bin = (round(f * duration) for f in band)
    f = np.arange(first_bin, last_bin + 1) / duration
    mask = np.ones((len(detectors), f.size), dtype=bool)
    if notch:
        mask &= (f < notch[0]) | (f > notch[1])
    start = round(TRIGGER + (post or duration / 2) - duration)
    strain = np.zeros(mask.shape, dtype=complex)
    return Segment(tuple(detectors), float(start), duration, 0.2, TRIGGER, first_bin, strain, mask)


def compute_psd_with_lines(segment):
    """Return the design PSDs on the bins of `segment`, with lines at 60 Hz and 201 Hz."""
    f = segment.frequencies
    lines = 1 + 1e3 / (1 + ((f - 60) / 0.05) ** 2) + 1e5 / (1 + ((f - 201) / 0.01) ** 2)
    return np.array([compute_design_psd(name, f) * lines for name in segment.detectors])


def draw_gaussian_noise(rng, weights):
    """Draw from `rng` noise that has the likelihood's distribution under `weights`."""
    white_noise = rng.standard_normal((*weights.shape, 2)) @ [1, 1j]
    return white_noise / np.sqrt(np.where(weights > 0, weights, np.inf))


def create_config(segment, **sections):
    """Return a config that simulates the detectors of `segment`, with the given `sections`."""
    detectors = {name: {"strain": "simulated"} for name in segment.detectors}
    return Config.model_validate({"trigger_time": TRIGGER, "detectors": detectors} | sections)


def create_small_event(**overrides):
    """Return the config tree of a merger overlapped by a glitch, which takes seconds to fit."""
    return {
        "trigger_time": TRIGGER,
        "detectors": {"H1": {"strain": "simulated"}, "L1": {"strain": "simulated"}},
        "segment": {"duration": 2, "post_trigger": 1, "sample_rate": 512, "f_low": 24},
        "cbc": dict(ALIGNED_PRIOR),
        "injection": {"mass_1": 40, "mass_2": 30, "ra": 1.0, "dec": 0.5, "network_snr": 18},
        "simulation": {
            "glitches": [{"detector": "L1", "offset": -0.03, "frequency": 70, "q": 4, "snr": 25}]
        },
        "sampler": {"ladders": 2, "temperatures": 4, "max_sweeps": 40},
    } | overrides


def write_config(directory, tree):
    """Write `tree` to config.yaml in `directory`, and return the path."""
    path = Path(directory) / "config.yaml"
    path.write_text(yaml.safe_dump(tree))
    return path


def build_command(*arguments, ranks=0, fault=""):
    """Return the command line for `arguments`, under mpirun if `ranks` is not 0.

    `fault` is Python code that each rank runs first, to inject a failure.
    """
    launcher = [BIN / "mpirun", "-n", ranks] if ranks else []
    script = f"{fault}\nfrom chirpsieve.cli import main\nraise SystemExit(main())"
    program = [sys.executable, "-c", script] if fault else [BIN / "chirpsieve"]
    return [str(argument) for argument in (*launcher, *program, *arguments)]


def run_chirpsieve(*arguments, ranks=0, expected_status=0, environment=ENVIRONMENT, fault=""):
    """Run the command of `build_command`, assert its exit status, and return the process."""
    process = subprocess.run(
        build_command(*arguments, ranks=ranks, fault=fault),
        capture_output=True,
        text=True,
        env=environment,
        stdin=subprocess.DEVNULL,
        timeout=400,
    )
    assert process.returncode == expected_status, process.stdout + process.stderr
    return process


def create_environment_without_mpi(directory):
    """Return an environment in which a mock mpi4py in `directory` finds no MPI library."""
    (directory / "mpi4py.py").write_text("raise RuntimeError('cannot load MPI library')")
    return ENVIRONMENT | {"PYTHONPATH": str(directory)}


def read_samples(run_directory):
    """Return the posterior samples of the run in `run_directory`."""
    with h5py.File(Path(run_directory) / RESULT_FILE) as file:
        return file["posterior_samples"][:]


def read_datasets(run_directory):
    """Return the bytes of every dataset in the result file of `run_directory`, by name."""
    with h5py.File(Path(run_directory) / RESULT_FILE) as file:
        names = []
        file.visit(names.append)
        return {x: file[x][()].tobytes() for x in names if isinstance(file[x], h5py.Dataset)}
