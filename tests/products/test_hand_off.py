"""A run's files in PESummary and bilby, and against a second run on its cleaned strain."""

import csv

import numpy as np
import pytest

from chirpsieve import Run
from chirpsieve.models.joint.likelihood import compute_reference_log_likelihood
from chirpsieve.storage.result import read_result
from hand_off import call_peer, requires_peers
from products.helpers import MARKUP, ParsedPage, read_summary, run_command, run_config
from support import create_small_event, read_samples

BILBY_NAMES = {"chi_1": "spin_1z", "chi_2": "spin_2z"} | {
    name: name
    for name in (
        *("mass_1", "mass_2", "luminosity_distance", "theta_jn"),
        *("ra", "dec", "psi", "phase", "geocent_time"),
    )
}


def create_detector_entry(run, name):
    """Return the config entry of the detector `name` that analyses the output of `run`."""
    return {
        "strain": str(next(run.glob(f"clean/?-{name}_*.gwf"))),
        "channel": f"{name}:CHIRPSIEVE-SUBTRACTED",
        "psd": str(run / f"psd/{name}.dat"),
    }


@pytest.fixture(scope="module")
def second_run(joint_run, tmp_path_factory):
    """The binary alone, on the joint run's cleaned frames and PSDs."""
    band = {"f_high": Run(joint_run).config["detectors"]["H1"]["f_high"]}
    tree = create_small_event(
        detectors={name: create_detector_entry(joint_run, name) | band for name in ("H1", "L1")},
        models=["cbc"],
        injection=None,
        simulation={},
        sampler={"ladders": 2, "temperatures": 1, "max_sweeps": 200},
    )
    return run_config(tmp_path_factory.mktemp("second"), tree)


@pytest.fixture(scope="module")
def network(joint_run):
    """The arguments from which the peer script builds bilby's interferometers."""
    result, detectors = read_result(joint_run), {}
    for name in ("H1", "L1"):
        settings = result.config["detectors"][name]
        band = settings["f_low"], settings["f_high"]
        detectors[name] = create_detector_entry(joint_run, name) | {"band": band}
    return {
        "detectors": detectors,
        "start_time": result.segment.start,
        "duration": result.segment.duration,
        "roll_off": result.segment.roll_off,
    }


def convert_to_bilby(sample):
    return {name: float(sample[column]) for name, column in BILBY_NAMES.items()}


@requires_peers
def test_pesummary_reads_the_result_and_derives_the_same_masses(joint_run):
    run = Run(joint_run)
    samples, derived = call_peer(
        "read_with_pesummary",
        path=joint_run / "result.h5",
        input_names=list(BILBY_NAMES.values()),
        row_count=20,
        cosmology=run.cosmology.lower(),
    )
    for name in run.samples.dtype.names:
        assert np.array_equal(samples[name], run.samples[name]), name
    for name in ("chirp_mass", "mass_ratio", "chi_eff"):
        assert np.allclose(derived[name], run.samples[name][:20])
    for name, values in run.source_frame().items():
        assert np.allclose(derived[name], values[:20], rtol=1e-4), name


@requires_peers
def test_bilby_whitens_the_cleaned_frames_to_unit_variance(joint_run, network):
    sample = convert_to_bilby(read_samples(joint_run)[-1])
    residuals = call_peer("whiten_residuals", network=network, sample=sample)
    for name in ("H1", "L1"):
        residual = np.array(residuals[name])
        assert residual.var() == pytest.approx(1, abs=3 * np.sqrt(2 / residual.size))
        print(f"{name}: variance {residual.var():.3f} over {residual.size} samples")


@requires_peers
def test_log_likelihood_ratio_matches_bilby(second_run, network):
    result = read_result(second_run)
    noise_log_likelihood = compute_reference_log_likelihood(
        result.segment, result.segment.strain, result.median_psds
    )
    samples = result.samples[::20]
    bilby_ratios = call_peer(
        "compute_log_likelihood_ratios",
        network=network,
        samples=list(map(convert_to_bilby, samples)),
    )
    errors = np.abs(samples["log_likelihood"] - noise_log_likelihood - bilby_ratios)
    assert min(bilby_ratios) > 100
    assert errors.max() < 0.1
    print(f"ln L ratios near {np.median(bilby_ratios):.0f} differ by at most {errors.max():.4f}")


def test_compare_tabulates_shifts_and_escapes_labels(joint_run, second_run, tmp_path):
    labels = [MARKUP, "=1+1"]
    output = run_command("compare", joint_run, second_run, "--labels", *labels, "--out", tmp_path)
    with (tmp_path / "shifts.csv").open(encoding="utf-8") as file:
        first, second = (row for row in csv.DictReader(file) if row["parameter"] == "chirp_mass")
    a, b = (read_samples(run)["chirp_mass"] for run in (joint_run, second_run))
    assert (first["run"], float(first["shift"])) == (MARKUP, 0)
    assert (second["run"], second["status"]) == ("'=1+1", "unconverged")
    assert float(second["shift"]) == pytest.approx((np.median(b) - np.median(a)) / a.std())
    assert float(second["width_ratio"]) == pytest.approx(b.std() / a.std())
    assert abs(float(second["shift"])) < 0.5
    assert "=1+1 (unconverged)" in output
    page = ParsedPage(tmp_path / "compare.html")
    assert MARKUP in page.text
    assert "script" not in page.tags
    assert page.tags.count("img") == 1


def test_compare_rejects_invalid_arguments(joint_run, second_run, tmp_path):
    for arguments, message in [
        ([joint_run], "at least two"),
        ([joint_run, joint_run], "given twice"),
        ([joint_run, tmp_path], "holds no result.h5"),
        ([joint_run, second_run, "--labels", "one"], "1 labels for 2 runs"),
    ]:
        assert message in run_command(
            "compare", *arguments, "--out", tmp_path / "out", expected_status=2
        )


def test_unconverged_status_is_in_every_product(second_run):
    assert read_summary(second_run)["status"] == Run(second_run).status == "unconverged"
    assert (second_run / "psd/H1.dat").read_text().startswith("# unconverged\n")
    assert "Do not quote these results" in ParsedPage(second_run / "report.html").text
    assert all(b"unconverged" in path.read_bytes() for path in second_run.glob("figures/*.png"))
    assert "no glitch to subtract" in run_command("clean", second_run, expected_status=2)
