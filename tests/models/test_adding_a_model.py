"""Adds toy/ to a copy of the installed package, as a contributor would, and runs that copy."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import chirpsieve
from products.helpers import ParsedPage, compute_snr, read_cleaned_channels, read_summary
from support import ENVIRONMENT, create_small_event, read_samples, run_chirpsieve, write_config

CONFIG_SECTION = """class ToyConfig(ModelSection):
    frequency: Positive = Field(default=100, description="Hz")
    q: Positive = Field(default=5, description="quality factor")


"""
CONFIG_FIELD = "    toy: ToyConfig = ToyConfig()\n"
REGISTRY_ENTRY = '    "toy": "toy",\n'


def insert_before(path, marker, text):
    source = path.read_text()
    assert source.count(marker) == 1
    path.write_text(source.replace(marker, text + marker))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    directory = tmp_path_factory.mktemp("source")
    package = shutil.copytree(Path(chirpsieve.__file__).parent, directory / "chirpsieve")
    shutil.copytree(Path(__file__).with_name("toy"), package / "models" / "toy")
    insert_before(package / "models" / "registry.py", '    "noise": ', REGISTRY_ENTRY)
    insert_before(package / "config" / "models.py", "class ModelSettings(", CONFIG_SECTION)
    insert_before(package / "config" / "models.py", "    noise: NoiseConfig", CONFIG_FIELD)
    return ENVIRONMENT | {"PYTHONPATH": str(directory)}


@pytest.fixture(scope="module")
def run(tmp_path_factory, environment):
    """A joint fit with the binary, which is stopped once and resumed from its checkpoint."""
    directory = tmp_path_factory.mktemp("toy")
    tree = create_small_event(
        models=["cbc", "toy", "noise"],
        toy={"frequency": 150, "q": 12},
        simulation={"glitches": [{"detector": "L1", "frequency": 150, "q": 12, "snr": 25}]},
        sampler={"effective_samples": 100},
    )
    arguments = "run", write_config(directory, tree), "--out", directory / "run"
    run_chirpsieve(*arguments, "--max-time", "0", expected_status=77, environment=environment)
    run_chirpsieve(*arguments, environment=environment)
    return directory / "run"


def test_the_model_is_sampled_and_summarized(run):
    samples, summary = read_samples(run), read_summary(run)
    assert summary["status"] == "converged"
    assert samples["toy_snr_L1"].mean() == pytest.approx(25, abs=4)
    assert samples["toy_snr_H1"].mean() < 4
    assert summary["toy"]["toy_snr_L1"]["median"] == np.median(samples["toy_snr_L1"])
    assert summary["convergence"]["r_hat"]["toy_snr_L1"] < 1.05
    assert summary["acceptance"]["toy"] == {"gibbs": 1}


def test_the_report_has_its_table_and_figures(run):
    assert "Toy SNR in L1" in ParsedPage(run / "report.html").text
    figures = {path.stem for path in (run / "figures").glob("*.png")}
    assert {"strain", "qscan", "traces"} < figures
    assert len([name for name in figures if name.startswith("corner")]) == 2


def test_its_strain_is_subtracted(run):
    _, glitch, _ = read_cleaned_channels(run / "clean", "L1")
    assert compute_snr(glitch.value, 512, (24, 224)) == pytest.approx(25, abs=3)
    assert read_summary(run)["residual"]["L1"]["loudest_snr"] < 6


def test_its_result_is_read_back(run, environment):
    script = (
        f"import chirpsieve; run = chirpsieve.Run({str(run)!r});"
        "print((run.reconstruction('toy', 'L1').median.value ** 2).sum() > 100,"
        " run.glitch('L1', run.cleaned('L1'), draw=0).value.any())"
    )
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == ["True", "True"]
