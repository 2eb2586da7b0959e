"""Never regenerate format_1/: it represents the checkpoints that users already have."""

import json
import shutil
from pathlib import Path

import pytest

from support import read_samples, run_chirpsieve

FIXTURE_DIRECTORY = Path(__file__).with_name("format_1")


def test_format_1_checkpoint_reproduces_its_samples_and_resumes(tmp_path):
    shutil.copy(FIXTURE_DIRECTORY / "checkpoint.h5", tmp_path)
    arguments = ["run", FIXTURE_DIRECTORY / "config.yaml", "--out", tmp_path]
    run_chirpsieve(*arguments)
    samples = read_samples(tmp_path)
    expected = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text())
    assert len(samples) == expected.pop("rows")
    assert {name: samples[name].mean() for name in expected} == pytest.approx(expected, rel=1e-12)

    run_chirpsieve(*arguments, "--set", "sampler.max_sweeps=150")
    extended = read_samples(tmp_path)
    assert len(extended) > len(samples)
    assert extended["glitch_snr_L1"].mean() == pytest.approx(expected["glitch_snr_L1"], abs=2)
