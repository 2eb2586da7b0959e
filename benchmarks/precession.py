"""IMRPhenomXPHM at a fixed PSD: the likelihood against bilby's, and the fit against cogwheel's.

Nothing else should be running. Delete the output directory to measure again.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from chirpsieve.models.joint.likelihood import compute_reference_log_likelihood
from chirpsieve.models.result import Result
from chirpsieve.models.thinning import thin_evenly
from chirpsieve.storage.result import read_result
from events import PEER_PRIORS, measure_analysis, measure_peer, print_speeds
from tables import print_table

OVERRIDES = (
    "models=[cbc]",
    "cbc.approximant=IMRPhenomXPHM",
    "sampler.effective_samples=4000",
    *PEER_PRIORS,
)
SAMPLED_PARAMETERS = (
    *("mass_1", "mass_2", "a_1", "a_2", "tilt_1", "tilt_2", "phi_12", "phi_jl"),
    *("luminosity_distance", "theta_jn", "phase", "psi", "ra", "dec", "geocent_time"),
)
# The first is the baseline for speed, and the second the reference posterior.
PEERS = "cogwheel", "cogwheel-unbiased"
# On a uniform grid, LAL interpolates the waveform unless multibanding is disabled.
NO_MULTIBANDING = {"PhenomXHMThresholdMband": 0, "PhenomXPHMThresholdMband": 0}


def compute_bilby_differences(
    result: Result, waveform_flags: dict[str, float], peer_python: Path
) -> np.ndarray:
    """Return chirpsieve's log-likelihood ratio minus bilby's, for 200 samples of `result`.

    bilby runs in `peer_python`, and passes `waveform_flags` to LAL.
    """
    segment, rate = result.segment, result.config["segment"]["sample_rate"]
    f, bin_count = segment.frequencies, round(segment.duration * rate / 2) + 1
    rows = np.array(thin_evenly(list(result.samples), 200))
    samples = [{name: float(row[name]) for name in SAMPLED_PARAMETERS} for row in rows]
    waveform_arguments = {
        "waveform_approximant": "IMRPhenomXPHM",
        "reference_frequency": result.config["cbc"]["reference_frequency"],
        "minimum_frequency": f[0],
        **waveform_flags,
    }
    padding = (0, 0), (segment.first_bin, bin_count - segment.first_bin - f.size)
    script = Path(__file__).parent / "peers" / "bilby_likelihood.py"
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "data.npz"), Path(directory, "ratios.npy")
        np.savez(
            input_path,
            start=segment.start,
            duration=segment.duration,
            rate=rate,
            detectors=segment.detectors,
            frequencies=f,
            strain=np.pad(segment.strain, padding),
            psds=result.median_psds,
            waveform_arguments=json.dumps(waveform_arguments),
            samples=json.dumps(samples),
        )
        subprocess.run([peer_python, script, input_path, output_path], check=True)
        bilby_ratios = np.load(output_path)
    noise_only = compute_reference_log_likelihood(segment, segment.strain, result.median_psds)
    return rows["log_likelihood"] - noise_only - bilby_ratios


def compute_cogwheel_distances(result: Result, samples_path: Path) -> dict[str, float]:
    """Return each parameter's Kolmogorov-Smirnov distance between `result` and cogwheel.

    `samples_path` holds cogwheel's weighted samples.
    """
    samples, prior = np.load(samples_path), result.config["cbc"]
    m1, m2, s1z, s2z = (samples[name] for name in ("m1", "m2", "s1z", "s2z"))
    q = m2 / m1
    in_plane_1, in_plane_2 = (np.hypot(samples[f"s{i}x_n"], samples[f"s{i}y_n"]) for i in (1, 2))
    converted = {
        "chirp_mass": (m1 * m2) ** 0.6 / (m1 + m2) ** 0.2,
        "mass_ratio": q,
        "chi_eff": (s1z + q * s2z) / (1 + q),
        "chi_p": np.maximum(in_plane_1, in_plane_2 * q * (4 * q + 3) / (4 + 3 * q)),
        "a_1": np.hypot(in_plane_1, s1z),
        "a_2": np.hypot(in_plane_2, s2z),
        "tilt_1": np.arctan2(in_plane_1, s1z),
        "tilt_2": np.arctan2(in_plane_2, s2z),
        "luminosity_distance": samples["d_luminosity"],
        "geocent_time": samples["t_geocenter"] + result.segment.trigger_time,
    } | {name: samples[name] for name in ("iota", "ra", "dec")}
    # cogwheel's priors on the spins and the distance are wider than chirpsieve's.
    max_spins = np.maximum(converted["a_1"], converted["a_2"])
    weights = samples["weights"] * (max_spins < prior["spin_max"])
    weights *= samples["d_luminosity"] < prior["luminosity_distance"][1]
    distances = {}
    for name, values in converted.items():
        order = np.argsort(values)
        cdf = np.searchsorted(np.sort(result.samples[name]), values[order]) / result.samples.size
        distances[name] = float(np.abs(np.cumsum(weights[order]) / weights.sum() - cdf).max())
    return distances


def print_comparison(run_directory: Path, peer_python: Path) -> None:
    """Compare the run in `run_directory` with cogwheel's fits, and with bilby in `peer_python`."""
    result = read_result(run_directory)
    differences = {
        name: compute_bilby_differences(result, flags, peer_python)
        for name, flags in (("exact", NO_MULTIBANDING), ("default", {}))
    }
    print_table(
        ["bilby's waveform", "largest difference in ln L", "root mean square"],
        ([name, np.abs(x).max(), np.mean(x**2) ** 0.5] for name, x in differences.items()),
    )
    distances = [
        compute_cogwheel_distances(result, run_directory.with_name(f"{peer}.out.npz"))
        for peer in PEERS
    ]
    print_table(
        ["KS distance", *PEERS], ([name, *(x[name] for x in distances)] for name in distances[0])
    )


def main() -> None:
    """Run chirpsieve and the peers on the config, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, help="with known PSDs and no notches")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--peer-python", type=Path, required=True, help="with cogwheel and bilby")
    options = parser.parse_args()
    run_directory = options.out / "precessing"
    analyses = [measure_analysis(options.config, run_directory, OVERRIDES, ranks=1)]
    analyses += [
        measure_peer(peer, options.peer_python, options.config, run_directory, OVERRIDES)
        for peer in PEERS
    ]
    print_speeds(analyses)
    print_comparison(run_directory, options.peer_python)


if __name__ == "__main__":
    main()
