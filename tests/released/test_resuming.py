"""Released checkpoints resume with the settings and priors with which they began."""

import numpy as np
import pytest

import chirpsieve
from released import digests
from released.archives import assert_contains, extract_analysis
from support import run_chirpsieve

# Columns whose medians are compared, with an absolute tolerance that is added to the statistical
# one: chains this short can underestimate the posterior's width several times over.
MEDIAN_TOLERANCES = {
    "chirp_mass": 3.0,
    "chi_eff": 0.2,
    "log_likelihood": 15.0,
    "H1_optimal_snr": 1.5,
    "L1_optimal_snr": 1.5,
    "signal_snr": 3.0,
    "glitch_snr_L1": 3.0,
    "arch_snr_H1": 3.0,
    "mean_log_psd_H1": 0.15,
    "mean_log_psd_L1": 0.15,
}


def compute_log_prior(samples, config, directory):
    """The released log prior density of `samples`, up to a constant that the ranges determine.

    Component masses and aligned spins or spin magnitudes are uniform, directions are isotropic, and
    the distance is Euclidean. `directory` holds any calibration envelope.
    """
    q = samples["mass_ratio"]
    density = samples["chirp_mass"] * (1 + q) ** 0.4 / q**1.2 * samples["luminosity_distance"] ** 2
    density *= np.sin(samples["theta_jn"]) * np.cos(samples["dec"])
    if config["cbc"]["approximant"] == "IMRPhenomXPHM":
        density *= np.sin(samples["tilt_1"]) * np.sin(samples["tilt_2"])
    log_prior = np.log(density)
    for name, detector in config["detectors"].items():
        if not detector["calibration"]:
            continue
        # The envelope is constant in frequency. It corrects the data, so templates get its inverse.
        magnitudes, phases = np.loadtxt(directory / detector["calibration"])[0, 1:].reshape(3, 2).T
        for kind, (mean, lower, upper) in {
            "amplitude": 1 / magnitudes - 1,
            "phase": -phases,
        }.items():
            for node in range(config["cbc"]["calibration_nodes"]):
                values = samples[f"recalib_{name}_{kind}_{node}"]
                log_prior -= ((values - mean) / ((upper - lower) / 2)) ** 2 / 2
    return log_prior


def assert_released_prior(samples, released, directory):
    """Assert that `samples` have the ranges and the normalised prior of the `released` run."""
    config = released.config
    released_offsets, offsets = (
        rows["log_prior"] - compute_log_prior(rows, config, directory)
        for rows in (released.samples, samples)
    )
    assert np.ptp(released_offsets) < 1e-6
    np.testing.assert_allclose(offsets, released_offsets[0], rtol=0, atol=1e-6)
    for name in ("chirp_mass", "mass_ratio", "luminosity_distance"):
        low, high = config["cbc"][name]
        assert low <= samples[name].min() <= samples[name].max() <= high, name
    assert np.abs(samples["geocent_time"] - config["trigger_time"]).max() <= 0.1 + 1e-6


def assert_consistent(samples, released, directory):
    """Assert that new `samples` are from the posterior of the `released` run."""
    assert set(samples.dtype.names) >= set(released.samples.dtype.names)
    assert np.unique(samples["log_likelihood"]).size > 4
    for name, tolerance in MEDIAN_TOLERANCES.items():
        if name in released.samples.dtype.names:
            reference = released.samples[name]
            expected = pytest.approx(np.median(reference), abs=tolerance + 3 * reference.std())
            assert np.median(samples[name]) == expected, name
    if "cbc" in released.config["models"]:
        assert_released_prior(samples, released, directory)


def select_new_samples(run, earlier):
    """Assert that `run` kept every sample of the run `earlier` exactly, and return the others."""
    is_kept = run.samples["sweep"] <= earlier.samples["sweep"].max()
    kept_columns = digests.hash_columns(run.samples[is_kept])
    assert_contains(kept_columns, digests.hash_columns(earlier.samples))
    return run.samples[~is_kept]


@pytest.mark.parametrize(
    ("name", "stage", "ranks"),
    [
        ("automatic", "start", 0),
        ("automatic", "warm_up", 0),
        ("automatic", "sampling", 0),
        ("aligned", "sampling", 0),
        ("precessing", "warm_up", 0),
        pytest.param("signal", "warm_up", 2, marks=pytest.mark.mpi),
        ("arches", "warm_up", 0),
    ],
)
def test_a_stopped_run_resumes_and_finishes(name, stage, ranks, tmp_path):
    directory, expected = extract_analysis(name, tmp_path)
    run_chirpsieve("run", directory / "config.yaml", "--out", directory / stage, ranks=ranks)
    run, released = (chirpsieve.Run(directory / x) for x in (stage, "finished"))

    assert run.status in ({"converged"} if name == "aligned" else {"converged", "unconverged"})
    assert_contains(run.config, expected["results"]["finished"]["members"]["config"], tolerance=0)
    assert run.config["cbc"]["legacy_tides"]
    samples = run.samples
    if stage == "sampling":
        samples = select_new_samples(run, chirpsieve.Run(directory / "unfinished"))
    assert_consistent(samples, released, directory)


def test_a_converged_run_is_extended_to_more_effective_samples(tmp_path):
    directory, expected = extract_analysis("aligned", tmp_path)
    released = chirpsieve.Run(directory / "finished")
    overrides = {"sampler.effective_samples": 600}
    run = chirpsieve.analyse(directory / "config.yaml", directory / "finished", overrides)

    assert run.status == "converged"
    config = expected["results"]["finished"]["members"]["config"]
    config["sampler"]["effective_samples"] = 600
    assert_contains(run.config, config, tolerance=0)
    samples = select_new_samples(run, released)
    assert_consistent(samples, released, directory)
    # With 200 effective samples in each set, half a standard deviation is 5 standard errors.
    for name in ("chirp_mass", "mass_ratio", "chi_eff", "luminosity_distance"):
        reference = released.samples[name]
        assert samples[name].mean() == pytest.approx(reference.mean(), abs=reference.std() / 2), (
            name
        )
