"""Released checkpoints, through the commands that read them without sampling."""

import json

import numpy as np
import pytest
from gwpy.timeseries import TimeSeries

import chirpsieve
from products.helpers import run_command
from released import digests
from released.archives import ANALYSES, SAMPLING_ANALYSES, assert_contains, extract_analysis
from support import run_chirpsieve

# The other keys of the summary are diagnostics and advice, which a later version may revise.
POSTERIOR_SUMMARY_KEYS = {
    *("name", "status", "samples", "warm_up_sweeps", "sweeps", "injection", "acceptance"),
    *("binary", "network_snr", "source_frame", "signal", "arches", "glitch", "noise", "ladders"),
}
# Bands are stored in single precision, and the kernels depend on the instruction set.
TOLERANCE = 1e-5


def read_products(run_directory):
    paths = [run_directory / "result.h5", *run_directory.glob("clean/*")]
    return {path: path.read_bytes() for path in paths}


@pytest.mark.parametrize("name", ANALYSES)
def test_status_reads_every_stage(name, tmp_path):
    directory, expected = extract_analysis(name, tmp_path)
    for checkpoint in directory.glob("*/checkpoint.h5"):
        assert run_command("status", checkpoint.parent).strip()
    members = expected["results"]["finished"]["members"]
    words = (
        run_command("status", directory / "finished").replace(":", " ").replace(",", " ").split()
    )
    assert {members["config"]["name"], members["status"]} <= set(words)


@pytest.mark.parametrize(
    ("name", "stage", "result_name"),
    [(name, "finished", "finished") for name in ANALYSES]
    + [(name, "sampling", "unfinished") for name in SAMPLING_ANALYSES],
)
def test_products_reproduces_the_released_result(name, stage, result_name, tmp_path):
    directory, expected = extract_analysis(name, tmp_path)
    expected, output_directory = expected["results"][result_name], tmp_path / "products"
    run_command(
        "products", directory / stage, "--out", output_directory, "--config-folder", directory
    )

    members = expected["members"]
    summary = json.loads((output_directory / "summary.json").read_text())
    assert summary.keys() >= members["summary"].keys()
    members["summary"] = {
        key: value for key, value in members["summary"].items() if key in POSTERIOR_SUMMARY_KEYS
    }
    for detector, glitch in members["summary"].get("glitch", {}).items():
        # Zero but for rounding errors, so it needs an absolute tolerance.
        expected_snrs = pytest.approx(glitch.pop("snr_outside_span"), rel=TOLERANCE, abs=1e-3)
        assert summary["glitch"][detector]["snr_outside_span"] == expected_snrs
    assert_contains(summary, members["summary"], TOLERANCE)
    assert_contains(digests.digest_run(chirpsieve.Run(output_directory)), members, TOLERANCE)
    psd_files = digests.digest_psd_files(output_directory / "psd")
    assert_contains(psd_files, expected["psd_files"], TOLERANCE)


@pytest.mark.parametrize("name", ["automatic", "precessing", "signal", "arches"])
def test_products_refuses_a_checkpoint_without_samples(name, tmp_path):
    directory, _ = extract_analysis(name, tmp_path)
    for run_directory in [directory / "warm_up", *directory.glob("start")]:
        run_command("products", run_directory, "--config-folder", directory, expected_status=2)
        assert not (run_directory / "result.h5").exists()


@pytest.mark.parametrize("name", ANALYSES)
def test_a_finished_run_is_left_unchanged(name, tmp_path):
    directory, expected = extract_analysis(name, tmp_path)
    products = read_products(directory / "finished")
    run = chirpsieve.analyse(directory / "config.yaml", directory / "finished")
    assert run.status == expected["results"]["finished"]["members"]["status"]
    assert read_products(directory / "finished") == products


def test_a_checkpoint_refuses_strain_that_differs_in_one_sample(tmp_path):
    directory, _ = extract_analysis("arches", tmp_path)
    strain_path, checkpoint = directory / "scattering.hdf5", directory / "warm_up/checkpoint.h5"
    strain, checkpoint_bytes = TimeSeries.read(strain_path), checkpoint.read_bytes()
    strain.value[np.abs(strain.value).argmax()] *= 1.001
    strain.write(strain_path, overwrite=True)
    process = run_chirpsieve(
        "run", directory / "config.yaml", "--out", checkpoint.parent, expected_status=2
    )
    assert "detectors.H1.strain" in process.stderr
    assert checkpoint.read_bytes() == checkpoint_bytes
