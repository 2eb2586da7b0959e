"""Runs with coherent wavelets."""

import numpy as np
import pytest

import chirpsieve
from products.helpers import ParsedPage, run_config
from support import ALIGNED_PRIOR, TRIGGER, create_small_event

SAMPLER = {"ladders": 2, "temperatures": 1, "max_sweeps": 60}
GLITCH = {"detector": "L1", "offset": -0.3, "frequency": 70, "q": 4, "snr": 25}


def test_signal_model_fits_the_merger_and_only_the_glitch_is_subtracted(tmp_path):
    tree = create_small_event(
        models=["signal", "glitch", "noise"], simulation={"glitches": [GLITCH]}, sampler=SAMPLER
    )
    run = chirpsieve.Run(run_config(tmp_path, tree))
    signal, glitch = run.summary["signal"], run.summary["glitch"]
    assert signal["probability"] == 1
    assert signal["snr"]["median"] == pytest.approx(18, abs=3)
    assert glitch["L1"]["subtracted_snr"] == pytest.approx(25, abs=3)
    assert glitch["H1"]["subtracted_snr"] == 0
    for model, offset in (("signal", 0), ("glitch", GLITCH["offset"])):
        median = run.reconstruction(model, "L1").median
        peak = median.times.value[np.abs(median.value).argmax()]
        assert peak - TRIGGER == pytest.approx(offset, abs=0.05)
    assert "Coherent wavelets" in ParsedPage(run.folder / "report.html").text
    assert (run.folder / "figures/sky.png").exists()


def test_signal_model_fits_the_power_that_the_template_misses(tmp_path):
    # The distance prior keeps the template much fainter than the injection.
    cbc = ALIGNED_PRIOR | {"luminosity_distance": [30_000, 40_000]}
    tree = create_small_event(models=["cbc", "signal"], cbc=cbc, simulation={}, sampler=SAMPLER)
    summary = chirpsieve.Run(run_config(tmp_path, tree)).summary
    assert summary["signal"]["snr"]["5%"] > 10 > summary["network_snr"]["95%"]
    assert all(tests["gaussian"] for tests in summary["residual"].values())
