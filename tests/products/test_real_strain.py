"""The products of a real blip, whose data have lines and an arbitrary time grid."""

import os
from pathlib import Path

import pytest

from products.helpers import read_summary
from support import run_chirpsieve

CASES = os.environ.get("CHIRPSIEVE_CASES")


@pytest.mark.skipif(not CASES, reason="CHIRPSIEVE_CASES is not set")
@pytest.mark.parametrize(("models", "gaussian"), [("[glitch, noise]", True), ("[noise]", False)])
def test_real_blip_fails_the_residual_test_unless_it_is_fitted(tmp_path, models, gaussian):
    settings = [f"models={models}", "sampler.temperatures=1", "sampler.max_sweeps=100"]
    run_chirpsieve(
        "run", Path(CASES, "blip_merger/config.yaml"), "--out", tmp_path, "--set", *settings
    )
    tests = read_summary(tmp_path)["residual"]["L1"]
    assert tests["gaussian"] == gaussian
    if not gaussian:
        assert tests["excess_power"]["time"] == pytest.approx(1186741855.77, rel=0, abs=0.05)
