"""What the campaigns share: trials on disk, and the catalogue runs that fit them."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import yaml
from numpy.random import Generator

from chirpsieve.config.load import Tree
from chirpsieve.config.schema import Config, InjectionConfig
from chirpsieve.data.inputs import Inputs
from chirpsieve.data.simulate import add_binary
from chirpsieve.data.strain import Strain
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from priors import draw_binary

BIN_DIRECTORY = Path(sys.executable).parent
TRUTH_FILE = "truth.json"
BINARY_PARAMETERS = (
    "chirp_mass",
    "mass_ratio",
    "spin_1z",
    "spin_2z",
    "chi_eff",
    "luminosity_distance",
    "theta_jn",
    "psi",
    "phase",
    "ra",
    "dec",
    "geocent_time",
)
DETECTORS = ("H1", "L1")
SEGMENT = {"duration": 4, "post_trigger": 2, "sample_rate": 512, "f_low": 20, "f_high": 224}
INTRINSIC_PRIOR = {
    "approximant": "IMRPhenomXAS",
    "chirp_mass": [25, 50],
    "mass_ratio": [0.3, 1],
    "spin_max": 0.8,
    # If unset, the search could move it away from the range that the truth is drawn from.
    "time_range": [-0.1, 0.1],
}


def inject_binary(
    strains: Mapping[str, Strain], inputs: Inputs, weights: FloatArray, rng: Generator
) -> tuple[dict[str, Strain], dict[str, float]]:
    """Return `strains` plus a binary drawn from the prior of `inputs`, and its parameters.

    `weights`, by detector and bin, define its network SNR.
    """
    space = BinarySpace(inputs.config.cbc, inputs.segment)
    truth = space.convert_to_named(draw_binary(rng, space))
    injection = InjectionConfig(
        **{name: value for name, value in truth.items() if name in InjectionConfig.model_fields}
    )
    strains, injected = add_binary(strains, injection, inputs.config, inputs.segment, weights)
    return strains, truth | {"network_snr": injected["network_snr"]}


def compute_frequencies(strain: Strain) -> FloatArray:
    """Return the frequencies (Hz) of the real FFT of the whole of `strain`."""
    return np.fft.rfftfreq(strain.values.size, 1 / strain.rate)


def add_transform(strain: Strain, transform: ComplexArray, origin: float) -> Strain:
    """Return `strain` plus a signal whose time zero is the GPS time `origin`.

    `transform` is the signal's Fourier transform (strain / Hz) on `compute_frequencies(strain)`.
    """
    delay = np.exp(-2j * np.pi * compute_frequencies(strain) * (origin - strain.start))
    signal = np.fft.irfft(transform * delay, strain.values.size) * strain.rate
    return Strain(strain.start, strain.rate, strain.values + signal)


def create_config(
    defaults: Tree, trigger_time: float, sources: Mapping[str, object], **sections: Any
) -> Config:
    """Return `defaults` with a GPS `trigger_time`, strain `sources` by detector and `sections`."""
    detectors = {name: {"strain": str(source)} for name, source in sources.items()}
    return Config.model_validate(
        defaults | {"trigger_time": trigger_time, "detectors": detectors} | sections
    )


def write_trial(directory: Path, strains: Mapping[str, Strain], truth: Tree) -> None:
    """Write `strains` to `directory`, and then `truth`, which marks the trial as complete."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, strain in strains.items():
        with h5py.File(directory / f"{name}.hdf5", "w") as file:
            series = file.create_dataset(f"{name}:STRAIN", data=strain.values)
            series.attrs.update(x0=float(strain.start), dx=1 / strain.rate)
    (directory / TRUTH_FILE).write_text(json.dumps(truth))


def list_trial_directories(output_directory: Path, count: int) -> list[Path]:
    """Return the absolute directories of the first `count` trials in `output_directory`."""
    return [output_directory.resolve() / "trials" / f"{index:03}" for index in range(count)]


def read_truth(trial: Path) -> Tree:
    """Return the injected values of the trial in the directory `trial`."""
    return json.loads((trial / TRUTH_FILE).read_text())


def create_event(trial: Path) -> Tree:
    """Return the catalogue entry that fits the trial in the directory `trial`."""
    return {
        "name": f"trial{trial.name}",
        "trigger_time": read_truth(trial)["trigger_time"],
        "detectors": {name: {"strain": str(trial / f"{name}.hdf5")} for name in DETECTORS},
        "sampler": {"seed": int(trial.name)},
    }


def run_catalogue(
    directory: Path, defaults: Tree, events: list[Tree], rank_count: int
) -> list[Path]:
    """Start or resume a catalogue, and return its events' run directories.

    Args:
        directory: The catalogue's output directory. Its YAML file is written beside it.
        defaults: The settings of all events.
        events: The catalogue's entries.
        rank_count: The number of MPI ranks.
    """
    path = directory.with_suffix(".yaml")
    path.write_text(yaml.safe_dump({"defaults": defaults | {"report": False}, "events": events}))
    launcher = [BIN_DIRECTORY / "mpirun", "-n", str(rank_count)] if rank_count > 1 else []
    command = [*launcher, sys.executable, "-m", "chirpsieve", "catalogue", path, "--out", directory]
    if status := subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode:
        raise SystemExit(status)
    return [directory / event["name"] for event in events]
