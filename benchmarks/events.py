"""Times whole analyses: chirpsieve's, and the peers' fits of the binary alone."""

import json
import math
import shutil
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

from chirpsieve.config.load import load_config
from chirpsieve.data.inputs import InputReader
from chirpsieve.storage.result import read_result
from tables import print_table
from timing import Timing, build_command, measure_command

PARAMETERS = (
    "chirp_mass",
    "mass_ratio",
    "chi_eff",
    "luminosity_distance",
    "theta_jn",
    "ra",
    "dec",
    "geocent_time",
)
# The priors and the analysis that the peers also support.
PEER_PRIORS = (
    "cbc.distance_prior=euclidean",
    "cbc.spin_prior=uniform",
    "cbc.time_range=[-0.1, 0.1]",
)
BINARY_ONLY = (
    "models=[cbc]",
    "cbc.approximant=IMRPhenomXAS",
    "sampler.effective_samples=4000",
    *PEER_PRIORS,
)


@dataclass(frozen=True)
class Analysis:
    """A timed analysis. `effective_samples` is that of its slowest-mixing parameter."""

    name: str
    timing: Timing
    effective_samples: float

    @property
    def speed(self) -> float:
        """Effective samples per CPU second."""
        return self.effective_samples / self.timing.cpu_seconds


def measure_analysis(
    config_path: Path, run_directory: Path, overrides: Sequence[str] = (), ranks: int = 2
) -> Analysis:
    """Run chirpsieve and measure it.

    Args:
        config_path: The config.
        run_directory: For the output. It is deleted first, unless a measurement is cached.
        overrides: The values of `--set`.
        ranks: The number of MPI ranks.
    """
    if not Path(f"{run_directory}.json").exists():
        shutil.rmtree(run_directory, ignore_errors=True)  # a resumed run would appear fast
    options = ["--set", *overrides] if overrides else []
    command = build_command("run", config_path, "--out", run_directory, *options, ranks=ranks)
    timing = measure_command(command, run_directory)
    result = read_result(run_directory)
    ladder_count = result.samples["ladder"].max() + 1
    chains = (result.samples[name].reshape(ladder_count, -1) for name in PARAMETERS)
    effective_samples = min(float(array_stats.ess(x - np.median(x))) for x in chains)
    suffix = "" if result.status == "converged" else f" ({result.status})"
    return Analysis(run_directory.name + suffix, timing, effective_samples)


def measure_peer(
    name: str,
    peer_python: Path,
    config_path: Path,
    run_directory: Path,
    overrides: Sequence[str] = BINARY_ONLY,
) -> Analysis:
    """Measure a peer's fit of the data as chirpsieve conditions them.

    Args:
        name: The peer's name, followed by any options of its script, separated by hyphens.
        peer_python: An interpreter in which the peer is installed.
        config_path: The config.
        run_directory: chirpsieve's run, whose best sample is the peer's initial guess.
        overrides: The values of `--set`.
    """
    output_stem = run_directory.with_name(name)
    inputs = InputReader(config_path.parent).prepare_inputs(load_config(config_path, overrides))
    segment, samples = inputs.segment, read_result(run_directory).samples
    padding = ((0, 0), (segment.first_bin, 0))
    input_path, output_path = Path(f"{output_stem}.npz"), Path(f"{output_stem}.out")
    np.savez(
        input_path,
        strain=np.pad(segment.strain, padding),
        inverse_psd=np.pad(segment.frequency_mask / inputs.given_psd, padding),
        detectors=segment.detectors,
        times=[segment.start, segment.duration, segment.trigger_time],
        prior=inputs.config.cbc.model_dump_json(),
        best=samples[samples["log_likelihood"].argmax()],
    )
    peer, *options = name.split("-")
    script = Path(__file__).parent / "peers" / f"{peer}_fit.py"
    command = [peer_python, script, input_path, output_path, *(f"--{x}" for x in options)]
    timing = measure_command(command, output_stem)
    return Analysis(name, timing, json.loads(output_path.read_text()))


def print_speeds(analyses: list[Analysis]) -> None:
    """Print the cost and speed of `analyses`, relative to cogwheel's if that is among them."""
    baseline = next((x.speed for x in analyses if x.name == "cogwheel"), math.nan)
    print_table(
        ["analysis", "wall s", "CPU s", "MB", "effective", "per CPU s", "over cogwheel"],
        (
            [x.name, *astuple(x.timing), x.effective_samples, x.speed, x.speed / baseline]
            for x in analyses
        ),
    )
