"""Times the commands outside sampling, on a short input and on 4096 s at 16 kHz."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np
import yaml

from chirpsieve.data.simulate import simulate_noise
from chirpsieve.errors import EXIT_INTERRUPTED, EXIT_SUCCESS
from chirpsieve.waveforms.approximant import compute_design_psd
from timing import Timing, build_command, measure_command

_START, _DURATION, _RATE = 1_400_000_000, 4096, 16384


def write_long_input(directory: Path) -> Path:
    """Write a long file of simulated noise to `directory`, and return the path of its config.

    The config injects a merger and a glitch.
    """
    config_path = directory / "long.yaml"
    if config_path.exists():
        return config_path
    directory.mkdir(parents=True, exist_ok=True)
    # Repeating a short series is enough, because only the data around the segment are fitted.
    noise = simulate_noise("L1", partial(compute_design_psd, "L1"), (0, 192), _RATE, seed=5).values
    with h5py.File(directory / "long.hdf5", "w") as file:
        strain = file.create_dataset("L1:STRAIN", data=np.resize(noise, _DURATION * _RATE))
        strain.attrs.update(x0=_START, dx=1 / _RATE)
    tree = {
        "trigger_time": _START + _DURATION / 2 + 128,
        "detectors": {"L1": {"strain": "long.hdf5"}},
        "cbc": {"approximant": "IMRPhenomXAS", "chirp_mass": [25, 80]},
        "injection": {"mass_1": 55, "mass_2": 40, "network_snr": 15},
        "simulation": {
            "glitches": [{"detector": "L1", "offset": -0.3, "frequency": 50, "q": 6, "snr": 40}]
        },
    }
    config_path.write_text(yaml.safe_dump(tree))
    return config_path


def measure_commands(config_path: Path, directory: Path) -> dict[str, Timing]:
    """Return the timing of each command on the config at `config_path`, run in `directory`."""
    run_directory = directory / "run"
    run_command = "run", config_path, "--out", run_directory
    commands = {
        "check": ("check", config_path),
        "run, to the first checkpoint": (*run_command, "--max-time", 0),
        "run, resumed to the next checkpoint": (*run_command, "--max-time", 0),
        "status": ("status", run_directory),
        "run, to the end": run_command,
        "run, already finished": run_command,
        "products": ("products", run_directory),
        "report": ("report", run_directory),
        "clean --whole": ("clean", run_directory, "--whole", "--out", directory / "whole"),
    }
    expected_statuses = EXIT_SUCCESS, EXIT_INTERRUPTED
    return {
        name: measure_command(build_command(*arguments), directory / f"step{i}", expected_statuses)
        for i, (name, arguments) in enumerate(commands.items())
    }
